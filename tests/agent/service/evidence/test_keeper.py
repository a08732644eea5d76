"""Saved waveforms, from an agent with a real broker."""

import threading
from contextlib import contextmanager

import numpy as np

from agent.config.kafka import KafkaSettings
from agent.config.settings import Settings
from agent.core.evidence.sighting import Forgotten
from agent.service.agent import Agent
from agent.service.evidence import keeper
from agent.service.health import Health
from tests.support.agents import QUICK_GROUP
from tests.support.apache_kafka import wait_until
from tests.support.evidence import Story, alarm, stored_evidence
from tests.support.streams import SENSORS, START, alter_topic, create_topic, frames_of, life, send, wait_committed


@contextmanager
def running(kafka):
    kafka = kafka.model_copy(update={"client": QUICK_GROUP | kafka.client})
    agent = Agent(Settings(kafka=kafka, sensors=SENSORS, http={"listen": "127.0.0.1:0"}, worker={"threads": 1}))
    thread = threading.Thread(target=agent.run)
    thread.start()
    try:
        yield agent
    finally:
        agent.stop()
        thread.join()


def test_an_agent_shows_a_sensor_now_at_its_alarm_and_when_healthy(kafka, data):
    recording = life(data, ("healthy", 13), ("inner_race", 11))
    send(kafka, frames_of({"pump": recording}))
    with running(kafka) as agent:
        wait_committed(kafka)
        waveforms = agent.waveforms("pump")
    assert {moment: (one.time - START, one.verdict.state) for moment, one in waveforms.items()} == {
        "healthy": (0, "healthy"),
        "alarm": (12, "fault"),
        "now": (21, "fault"),
    }
    np.testing.assert_array_equal(waveforms["alarm"].samples, recording.read()[:, 12 * 12000 : 15 * 12000])
    assert (waveforms["alarm"].rate, waveforms["alarm"].rpm) == (12000, 1796)


@contextmanager
def keeping(kafka):
    """Gives a function that offers news, and waits as the committer does."""
    health = Health()
    health.clear("broker")
    running = keeper.Keeper(kafka, health)

    def offer(news):
        running.offer(news)
        assert running.rounds.wait_finished(running.rounds.posted, 60)

    thread = threading.Thread(target=running.run)
    thread.start()
    try:
        yield offer
    finally:
        running.close()
        thread.join()


def test_a_topic_that_comes_late_gets_a_healthy_waveform_and_an_open_alarms(real_kafka, monkeypatch, caplog):
    kafka, pump, fan = real_kafka, Story().looks(9), Story("fan").looks(1, alarm())
    monkeypatch.setattr(keeper, "_RESPITE", 0.1)
    caplog.set_level("INFO", "agent")
    with keeping(kafka) as offer:
        offer(pump.news + fan.news)
        assert f"--create --topic {kafka.evidence_topic}" in caplog.text
        create_topic(kafka, kafka.evidence_topic, partitions=1)
        wait_until(lambda: "waveforms are kept again" in caplog.text, "the keeper to try again")
        offer(pump.looks(1).news[-1:] + fan.looks(1, alarm()).news[-1:])
    assert [series.kind for name in ("pump", "fan") for series, _ in stored_evidence(kafka, name)] == [
        "healthy",
        "alarm",
    ]
    assert caplog.text.count("cannot use") == 1


def test_a_sensor_that_is_forgotten_while_the_topic_refuses_is_deleted_later(real_kafka, monkeypatch):
    kafka, topic = real_kafka, real_kafka.evidence_topic
    monkeypatch.setattr(keeper, "_RESPITE", 0.1)
    create_topic(kafka, topic)
    with keeping(kafka) as offer:
        offer(Story().looks(1).news)
        alter_topic(kafka, topic, max_message_bytes=1)
        offer([Forgotten("pump")])
        assert stored_evidence(kafka, "pump")
        alter_topic(kafka, topic, max_message_bytes=2**20)
        wait_until(lambda: not stored_evidence(kafka, "pump"), "the evidence to be deleted")


def test_a_keeper_that_is_stuck_holds_up_no_worker_and_lets_go_of_healthy_looks_first_and_of_no_answer(monkeypatch):
    monkeypatch.setattr(keeper, "_CAPACITY", 10_000)
    stuck = keeper.Keeper(KafkaSettings(), Health())  # its thread never runs
    for news in Story().looks(100).looks(100, alarm()).answer("dismissed").news:
        stuck.offer([news])
    assert stuck.rounds.posted == 9 + 8 + 1  # healthy and alarmed looks of 1,200 bytes, and the answer


def test_one_round_finishes_all_that_were_posted_before_it_though_news_keeps_coming(monkeypatch):
    running, finished = keeper.Keeper(KafkaSettings(), Health()), []

    def file(news):
        finished.append(running.rounds.finished)
        for _ in range(10):
            running.offer([Forgotten("pump")])
        if len(finished) == 3:
            running.close()
        return True

    monkeypatch.setattr(running, "_file", file)
    running.offer([Forgotten("pump")])
    running.run()
    assert finished == [0, 1, 11]

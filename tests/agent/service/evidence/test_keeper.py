"""Saved waveforms, from an agent with a real broker."""

import threading
from contextlib import contextmanager

import numpy as np

from agent.config.settings import Settings
from agent.service.agent import Agent
from tests.support.agents import QUICK_GROUP
from tests.support.streams import SENSORS, START, frames_of, life, send, wait_committed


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

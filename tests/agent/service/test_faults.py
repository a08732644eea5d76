"""The promise: after any fault, the events, without repeated ids, are those of an undisturbed run."""

import random
import select
import signal
import socket
import time
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest
from kafka import TopicPartition

from agent.service.clients import make_admin
from tests.support.apache_kafka import wait_until
from tests.support.brokers import read_topic
from tests.support.streams import (
    SENSORS,
    alter_topic,
    assert_undisturbed,
    create_topic,
    events_on,
    faults_raised,
    frames_of,
    life,
    live_state_records,
    pieces,
    plant,
    send,
    sending,
    uncommitted,
    wait_committed,
)

OFTEN = {"checkpoint_interval": 0.5}


@pytest.fixture
def kafka(real_kafka):
    create_topic(real_kafka, real_kafka.frames_topic)
    return real_kafka


@pytest.fixture
def start(start_agent, kafka):
    def start(*, client=None, trouble=None, worker=OFTEN):
        program = ("-m", "tests.support.troubled_agent", trouble) if trouble else ("-m", "bearingwatch")
        settings = kafka.model_copy(update={"client": client or {}})
        return start_agent(settings, program=program, sensors=SENSORS, worker=worker).wait_ready()

    return start


def test_kills_at_random_points_lose_nothing(data, kafka, start):
    chance, frames = random.Random(5), plant(data)
    *disturbed, last = pieces(frames, 4)
    for piece in disturbed:
        agent = start(client={"session_timeout_ms": 2000})
        with sending(kafka, piece, seconds=1.2):
            time.sleep(chance.uniform(0.2, 1.2))
            agent.stop(signal.SIGKILL)
    start()
    send(kafka, last)
    assert_undisturbed(kafka, frames)
    wait_until(lambda: len(live_state_records(kafka)) == 8, "former owners' checkpoints to be deleted")


def test_sensors_follow_their_partitions_as_an_agent_joins_and_one_leaves(data, kafka, start):
    alone, together, left = pieces(frames := plant(data), 3)
    first = start(worker={})
    send(kafka, alone)
    with sending(kafka, together, seconds=3):
        second = start(worker={})
        wait_until(lambda: second.states() and len(first.states()) + len(second.states()) == 8, "a fair share each")
    assert first.states() and not first.states().keys() & second.states().keys()

    with sending(kafka, left, seconds=1):
        assert first.stop() == 0
    assert_undisturbed(kafka, frames)
    assert len(second.states()) == 8
    assert len(read_topic(kafka, kafka.events_topic)) == sum(map(len, events_on(kafka).values()))  # not one repeat


def test_a_frozen_agent_that_wakes_after_its_successor_does_no_harm(data, kafka, start):
    before, during, after = pieces(frames := plant(data), 3)
    zombie = start(client={"session_timeout_ms": 2000}, worker={})
    send(kafka, before)
    zombie.wait_frames(len(before))
    zombie.process.send_signal(signal.SIGSTOP)
    successor = start()
    send(kafka, during)
    wait_committed(kafka)

    zombie.process.send_signal(signal.SIGCONT)
    wait_until(lambda: "the group went on without this agent" in zombie.log, "the frozen agent to notice")
    assert successor.stop() == 0
    send(kafka, after)
    assert_undisturbed(kafka, frames)


def test_a_broker_restart_shows_and_loses_nothing(data, kafka, start, apache_kafka):
    before, after = pieces(frames := plant(data), 2)
    agent = start()
    send(kafka, before)
    wait_until(lambda: len(agent.states()) == 8, "the sensors")
    apache_kafka.stop(signal.SIGKILL)
    try:
        wait_until(lambda: agent.get("/readyz")[0] == 503 and agent.metric("broker_up") == 0, "the outage to show")
        assert (agent.get("/healthz")[0], len(agent.states())) == (200, 8)
    finally:
        apache_kafka.start()
    agent.wait_ready()
    send(kafka, after)
    assert_undisturbed(kafka, frames)


def test_a_frozen_broker_shows_loses_nothing_and_does_not_hold_up_a_stop(data, kafka, start, apache_kafka):
    before, after = pieces(frames := plant(data), 2)
    staying, leaving = start(), start()
    send(kafka, before)
    apache_kafka.freeze()
    try:
        told = time.monotonic()
        assert leaving.stop() == 0
        assert time.monotonic() - told < 15
        wait_until(lambda: staying.get("/readyz")[0] == 503 and staying.metric("broker_up") == 0, "the outage to show")
        assert staying.get("/healthz")[0] == 200
    finally:
        apache_kafka.thaw()
    send(kafka, after)
    assert_undisturbed(kafka, frames)
    staying.wait_ready()


def test_offsets_hold_while_the_events_topic_refuses_writes(data, kafka, start):
    create_topic(kafka, kafka.events_topic, max_message_bytes=100)
    agent = start()
    send(kafka, frames := plant(data))
    agent.wait_frames(len(frames))
    wait_until(lambda: agent.log.count("offsets are held") > 10, "the writes to be tried again")
    assert f"cannot write to {kafka.events_topic}" in agent.get("/readyz")[1]
    assert uncommitted(kafka) == len(frames)
    assert read_topic(kafka, kafka.state_topic) == []

    alter_topic(kafka, kafka.events_topic, max_message_bytes=2**20)
    assert_undisturbed(kafka, frames)
    agent.wait_ready()


def test_a_frames_topic_that_appears_late_is_read_from_its_start(data, real_kafka, start_agent):
    agent = start_agent(real_kafka, sensors=SENSORS, worker=OFTEN).wait_ready()
    assert "does not exist yet" in agent.log
    send(real_kafka, frames := plant(data))
    assert_undisturbed(real_kafka, frames)


def test_open_faults_follow_their_sensors_when_partitions_are_added(data, kafka, start):
    lives = {f"pump-{number}": life(data, ("healthy", 6), ("outer_race", 18)) for number in range(12)}
    before, after = pieces(frames_of(lives), 2)
    worker = OFTEN | {"silent_after": 2}
    agents = [start(worker=worker), start(worker=worker)]
    homes = {frame.sensor: sent.partition for frame, sent in zip(before, send(kafka, before), strict=True)}
    wait_committed(kafka)
    with closing(make_admin(kafka)) as admin:
        admin.create_partitions({kafka.frames_topic: 7})
    wait_until(lambda: sum(len(agent.samples("consumer_lag_frames")) for agent in agents) == 7, "the new partitions")
    wait_until(lambda: any("silent" in agent.states().values() for agent in agents), "sensors to fall silent first")

    moved = {
        frame.sensor
        for frame, sent in zip(after, send(kafka, after), strict=True)
        if sent.partition != homes[frame.sensor]
    }
    assert len(moved) > 6
    assert_undisturbed(kafka, before + after)
    wait_until(lambda: sum(len(agent.states()) for agent in agents) == 12, "each sensor to be on one agent only")


def test_faults_and_baselines_outlive_frames_that_expired(data, kafka, start):
    seen, expired, later = pieces(frames_of({"pump": life(data, ("healthy", 9), ("inner_race", 36))}), 3)
    agent = start()
    send(kafka, seen)
    wait_committed(kafka)
    learnt = agent.metric("baseline_learnt_ratio")
    assert agent.stop() == 0
    last = send(kafka, expired)[-1]
    with closing(make_admin(kafka)) as admin:
        admin.delete_records({TopicPartition(last.topic, last.partition): last.offset + 1})
    send(kafka, later)

    agent = start()
    wait_committed(kafka)
    assert agent.metric("frames_expired_total") == len(expired)
    assert agent.metric("discontinuities_total", kind="gap") == 1
    assert agent.metric("fault", fault="inner_race") == 1
    assert agent.metric("baseline_learnt_ratio") >= learnt > 0
    assert faults_raised(events_on(kafka)["pump"]) == ["inner_race"]


def test_a_worker_slower_than_the_poll_interval_stays_in_the_group(data, kafka, start):
    agent = start(trouble="slow", client={"max_poll_interval_ms": 3000})
    send(kafka, frames := plant(data))
    assert_undisturbed(kafka, frames)
    assert agent.log.count("reading partitions") == 1


def test_a_worker_that_raises_goes_back_to_the_checkpoints(data, kafka, start):
    agent = start(trouble="raises_once")
    send(kafka, frames := plant(data))
    assert_undisturbed(kafka, frames)
    assert "a passing trouble" in agent.log
    assert (agent.metric("recoveries_total"), agent.metric("frames_rejected_total")) == (1, 0)


def test_a_frame_on_which_the_core_always_raises_is_rejected_alone(data, kafka, start):
    frames = plant(data)
    agent = start(trouble="raises_on_poison")
    send(kafka, [*frames[:300], replace(frames[300], rpm=666), *frames[300:]])
    assert_undisturbed(kafka, frames)
    (letter,) = read_topic(kafka, kafka.rejected_topic)
    assert (letter.key.decode(), dict(letter.headers)["bearingwatch-reason"]) == (frames[300].sensor, b"internal_error")
    assert agent.metric("recoveries_total") == 1


def test_a_worker_that_cannot_work_at_all_ends_the_agent_and_commits_nothing(data, kafka, start):
    agent = start(trouble="out_of_memory")
    send(kafka, frames := plant(data)[:8])
    assert agent.process.wait(60) == 1
    assert uncommitted(kafka) == len(frames)
    assert read_topic(kafka, kafka.rejected_topic) == []


@pytest.mark.parametrize("flat", [False, True], ids=["plain", "flat and compressed"])
def test_a_stuck_worker_fails_healthz_and_pauses_the_input(data, kafka, start, flat):
    agent = start(trouble="stuck", worker={"stall_timeout": 4})
    assert agent.get("/healthz")[0] == 200
    before = agent.memory()
    frames = frames_of({"pump": life(data, ("healthy", 20))}, seconds=20) * 250  # 240 MB
    if flat:
        frames = [replace(frames[0], samples=0 * frames[0].samples)] * len(frames)
    send(kafka, frames, compression_type="zstd" if flat else None)
    wait_until(lambda: agent.get("/healthz") == (503, "the worker is stuck\n"), "/healthz to fail")
    wait_until(lambda: agent.metric("consumer_lag_frames") == len(frames), "the lag to show")
    assert agent.memory() - before < 100e6

    with ExitStack() as stack:  # a sensor's page waits for the worker
        browsers = [stack.enter_context(socket.create_connection(("127.0.0.1", agent.port))) for _ in range(100)]
        for browser in browsers:
            browser.sendall(b"GET /?sensor=pump HTTP/1.0\r\n\r\n")
        wait_until(lambda: len(select.select(browsers, [], [], 0)[0]) >= 36, "requests to stop piling up")


def test_a_worker_that_asks_in_vain_for_checkpoints_fails_healthz_and_its_one_frame_is_lag(data, kafka, start):
    agent = start(trouble="cut_off_from_state", worker={"stall_timeout": 4})
    assert agent.get("/healthz")[0] == 200
    agent.process.send_signal(signal.SIGUSR1)
    send(kafka, plant(data)[:1])
    wait_until(lambda: agent.get("/healthz") == (503, "the worker is stuck\n"), "/healthz to fail")
    assert (agent.metric("consumer_lag_frames"), agent.metric("broker_up")) == (1, 1)


def test_a_consumer_that_polls_but_no_longer_fetches_fails_healthz(data, kafka, start):
    agent = start(trouble="deaf", worker={"stall_timeout": 4})
    send(kafka, plant(data)[:8])
    wait_until(lambda: agent.get("/healthz") == (503, "the consumer is stuck\n"), "/healthz to fail")

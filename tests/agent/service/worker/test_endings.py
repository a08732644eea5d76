import time
from dataclasses import replace

import numpy as np
import pytest

from agent.config.sensors import SensorConfig
from agent.core.fleet import Fleet
from agent.core.frames.frame import Frame
from agent.service.worker.endings import Endings
from agent.state.place import Place
from tests.support.apache_kafka import wait_until
from tests.support.streams import SENSORS, START, assert_undisturbed, events_on, frames_of, life, send

NOISE = np.random.default_rng(0).normal(size=(1, 500)).astype(np.float32)


def burst(start, seconds):
    return [Frame("pump", START + start + number / 2, 1000.0, NOISE, "g") for number in range(round(2 * seconds))]


def heard(frames, *, delay=0.0, rpm=None):
    """A function that says whether the burst is taken as over after so many quiet seconds."""
    fleet, endings = Fleet(lambda _: SensorConfig(rpm=rpm), lambda _: None), Endings()
    fleet.process(frames)
    for number, frame in enumerate(frames):
        endings.hear(frame, sent=frame.time + delay * number)
    now, places = time.time(), {"pump": Place("frames", 0, 0)}
    return lambda quiet, since=0: bool(endings.take_ended(fleet.sensors, places, {0: now + quiet}, since=now + since))


@pytest.mark.parametrize(
    ("frames", "options", "wait"),
    [
        pytest.param(burst(0, 2), {}, 10, id="first"),
        pytest.param(burst(0, 20), {"rpm": 60}, 10, id="first, shorter than a look"),
        pytest.param(burst(0, 9) + burst(600, 9) + burst(1200, 7), {}, 10, id="shorter than the last"),
        pytest.param(burst(0, 20), {}, 300, id="perhaps continuous"),
        pytest.param(burst(0, 2), {"delay": 19.5}, 60, id="slow radio"),
    ],
)
def test_a_burst_ends_once_after_its_wait(frames, options, wait):
    is_over = heard(frames, **options)
    assert [is_over(wait - 1), is_over(wait + 1), is_over(wait + 2)] == [False, True, False]


def test_a_continuous_sensor_and_a_foreseen_burst_are_left_alone():
    assert not heard(burst(0, 125))(1e6)
    assert not heard(burst(0, 2) + burst(600, 2))(1e6)


def test_an_outage_is_no_quiet():
    is_over = heard(burst(0, 2))
    assert [is_over(105, since=100), is_over(111, since=100)] == [False, True]


def test_a_first_burst_is_judged_without_the_second_and_as_the_second_would_have_had_it(data, kafka, start_agent):
    first = frames_of({"wireless": life(data, ("outer_race", 2))})
    first += [replace(frame, sensor="dead", samples=0 * frame.samples) for frame in first]  # only a look can tell
    second = [replace(frame, time=frame.time + 3600) for frame in first]
    send(kafka, first)
    agent = start_agent(kafka, sensors=SENSORS, worker={"checkpoint_interval": 0.5})
    wait_until(lambda: agent.metric("looks_total") == 2, "both bursts to be judged")
    wait_until(lambda: agent.states() == {"wireless": "fault", "dead": "sensor_fault"}, "their verdicts")
    wait_until(lambda: "dead" in events_on(kafka), "the event")

    assert agent.stop() == 0
    send(kafka, second)
    start_agent(kafka, sensors=SENSORS, worker={"checkpoint_interval": 0.5})
    assert_undisturbed(kafka, first + second)

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.config.sensors import SensorConfig
from agent.core.answers import Answer
from agent.core.fleet import Fleet
from agent.core.frames.frame import Frame
from agent.state.checkpoint import decode_checkpoint, encode_checkpoint
from agent.state.schema import CheckpointError
from models.inference import load_classifier
from simulator.synthetic import PLANT, Fault, render

PUMP = replace(PLANT["pump"], seed=2000)
FAILING = replace(PUMP, fault=Fault("outer_race", onset=6, strength=3))
classifier_for = cache(load_classifier)


def new_fleet(executor=None, **config):
    return Fleet(lambda _: SensorConfig(**({"bearing": PUMP.bearing} | config)), classifier_for, executor)


@cache
def frames_of(*machines, sensor="pump", seconds=16, rate=12000.0):
    """Frames of 0.25 s; several machines are the axes of one sensor."""
    signal = np.stack([render(replace(machine, rate=rate), seconds=seconds) for machine in machines])
    axes = ("x", "y", "z") if len(machines) > 1 else ("",)
    parts = np.split(signal, seconds * 4, axis=1)
    return [Frame(sensor, 1.8e9 + i / 4, rate, part, "g", PUMP.rpm, axes=axes) for i, part in enumerate(parts)]


def encoded(events, sensor="pump"):
    return [event.encode() for event in events if event.sensor == sensor]


@cache
def undisturbed(rate=12000.0):
    return encoded(new_fleet().process(frames_of(FAILING, rate=rate)))


def test_a_fault_is_raised_once_as_a_cloud_event():
    events = [json.loads(event) for event in undisturbed()]
    [raised] = [event for event in events if event["type"] == "bearingwatch.fault.raised"]
    assert (raised["specversion"], raised["subject"]) == ("1.0", "pump")
    assert [raised["data"][key] for key in ("state", "fault", "previous")] == ["fault", "outer_race", "healthy"]
    assert "2027-01-15T08:00:06" < raised["time"] < "2027-01-15T08:00:13"
    assert len({event["id"] for event in events}) == len(events)


@settings(max_examples=8)
@given(st.integers(1, 40))
def test_events_depend_on_neither_batching_nor_threads_nor_other_sensors(batch):
    mixed = [f for pair in zip(frames_of(FAILING), frames_of(PUMP, sensor="other"), strict=True) for f in pair]
    with ThreadPoolExecutor(2) as executor:
        fleet, events = new_fleet(executor), []
        for start in range(0, len(mixed), batch):
            fleet.feed(mixed[start : start + batch])
            events += fleet.collect()
        events += fleet.collect(wait=True)
    assert encoded(events) == undisturbed()
    assert fleet.backlog == 0


@settings(max_examples=8)
@given(st.integers(1, 60), st.integers(0, 2))
def test_looks_that_are_put_off_give_the_same_events(batch, looks):
    mixed = [f for pair in zip(frames_of(FAILING), frames_of(PUMP, sensor="other"), strict=True) for f in pair]
    fleet, events = new_fleet(), []
    for start in range(0, len(mixed), batch):
        fleet.feed(mixed[start : start + batch])
        before = fleet.counts["looks"]
        waiting = fleet.has_looks_to_measure
        events += fleet.collect(looks=looks)
        assert min(looks, waiting) <= fleet.counts["looks"] - before <= looks
    events += fleet.collect(wait=True)
    assert encoded(events) == undisturbed()
    assert not fleet.has_looks_to_measure


@settings(max_examples=15)
@given(st.lists(st.integers(1, 63), min_size=1, max_size=4, unique=True), st.sampled_from([12000.0, 25600.0]))
def test_a_checkpoint_at_any_point_resumes_as_if_nothing_had_happened(stops, rate):
    frames, events, stored = frames_of(FAILING, rate=rate), [], None
    for start, end in zip([0, *sorted(stops)], [*sorted(stops), len(frames)], strict=True):
        fleet = new_fleet()
        if stored:
            fleet.adopt(decode_checkpoint(stored))
        events += fleet.process(frames[start:end])
        stored = encode_checkpoint(fleet.sensors["pump"])
    whole = new_fleet()
    assert encoded(events) == encoded(whole.process(frames))
    assert fleet.sensors["pump"].verdict() == whole.sensors["pump"].verdict()


def test_repeated_frames_are_counted_and_change_nothing():
    fleet, frames = new_fleet(), frames_of(FAILING)
    assert encoded(fleet.process(frame for frame in frames for _ in range(2))) == undisturbed()
    assert (fleet.counts["repeats"], fleet.counts["windows"]) == (len(frames), 16 * 12000 // 512)


@pytest.fixture(scope="module")
def faulty_checkpoint():
    fleet = new_fleet()
    fleet.process(frames_of(FAILING)[:-1])
    return encode_checkpoint(fleet.sensors["pump"])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda stored: stored[:-9], "corrupt or truncated"),
        (lambda stored: stored[:99] + bytes([stored[99] ^ 1]) + stored[100:], "corrupt"),
        (lambda stored: stored[:4] + b"\xff\0" + stored[6:], "upgrade"),
        (lambda stored: b"{}", "not a bearingwatch checkpoint"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(faulty_checkpoint, damage, message):
    fleet = new_fleet()
    with pytest.raises(CheckpointError, match=message):
        fleet.adopt(decode_checkpoint(damage(faulty_checkpoint)))
    assert not fleet.sensors


def test_another_model_keeps_the_open_fault(faulty_checkpoint):
    fleet = new_fleet(model="rtfanet")
    fleet.adopt(decode_checkpoint(faulty_checkpoint))
    fleet.process(frames_of(FAILING)[-1:])
    assert fleet.sensors["pump"].status.fault == "outer_race"
    assert fleet.counts["windows"] == 2


def test_a_reset_clears_the_fault(faulty_checkpoint):
    fleet = new_fleet()
    fleet.adopt(decode_checkpoint(faulty_checkpoint))
    assert fleet.answer("pump", Answer("repaired", 1.9e9)).type == "bearingwatch.fault.cleared"
    events = fleet.process(replace(frame, time=frame.time + 1e8) for frame in frames_of(PUMP))
    assert [event.verdict.state for event in events] == ["healthy"]


def test_three_axes_give_one_verdict_that_names_the_worst():
    fleet = new_fleet()
    events = fleet.process(frames_of(PUMP, FAILING, replace(PUMP, seed=2001)))
    [raised] = [event.verdict for event in events if event.type == "bearingwatch.fault.raised"]
    assert (raised.fault, raised.axis) == ("outer_race", "y")


def test_a_changed_rate_or_unit_raises_no_alarm():
    fleet = new_fleet(learn=5)
    faster = [replace(frame, time=frame.time + 16) for frame in frames_of(PUMP, rate=25600.0)]
    counts = [
        replace(frame, time=frame.time + 32, samples=frame.samples * 4096, unit="raw") for frame in frames_of(PUMP)
    ]
    events = fleet.process([*frames_of(PUMP), *faster, *counts])
    assert {event.verdict.state for event in events} <= {"healthy", "unknown"}
    assert (fleet.counts["restarts"], fleet.sensors["pump"].status.state) == (2, "healthy")


def test_a_look_that_cannot_be_measured_is_counted_and_the_rest_goes_on():
    fleet = Fleet(lambda _: SensorConfig(), classifier_for, measure=lambda look, machine: 1 / 0)
    fleet.process(frames_of(FAILING))
    assert fleet.counts["look_errors"] > 0
    assert fleet.sensors["pump"].status.fault == "outer_race"

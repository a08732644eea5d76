"""No single look, and no change of configuration, may latch a state, hide damage or become the baseline."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from simulator.synthetic import Cavitation, Pistons, random_machine, render, steady
from tests.support.judging import RATE, RPM, SOUND, Stream, Watch, damaged, impacts, rough

KNOWN = {"rpm": RPM, "bearing": "6205"}
DAMAGE = st.sampled_from([damaged("inner_race", 3), rough(9)])
SOUND_BURSTS, DAMAGED_BURSTS, REPAIRED_BURSTS = 18, 7, 11
BURST = render(SOUND, seconds=1, start=999)
NOISE = np.random.default_rng(0).normal(size=len(BURST))
BUMP = BURST + 0.5 * np.sin(2 * np.pi * 25 * np.arange(len(BURST)) / RATE)

SPOILT = {
    "mg as g": lambda stream: stream.send(1000 * BURST),
    "g as mg": lambda stream: stream.send(BURST / 1000),
    "flat": lambda stream: stream.send(0 * BURST),
    "clipped": lambda stream: stream.send(np.clip(50 * BURST, -1, 1)),
    "loud noise": lambda stream: stream.send(5 * NOISE),
    "at rest": lambda stream: stream.send(0.001 * NOISE),
    "a bump": lambda stream: stream.send(BUMP),
    "hammered": lambda stream: stream.send(BURST + NOISE**5 / 30),
    "another machine": lambda stream: stream.send(render(random_machine(1), seconds=1)),
    "raw": lambda stream: stream.send(4096 * BURST, unit="raw"),
    "another rate": lambda stream: stream.send(BURST, rate=6400),
    "another axis": lambda stream: stream.send(0 * BURST, axes="temperature"),
    "rpm 0": lambda stream: stream.send(BURST, rpm=0),
    "rpm wrong": lambda stream: stream.send(BURST, rpm=17800),
    "long": lambda stream: stream.send(render(SOUND, seconds=3.5)),
    "short": lambda stream: stream.send(BURST[:300]),
}
CHANGES = {  # the configuration before, and what is changed
    "add rpm": ({}, {"rpm": RPM}),
    "add a range": ({}, {"rpm": "600-1800"}),
    "correct rpm": (KNOWN | {"rpm": 1480}, {"rpm": RPM}),
    "remove rpm": (KNOWN, {"rpm": None}),
    "add bearing": ({"rpm": RPM}, {"bearing": "6205"}),
    "correct bearing": (KNOWN | {"bearing": "ZA2115"}, {"bearing": "6205"}),
    "remove bearing": (KNOWN, {"bearing": None}),
    "add scale": ({}, {"scale": 9.81}),
    "correct scale down": ({"scale": 1000}, {"scale": 1}),
    "correct scale up": ({"scale": 0.25}, {"scale": 1}),
    "remove scale": (KNOWN | {"scale": 4096, "unit": "raw"}, {"scale": None, "unit": "g"}),
    "correct unit": ({"unit": "m/s2", "scale": 9.81}, {"unit": "g"}),
    "add model": (KNOWN, {"model": "tfrcnn-small"}),
    "change model": ({"model": "tfrcnn-small"}, {"model": "rtfanet"}),
}


def assert_a_true_story(stream, damage, *, at, upset):
    """Sound, damaged and then repaired, with the `upset` just before burst number `at`."""
    life = [SOUND] * SOUND_BURSTS + [damage] * DAMAGED_BURSTS + [SOUND] * REPAIRED_BURSTS
    alarms = []
    for number, machine in enumerate(life):
        if number == at:
            upset(stream)
        alarms.append(stream.run(machine, 1).statuses[-1].severity is not None)
        if number == SOUND_BURSTS + DAMAGED_BURSTS - 1:
            assert stream.statuses[-1].state in ("fault", "anomalous")
    assert not any(alarms[:SOUND_BURSTS])
    assert stream.statuses[-1].state == "healthy"


@pytest.mark.parametrize("how", SPOILT)
@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(0, SOUND_BURSTS + DAMAGED_BURSTS - 3), DAMAGE, st.sampled_from([{}, KNOWN]))
def test_one_spoilt_frame_anywhere_neither_raises_nor_hides_nor_keeps_an_alarm(how, at, damage, config):
    assert_a_true_story(Stream(**config), damage, at=at, upset=SPOILT[how])


@pytest.mark.parametrize("how", CHANGES)
@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(1, SOUND_BURSTS + DAMAGED_BURSTS), DAMAGE)
def test_a_change_of_configuration_anywhere_neither_raises_nor_hides_nor_keeps_an_alarm(how, at, damage):
    before, change = CHANGES[how]
    assert_a_true_story(Stream(**before), damage, at=at, upset=lambda stream: stream.reconfigure(**change))


@pytest.mark.parametrize("gain", [10, 60])
def test_a_machine_that_grows_louder_all_over_is_taken_neither_for_a_start_nor_for_a_new_gain(gain):
    assert Stream().run(SOUND, 15).run(SOUND, 20, gain=gain).states == ["healthy", "anomalous"]


@pytest.mark.parametrize("after", [replace(SOUND, rate=25600), damaged("inner_race", 3)])
def test_a_producer_that_mends_its_scale_as_something_else_changes_is_not_stopped(after):
    stream = Stream().run(SOUND, 15, gain=1000).run(after, 4).run(replace(after, fault=None), 24)
    assert "stopped" not in stream.states and stream.states[-1] == "healthy"
    assert stream.run(rough(9, replace(after, fault=None)), 4).states[-1] == "anomalous"


@pytest.mark.parametrize("at", [4000, 4600, 5200])
def test_a_look_that_holds_a_step_of_gain_does_not_cost_the_baseline(at):
    half_loud = render(SOUND, seconds=1, start=500) * np.where(np.arange(len(BURST)) < at, 1000, 1)
    stream = Stream().run(SOUND, 15, gain=1000).send(half_loud).run(SOUND, 1)
    assert stream.verdict.baseline.rise_db == pytest.approx(0, abs=2)


@pytest.mark.parametrize("given", [{}, {"rpm": RPM, "bearing": "6203"}])
def test_a_triplex_pumps_own_impacts_keep_no_alarm_open(given):
    pump = replace(SOUND, pistons=Pistons((1.0, 1.0, 1.0), 0.1, 1, ((0.0, 1.0),), 0.02))
    stream = Stream(**given).run(pump, 16, seconds=2).run(rough(12, pump), 5, seconds=2)
    assert stream.statuses[-1].severity
    assert stream.run(pump, 8, seconds=2).statuses[-1].state == ("suspect" if given else "healthy")


def test_a_real_anomaly_and_its_baseline_outlast_being_given_the_speed(data):
    bursts = [entry for entry in read_manifest(data / "lives.csv") if entry.sensor == "femto-3_1"]
    stream = Stream(learn="30m")
    for entry in sorted(bursts, key=lambda entry: entry.time):
        if stream.states[-1:] == ["anomalous"] and "rpm" not in stream.config:
            stream.reconfigure(rpm=entry.rpm)
        stream.send(open_recording(entry).read()[0], rate=entry.rate, every=10)
    assert stream.states[-1] == "anomalous" and stream.states.count("anomalous") == 1
    assert "rpm" in stream.config and stream.verdict.baseline.learnt == 1


@pytest.mark.parametrize(("unit", "hiss"), [("g", 0.001), ("g", 0.015), ("raw", 0.001)])
@pytest.mark.parametrize("rumble", [0.001, 0.003])
def test_a_standby_pump_that_idled_beside_a_running_one_starts_without_an_alarm(unit, hiss, rumble):
    neighbour = replace(SOUND, seed=5, noise=rumble, harmonics=(0.0037, 0.001), floor=hiss)  # 0.2 mm/s
    pump = replace(SOUND, noise=0.02, floor=hiss, harmonics=(0.02, 0.008))
    stream = Stream(unit=unit, **KNOWN).run(neighbour, 48).run(pump, 20).run(neighbour, 5).run(pump, 3)
    assert not any(status.severity for status in stream.statuses) and stream.states[-1] == "healthy"
    assert stream.run(rough(9, pump), 4).states[-1] == "anomalous"


def test_a_standby_pump_in_a_noisy_place_starts_without_an_alarm():
    idle = replace(SOUND, seed=5, noise=0.012, harmonics=(0.0037,))
    assert Stream().run(idle, 20).run(rough(8), 15).states == ["healthy"]


@pytest.mark.parametrize("bursts_a_second", [30, 300])
def test_six_hours_of_cavitation_are_a_warning_that_ends_soon_after(bursts_a_second):
    cavitating = replace(SOUND, cavitation=Cavitation(0.25, steady(1.0), bursts_a_second, 0.005))
    stream = Stream(**KNOWN).run(SOUND, 14).run(cavitating, 6)
    assert stream.statuses[-1] == ("anomalous", None, "warning")
    assert stream.run(SOUND, 4).states[-1] == "healthy"
    assert not any(status.severity == "critical" for status in stream.statuses)


@pytest.mark.parametrize("at", [0, 5])
def test_a_zone_lasts_only_if_a_second_burst_bears_it_out(at):
    stream = Stream(iso_class="medium-rigid").run(SOUND, at).send(BUMP)
    assert stream.verdict.levels.iso_zone == "D" and stream.verdict.levels.lasting_zone in (None, "A")
    assert stream.run(SOUND, 2).verdict.levels.lasting_zone == "A"
    assert stream.send(BUMP).send(BUMP).verdict.levels.lasting_zone == "D"
    assert stream.run(SOUND, 1).verdict.levels.lasting_zone == "D"


def test_a_machine_that_wavers_between_two_bad_zones_is_in_the_better_of_them():
    stream = Stream(iso_class="medium-rigid").run(SOUND, 3).send(BUMP).send(BURST + (BUMP - BURST) / 6)
    assert (stream.verdict.levels.iso_zone, stream.verdict.levels.lasting_zone) == ("C", "C")


def test_one_flat_frame_under_another_axis_name_is_passed_over():
    assert Stream().run(SOUND, 3).send(0 * BURST, axes="t").run(SOUND, 2).states == ["healthy"]


def test_the_zone_is_that_of_the_axis_that_moves_most_whichever_has_the_fault():
    shaking = BURST + 0.25 * np.sin(2 * np.pi * RPM / 60 * np.arange(len(BURST)) / RATE)  # 8 mm/s
    axes = np.stack([shaking, render(damaged("outer_race", 8), seconds=1), BURST])
    verdict = Stream(iso_class="medium-rigid", **KNOWN).send(axes, axes="x,y,z").send(axes, axes="x,y,z").verdict
    assert (verdict.fault, verdict.axis) == ("outer_race", "y")
    assert (verdict.levels.iso_zone, verdict.levels.lasting_zone) == ("D", "D") and verdict.levels.velocity_mm_s > 7


def test_a_fault_that_barely_lifts_the_baseline_does_not_come_and_go():
    machine = replace(SOUND, seed=5)
    stream = Stream(**KNOWN).run(machine, 18).run(damaged("outer_race", 0.32, machine), 60)
    assert stream.states[-1] == "fault" and stream.states.count("healthy") == 1


def test_a_belt_that_has_always_been_suspect_raises_no_alarm_by_chance():
    belt = random_machine(52, kind="belt", eventful=True)
    stream = Stream(rpm=belt.rpm, learn="2h")
    for number in range(32):
        stream.send(render(belt, seconds=1, start=600 * number), every=600)
    assert "suspect" in stream.states and not any(status.severity for status in stream.statuses)


def test_a_row_as_a_machine_stops_and_another_as_it_starts_have_not_lasted():
    watch = Watch(bearing=None).run(SOUND, 14, every=100)
    rattle = render(SOUND, seconds=3) + impacts(3.4 * RPM / 60, seconds=3, level=0.2)
    rest = np.random.default_rng(1).normal(0, 0.0003, len(rattle))
    for samples, every in [(rattle, 3), (rest, 100), (rattle, 3)]:
        watch.see(samples, every=every)
    assert [state for state, _ in watch.story if state in ("stopped", "anomalous", "fault")] == ["stopped"]

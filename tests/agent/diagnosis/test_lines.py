from dataclasses import replace

import numpy as np
import pytest

from agent.diagnosis.bearings import parse_bearing
from bearingwatch.offline.diagnoser import Diagnoser
from simulator.sources import recording_of
from simulator.synthetic import Fault, ramp, random_machine, render
from simulator.synthetic.machine import Gear
from tests.support.judging import RATE, RPM, SOUND, damaged, diagnose, impacts

PARTS = ["outer_race", "inner_race", "ball", "cage"]
SHAFT_HZ = RPM / 60
BACKGROUND = render(SOUND, seconds=6)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("seed", range(4))
def test_each_part_is_named_on_a_random_machine_whose_nameplate_is_off(part, seed):
    machine = random_machine(seed, fault=Fault(part))
    stated = machine.rpm * (0.97, 1.03)[seed % 2]
    assert diagnose(render(machine, seconds=7), rpm=stated, bearing=machine.bearing).fault == part


def test_the_evidence_gives_the_refined_speed_the_line_and_its_sidebands():
    verdict = diagnose(render(damaged("inner_race"), seconds=3), rpm=RPM * 1.04)
    (line,) = [line for line in verdict.defect_lines.lines if line.part == "inner_race"]
    assert verdict.defect_lines.rpm == pytest.approx(RPM, rel=0.003)
    assert (line.expected_hz, line.found_hz) == pytest.approx((5.415 * SHAFT_HZ, 5.433 * SHAFT_HZ), rel=0.003)
    assert line.harmonics == 4 and line.sidebands >= 4
    assert f"{line.found_hz:.1f} Hz" in verdict.reason


@pytest.mark.parametrize("gain", [1e-9, 1e9])
def test_gain_and_offset_do_not_matter(gain):
    assert diagnose(gain * (render(damaged("outer_race"), seconds=3) + 5), unit="raw").fault == "outer_race"


@pytest.mark.parametrize("part", [None, "outer_race", "inner_race"])
def test_a_changing_speed_is_followed(part):
    machine = replace(SOUND, speed=ramp("up-down", low=0.5, high=1, seconds=8), gear=Gear(23, 61, 0.1))
    recording = recording_of(damaged(part, machine=machine) if part else machine, seconds=8)
    verdict = Diagnoser(model=None).recording(recording).verdict
    assert (verdict.state, verdict.fault) == ("fault" if part else "healthy", part)


def test_impacts_with_no_slip_at_all_are_not_clipped_away_as_tones():
    since_impact = np.arange(len(BACKGROUND)) / RATE % (1 / (3.585 * SHAFT_HZ))
    ringing = 0.2 * np.exp(-800 * since_impact) * np.sin(2 * np.pi * 3000 * since_impact)
    assert diagnose(BACKGROUND + ringing).fault == "outer_race"


def test_a_slow_shaft_gets_a_longer_look():
    machine = replace(damaged("outer_race"), rpm=90)
    assert diagnose(render(machine, seconds=27), rpm=90).fault == "outer_race"


def test_rare_faint_impacts_on_a_slow_shaft_are_found():
    signal = render(replace(SOUND, rpm=60), seconds=40) + impacts(3.585, seconds=40, level=0.006)
    assert diagnose(signal, rpm=60).fault == "outer_race"


def test_a_ball_that_strikes_only_in_short_bursts_is_found_by_its_echo():
    rng, period = np.random.default_rng(0), 1 / (4.7135 * SHAFT_HZ)
    train = np.zeros(len(BACKGROUND))
    for start in rng.uniform(0, 5.9, 60):
        train[((start + period * np.arange(3) * rng.uniform(1, 1.06)) * RATE).astype(int)] = 1
    verdict = diagnose(BACKGROUND + np.convolve(train, impacts(1, seconds=1, level=0.01)[:100], "same"))
    assert verdict.fault == "ball"
    assert [line.part for line in verdict.defect_lines.lines if line.echo] == ["ball"]


def test_a_defect_that_falls_on_a_shaft_harmonic_is_still_named():
    signal = BACKGROUND + impacts(3 * SHAFT_HZ) * (1 + 0.3 * np.sin(2 * np.pi * SHAFT_HZ * np.arange(72000) / RATE))
    assert diagnose(signal, bearing="6203").fault == "outer_race"


@pytest.mark.parametrize(
    ("hz", "bearing", "rpm"),
    [
        pytest.param(SHAFT_HZ, "6203", RPM, id="looseness, whose harmonics fall on three defect rates"),
        pytest.param(2 * SHAFT_HZ, "6203", RPM, id="twice a turn, at half the ball's rate"),
        pytest.param(5 * SHAFT_HZ, "6203", RPM, id="five vanes, at the inner race's rate"),
        pytest.param(3.585 * SHAFT_HZ / 3, "6205", RPM, id="another shaft, at a third of the outer race's rate"),
        pytest.param(100, "6205", 100 / 3.585 * 60, id="a rectifier, at the outer race's rate"),
    ],
)
def test_impacts_with_an_innocent_cause_raise_no_alarm(hz, bearing, rpm):
    signal = render(replace(SOUND, rpm=rpm), seconds=6) + impacts(hz)
    assert diagnose(signal, bearing=bearing, rpm=rpm).severity is None


def test_impacts_that_fit_no_part_are_not_called_healthy():
    verdict = diagnose(BACKGROUND + impacts(1.37 * SHAFT_HZ, level=0.2))
    assert verdict.state == "unknown" and "check the speed" in verdict.reason


def test_unbalance_hum_gears_and_knocks_are_healthy():
    machine = replace(SOUND, harmonics=(0.5, 0.2, *[0.1] * 15), gear=Gear(18, 45, 0.3), hum=0.2, knocks_per_hour=3600)
    assert diagnose(render(machine, seconds=9)).state == "healthy"


def test_a_looped_signal_is_not_mistaken_for_a_row_of_lines():
    verdict = diagnose(np.tile(BACKGROUND[:3000], 24))
    assert verdict.state == "unknown" and "revolutions" in verdict.reason


def test_two_parts_with_one_rate_are_an_anomaly_rather_than_a_guess():
    orders = parse_bearing("19/21/180/10").orders
    verdict = diagnose(
        BACKGROUND + impacts((orders["outer_race"] + orders["ball"]) / 2 * SHAFT_HZ), bearing="19/21/180/10"
    )
    assert (verdict.state, verdict.fault) == ("anomalous", None)


@pytest.mark.parametrize(
    ("rate", "seconds", "options", "cause"),
    [
        (RATE, 3, {"rpm": None}, "need the shaft speed (rpm), and"),
        (RATE, 3, {"bearing": None}, "need the bearing"),
        (RATE, 0.2, {}, "12 revolutions"),
        (1000, 3, {}, "1607 Hz at this speed"),
        (3200, 3, {}, "to rule damage out"),
    ],
)
def test_the_witness_abstains_and_says_why(rate, seconds, options, cause):
    verdict = diagnose(BACKGROUND[: round(seconds * rate)], rate=rate, **options)
    assert verdict.state == "unknown" and cause in verdict.reason
    assert verdict.defect_lines.abstained in verdict.reason

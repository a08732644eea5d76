from dataclasses import replace

import numpy as np
import pytest

from agent.diagnosis.bearings import parse_bearing
from bearingwatch.offline.diagnoser import Diagnoser
from simulator.sources import recording_of
from simulator.synthetic import Fault, ramp, random_machine, render
from simulator.synthetic.machine import Gear
from tests.support.judging import RATE, RPM, SOUND, damaged, diagnose, impacts

PARTS = ["outer_race", "inner_race", "ball"]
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


def test_a_defect_just_beside_a_shaft_harmonic_is_named():
    assert diagnose(BACKGROUND + impacts(3.04 * SHAFT_HZ), bearing="6203").fault == "outer_race"


@pytest.mark.parametrize("rpm", [RPM, None])
@pytest.mark.parametrize(
    ("part", "named"), [("outer_race", "outer_race"), ("inner_race", "inner_race"), ("ball", None)]
)
def test_with_no_geometry_a_race_is_named_by_its_order_and_sidebands_and_the_rest_is_an_anomaly(part, named, rpm):
    verdict = diagnose(render(damaged(part), seconds=6), bearing=None, rpm=rpm)
    assert (verdict.state, verdict.fault) == ("fault" if named else "anomalous", named)
    row = verdict.defect_lines.row
    assert row.order == pytest.approx(parse_bearing("6205").orders[part], rel=0.01)
    assert f"{row.hz:.1f} Hz ({row.order:.2f} orders" in verdict.reason


def test_an_outer_race_at_another_bearings_inner_rate_is_not_called_that():
    verdict = diagnose(BACKGROUND + impacts(4.93 * SHAFT_HZ), bearing="bpfo=3.08 bpfi=4.92 bsf=2.05 ftf=0.385")
    assert (verdict.state, verdict.fault) == ("anomalous", None) and "fits no one part" in verdict.reason


def test_sidebands_as_high_as_an_inner_races_line_are_not_taken_for_an_outer_race():
    load_zone = np.maximum(np.cos(2 * np.pi * SHAFT_HZ * np.arange(len(BACKGROUND)) / RATE), 0) ** 8
    assert diagnose(BACKGROUND + 5 * load_zone * impacts(4.55 * SHAFT_HZ), bearing=None).fault == "inner_race"


def test_a_ball_that_strikes_one_race_harder_is_found_by_its_spin():
    assert diagnose(BACKGROUND + impacts(2.357 * SHAFT_HZ)).fault == "ball"


@pytest.mark.parametrize("rpm", [1480, (600, 1500), None])
def test_the_speed_is_found_if_it_is_wrong_in_a_range_or_not_given(rpm):
    verdict = diagnose(render(replace(damaged("inner_race"), rpm=925), seconds=6), rpm=rpm)
    assert (verdict.fault, verdict.defect_lines.rpm_found) == ("inner_race", True)
    assert verdict.defect_lines.rpm == pytest.approx(925, rel=0.003)


def test_where_the_signal_shows_no_shaft_no_speed_is_reported_and_no_part_is_named():
    rng, train = np.random.default_rng(0), np.zeros(72000)
    train[np.cumsum(rng.normal(112, 1, 640)).astype(int)] = 1
    verdict = diagnose(
        rng.normal(0, 0.05, 72000) + np.convolve(train, impacts(1, seconds=1, level=0.01)[:100], "same"), rpm=None
    )
    assert (verdict.state, verdict.fault, verdict.defect_lines.rpm) == ("anomalous", None, None)


def test_a_looped_signal_is_not_mistaken_for_a_row_of_lines():
    verdict = diagnose(np.tile(BACKGROUND[:1000], 72))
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
        (RATE, 0.1, {"rpm": None}, "a second of signal"),
        (RATE, 0.2, {}, "12 revolutions"),
        (RATE, 3, {"bearing": "bpfo=45 bpfi=50"}, "14832 Hz at this speed"),
        (3200, 3, {}, "to rule damage out"),
    ],
)
def test_the_witness_abstains_and_says_why(rate, seconds, options, cause):
    verdict = diagnose(BACKGROUND[: round(seconds * rate)], rate=rate, **options)
    assert verdict.state == "unknown" and cause in verdict.reason
    assert verdict.defect_lines.abstained in verdict.reason

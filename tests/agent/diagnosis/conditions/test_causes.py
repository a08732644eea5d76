"""What one recording is read as, for any amount of knowledge."""

from dataclasses import replace

import numpy as np
import pytest

from simulator.synthetic import KINDS, Gear, random_machine, render
from tests.support.judging import RATE, RPM, SOUND, damaged, diagnose, troubled

CONDITIONS = ("unbalance", "misalignment", "looseness", "friction")


def with_tones(mm_s, *, hz=RPM / 60, seconds=3.0):
    """A sound machine, and that velocity at each order."""
    time = np.arange(round(seconds * RATE)) / RATE
    turn = 2 * np.pi * hz
    tones = (level * order * turn / 9806.65 * 2**0.5 * np.sin(order * turn * time) for order, level in mm_s.items())
    return render(replace(SOUND, harmonics=()), seconds=seconds) + sum(tones)


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("rpm", [RPM, 1.04 * RPM, (1200, 2400), None])
def test_each_condition_is_named_with_the_bearing_left_healthy(condition, rpm):
    verdict = diagnose(render(troubled(condition), seconds=2), rpm=rpm, bearing=None)
    assert (verdict.state, verdict.fault, verdict.condition) == ("healthy", None, condition)
    assert f"Likely {condition}" in verdict.reason
    assert verdict.condition_evidence.rms == pytest.approx(2.6 if condition == "friction" else 9, rel=0.15)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_burst_of_a_quarter_second_is_enough(condition):
    assert diagnose(render(troubled(condition), seconds=0.25)).condition == condition


@pytest.mark.parametrize("rpm", [1500, 1800, 3000])
def test_a_stated_shaft_may_turn_in_step_with_the_mains(rpm):
    assert diagnose(with_tones({1: 9}, hz=rpm / 60), rpm=rpm).condition == "unbalance"
    assert diagnose(with_tones({1: 4, 2: 8}, hz=rpm / 60), rpm=rpm).condition == "misalignment"


def test_the_limit_is_zone_c_of_the_given_class_or_else_of_every_class():
    signal = with_tones({1: 5})
    assert diagnose(signal).condition_evidence is None
    assert diagnose(signal, iso_class="large-flexible").condition_evidence is None
    assert diagnose(signal, iso_class="medium-rigid").condition == "unbalance"
    assert diagnose(10 * signal, unit="raw").condition_evidence is None


def test_of_two_that_are_alike_the_other_is_in_the_reason():
    verdict = diagnose(with_tones({1: 8, 2: 3.5}))
    assert (verdict.condition, verdict.condition_evidence.alternative) == ("unbalance", "misalignment")
    assert "Likely unbalance, or else misalignment" in verdict.reason


@pytest.mark.parametrize(
    ("signal", "rpm"),
    [
        (with_tones({1: 2, 6: 9}), RPM),
        (with_tones({1: 9}, hz=50), None),
        (render(replace(SOUND, gear=Gear(71, 90, 3.0)), seconds=3), RPM),
    ],
    ids=["vanes", "hum", "gears"],
)
def test_what_fits_no_cause_is_said_to_be_high_and_is_not_named(signal, rpm):
    verdict = diagnose(signal, rpm=rpm)
    assert verdict.condition is None
    assert "fits none of the usual causes" in verdict.reason


@pytest.mark.parametrize("part", ["outer_race", "inner_race", "ball"])
@pytest.mark.parametrize("told", [{}, {"rpm": None, "bearing": None}])
def test_a_violently_damaged_bearing_is_neither_friction_nor_looseness(part, told):
    verdict = diagnose(render(damaged(part, 80.0), seconds=3), **told)
    assert verdict.severity
    assert verdict.levels.rms_g > 2
    assert verdict.condition is None


def test_a_damaged_bearing_that_shakes_the_machine_is_not_reported_twice():
    verdict = diagnose(with_tones({3.585: 9}) + render(damaged("outer_race"), seconds=3))
    assert (verdict.fault, verdict.condition_evidence) == ("outer_race", None)


def test_a_machine_may_have_both_a_fault_and_a_condition():
    verdict = diagnose(render(troubled("unbalance", machine=damaged("outer_race")), seconds=3))
    assert (verdict.fault, verdict.condition) == ("outer_race", "unbalance")


@pytest.mark.parametrize("kind", KINDS)
def test_a_sound_machine_at_ordinary_levels_has_none(kind):
    for seed in range(3):
        signal = render(machine := random_machine(seed, kind=kind), seconds=2)
        levels = diagnose(signal, rpm=machine.rpm, bearing=None).levels
        gain = min(4 / levels.velocity_mm_s, 1.5 / levels.rms)
        assert diagnose(gain * signal, rpm=machine.rpm, bearing=None).condition_evidence is None

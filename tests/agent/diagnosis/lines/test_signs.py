"""How the evidence is graded: healthy, suspect or an alarm."""

from dataclasses import replace

import numpy as np
import pytest

from simulator.synthetic import render
from tests.support.judging import RATE, RPM, SOUND, Stream, damaged, diagnose, impacts

SHAFT_HZ = RPM / 60
BACKGROUND = render(SOUND, seconds=6)
KNOWN = {"rpm": RPM, "bearing": "6205"}


def irregular(level, *, sway=0.0):
    """Impacts at random, 60 a second, which `sway` brings and takes with the cage."""
    rng, time = np.random.default_rng(1), np.arange(len(BACKGROUND)) / RATE
    chance = 60 / RATE * (1 + sway * np.cos(2 * np.pi * 0.398 * SHAFT_HZ * time))
    ringing = np.convolve(rng.random(len(time)) < chance, impacts(1, seconds=1)[:100], "same")
    return level * ringing / ringing.std()


def test_a_row_is_first_healthy_then_suspect_and_then_a_fault():
    verdicts = [
        diagnose(BACKGROUND + impacts(3.585 * SHAFT_HZ, level=level)) for level in np.geomspace(0.005, 0.05, 12)
    ]
    states = [verdict.state for verdict in verdicts]
    assert states == sorted(states, key=["healthy", "suspect", "fault"].index) and len(set(states)) == 3
    assert all(verdict.severity is None and verdict.fault is None for verdict in verdicts if verdict.state == "suspect")


def test_geometry_lowers_the_threshold():
    signals = [BACKGROUND + impacts(3.585 * SHAFT_HZ, level=level) for level in np.geomspace(0.012, 0.04, 8)]
    with_it, without = (
        sum(bool(diagnose(one, bearing=bearing).severity) for one in signals) for bearing in ("6205", None)
    )
    assert with_it > without > 0


@pytest.mark.parametrize("order", [0.398, 1.37])
def test_a_slow_row_is_suspect_if_it_was_always_there_and_an_alarm_if_it_is_new(order):
    knocking = render(SOUND, seconds=3) + impacts(order * SHAFT_HZ, seconds=3, level=0.02)
    always, new = Stream(**KNOWN), Stream(**KNOWN).run(SOUND, 14, seconds=3)
    for _ in range(16):
        always.send(knocking)
        new.send(knocking)
    assert always.states[-1] == "suspect" and not any(status.severity for status in always.statuses)
    assert new.statuses[-1][:2] == (("fault", "cage") if order < 1 else ("anomalous", None))


def test_impacts_in_step_with_the_shaft_at_a_defects_rate_are_not_called_healthy():
    assert diagnose(BACKGROUND + impacts(3 * SHAFT_HZ), bearing="6203").state == "suspect"
    assert diagnose(BACKGROUND + impacts(3 * SHAFT_HZ), bearing="6205").state == "healthy"


def test_impacts_at_what_seems_to_be_the_shafts_rate_are_not_called_healthy_unless_the_speed_is_stated():
    signal = BACKGROUND + impacts(SHAFT_HZ)
    assert [diagnose(signal, rpm=rpm).state for rpm in (None, RPM)] == ["suspect", "healthy"]


@pytest.mark.parametrize(
    ("signal", "state"),
    [
        pytest.param(BACKGROUND + irregular(0.1), "suspect", id="mild"),
        pytest.param(BACKGROUND + irregular(0.1, sway=1), "anomalous", id="with the cage"),
        pytest.param(30 * (BACKGROUND + irregular(0.15)), "anomalous", id="violent"),
    ],
)
def test_impacts_that_make_no_row_are_graded(signal, state):
    assert diagnose(signal, bearing=None).state == state


def test_an_open_alarm_never_falls_back_to_suspect():
    stream = Stream(**KNOWN).run(damaged("outer_race"), 2)
    for _ in range(12):
        stream.send(BACKGROUND[:12000] + irregular(0.1)[:12000])
    assert stream.states == ["fault"]
    assert stream.run(SOUND, 6).states == ["fault", "healthy"]


def test_a_weak_early_line_neither_hides_nor_misnames_a_later_one():
    stream = Stream(**KNOWN).run(damaged("inner_race", 0.4), 16, seconds=3)
    assert not stream.statuses[-1].severity
    for number in range(6):
        signal = render(damaged("inner_race", 0.4), seconds=3, start=4 * number)
        stream.send(signal + impacts(3.585 * SHAFT_HZ, seconds=3, level=0.03))
    assert {status.fault for status in stream.statuses} == {None, "outer_race"}


def test_the_bursts_of_a_slow_shaft_add_up():
    machine, stream = replace(SOUND, rpm=60), Stream(rpm=60, bearing="6205", learn="7d")
    for number in range(12):
        stream.send(render(machine, seconds=4, start=5 * number) + impacts(3.585, seconds=4, level=0.008))
    assert stream.statuses[0].severity is None and stream.statuses[-1].fault == "outer_race"

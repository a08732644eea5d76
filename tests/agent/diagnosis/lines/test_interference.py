from dataclasses import replace

import numpy as np
import pytest

from simulator.synthetic import KINDS, Belt, Gear, random_machine, render, steady
from tests.support.judging import RATE, RPM, SOUND, Stream, damaged, diagnose, impacts

SHAFT_HZ = RPM / 60
BACKGROUND = render(SOUND, seconds=6)
TIME = np.arange(len(BACKGROUND)) / RATE
GIVEN = [{}, {"bearing": None}, {"bearing": None, "rpm": None}]


@pytest.mark.parametrize(
    ("hz", "bearing", "rpm"),
    [
        pytest.param(SHAFT_HZ, "6203", RPM, id="looseness, whose harmonics fall on three defect rates"),
        pytest.param(2 * SHAFT_HZ, "6203", RPM, id="twice a turn, at half the ball's rate"),
        pytest.param(3 * SHAFT_HZ, "6203", RPM, id="three plungers, at the outer race's rate"),
        pytest.param(5 * SHAFT_HZ, "6203", RPM, id="five vanes, at the inner race's rate"),
        pytest.param(2.5 * SHAFT_HZ, "6205", RPM, id="five cylinders of a four-stroke engine"),
        pytest.param(3.585 * SHAFT_HZ / 3, "6205", RPM, id="another shaft, at a third of the outer race's rate"),
        pytest.param(0.398 * SHAFT_HZ, "6205", RPM, id="a belt's joint, at the cage's rate"),
        pytest.param(100, "6205", 100 / 3.585 * 60, id="a rectifier, at the outer race's rate"),
    ],
)
@pytest.mark.parametrize("given", GIVEN)
def test_impacts_with_an_innocent_cause_raise_no_alarm(hz, bearing, rpm, given):
    signal = render(replace(SOUND, rpm=rpm), seconds=6) + impacts(hz)
    assert diagnose(signal, **{"bearing": bearing, "rpm": rpm} | given).severity is None


@pytest.mark.parametrize("given", GIVEN)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_no_kind_of_sound_machine_raises_an_alarm(seed, kind, given):
    machine = random_machine(900 + seed, kind=kind)
    options = {"bearing": machine.bearing, "rpm": machine.rpm} | given
    assert diagnose(render(machine, seconds=6), **options).severity is None


@pytest.mark.parametrize("given", GIVEN)
@pytest.mark.parametrize(("poles", "slip"), [(4, 0.02), (4, 0.09), (6, 0.03)])
def test_a_drives_sidebands_are_no_ball_however_loud(poles, slip, given):
    field_hz = poles / 2 * SHAFT_HZ / (1 - slip)
    tones = sum(0.4 / abs(k) ** 0.5 * np.sin(2 * np.pi * (3000 + k * field_hz) * TIME) for k in range(-9, 10, 2))
    bearing = f"bpfo=3.3 bpfi=7.7 bsf={poles / 2 / (1 - slip):.3f}"
    assert diagnose(BACKGROUND + tones, **{"bearing": bearing} | given).state == "healthy"


def test_a_drives_commutations_are_no_bearing():
    signal = BACKGROUND + impacts(6.1 * SHAFT_HZ, level=0.035)
    assert diagnose(signal, bearing="bpfo=6.1 bpfi=8.9").state == "healthy"


def test_unbalance_hum_gears_and_knocks_are_healthy():
    machine = replace(SOUND, harmonics=(0.5, 0.2, *[0.1] * 15), gear=Gear(18, 45, 0.3), hum=0.2, knocks_per_hour=3600)
    assert diagnose(render(machine, seconds=9)).state == "healthy"


def test_a_belt_is_healthy_and_does_not_hide_a_fault():
    belted = replace(SOUND, belt=Belt(0.29, 0.6, 0.05, 0.3, ()))
    assert diagnose(render(belted, seconds=6)).state == "healthy"
    assert diagnose(render(damaged("outer_race", 3, belted), seconds=6)).fault == "outer_race"


@pytest.mark.parametrize("tachometer", [True, False])
def test_a_row_that_stays_at_its_frequency_when_the_speed_changes_is_no_damage(tachometer):
    stream = Stream()
    for share in (1.0, 0.8, 1.0):
        for number in range(8):
            machine = replace(SOUND, speed=steady(share), harmonics=(0.04,) * 10)
            signal = render(machine, seconds=2, start=3 * number) + impacts(72.3, seconds=2)
            stream.send(signal, **{"rpm": share * RPM} if tachometer else {})
    assert stream.states == ["anomalous", "healthy"]

from dataclasses import replace

import numpy as np
import pytest

from agent.diagnosis.bearings import parse_bearing
from simulator.synthetic import KINDS, Fault, random_machine, render, steady


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rate", [3200, 25600])
def test_every_kind_gives_the_same_samples_however_they_are_asked_for(kind, rate):
    machine = replace(random_machine(3, kind=kind, eventful=True, rate=rate), noise_density=1e-4)
    whole = render(machine, seconds=70_000 / rate)
    assert np.isfinite(whole).all() and whole.std() > machine.noise / 4
    np.testing.assert_array_equal(render(machine, start=31_000 / rate, seconds=39_000 / rate), whole[31_000:])


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_adds_its_impacts_and_changes_nothing_else(kind):
    sound, damaged = (random_machine(4, kind=kind, fault=fault) for fault in (None, Fault("outer_race", onset=1)))
    added = render(damaged, seconds=2) - render(sound, seconds=2)
    assert added.reshape(2, -1).std(axis=1) / sound.noise == pytest.approx([0, 2], rel=0.4, abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_silent_at_rest(kind):
    machine = replace(random_machine(5, kind=kind), speed=steady(0), hum=0)
    assert render(machine, seconds=1).std() == pytest.approx(machine.floor, rel=0.05)


def test_a_motor_on_the_mains_slows_as_its_load_rises():
    machine, time = random_machine(6, kind="motor", eventful=True), np.arange(0, 360.0)
    field_rpm = 120 * machine.mains_hz / machine.motor.poles
    assert machine.rpm_at(time) == pytest.approx(field_rpm - machine.motor.slip_rpm * machine.load.at(time))


@pytest.mark.parametrize(("elements", "low", "high"), [("balls", 2.4, 6), ("rollers", 4.1, 10.1)])
def test_drawn_bearings_are_possible_and_have_the_orders_of_their_kind(elements, low, high):
    for seed in range(100):
        assert low < parse_bearing(random_machine(seed, elements=elements).bearing).orders["outer_race"] < high

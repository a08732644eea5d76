"""What the sound parts of a plant machine add to its vibration."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal, stats

from simulator.synthetic import (
    Belt,
    Cavitation,
    Coupling,
    Drive,
    Gear,
    Motor,
    Pistons,
    Resonance,
    SyntheticMachine,
    ramp,
    render,
    steady,
    steps,
)

SILENT = SyntheticMachine(rpm=1200, noise=0, floor=0, harmonics=())  # the shaft turns at 20 Hz
SECONDS = 10


def lines(samples, *, over):
    """The RMS of each tone that is above `over`, by its frequency."""
    window = signal.windows.hann(len(samples), sym=False)
    spectrum = abs(np.fft.rfft((samples - samples.mean()) * window)) * np.sqrt(2) / window.sum()
    return {round(peak / SECONDS, 1): spectrum[peak] for peak in signal.find_peaks(spectrum, over)[0].tolist()}


def tones(**parts):
    return lines(render(replace(SILENT, **parts), seconds=SECONDS), over=0.002)


def rhythms(*, under, **parts):
    """The lines of the signal's power, as shares of its mean."""
    power = render(replace(SILENT, **parts), seconds=SECONDS) ** 2
    return {hz: level for hz, level in lines(power / power.mean(), over=0.12).items() if hz < under}


@pytest.mark.parametrize(("poles", "load", "output_hz"), [(2, 1, 20.5), (4, 1, 41), (4, 0.5, 40.5), (6, 1, 61.5)])
@pytest.mark.parametrize("odd", [True, False])
def test_a_drives_sidebands_are_spaced_by_an_output_that_slips_with_the_load(poles, load, output_hz, odd):
    found = tones(motor=Motor(poles, slip_rpm=30, drive=Drive(2000, 0.1, odd)), load=steady(load))
    first, second = ([-5, -3, -1, 1, 3, 5], [-4, -2, 0, 2, 4])[:: 1 if odd else -1]
    assert list(found) == [2000 + k * output_hz for k in first] + [4000 + k * output_hz for k in second]
    assert np.linalg.norm([level for hz, level in found.items() if hz < 3000]) == pytest.approx(0.1, rel=0.01)


def test_a_drives_beat_follows_a_changing_speed():
    speed = ramp("up", low=0.5, high=1, seconds=SECONDS)
    machine = replace(SILENT, speed=speed, motor=Motor(4, slip_rpm=0, drive=Drive(4000, 0.1)))
    power = render(machine, seconds=SECONDS) ** 2
    turns = 20 * speed.integral(np.arange(len(power)) / machine.rate)
    by_angle = np.interp(np.arange(128 * 1024) / 1024, turns, power)
    assert abs(np.fft.rfft(by_angle - by_angle.mean()))[: 128 * 20].argmax() == 128 * 4


def test_tones_above_the_sensors_band_do_not_alias():
    assert not tones(motor=Motor(drive=Drive(8000, 0.1), bars=400, bar_level=0.1))


def test_rotor_bars_have_sidebands_at_twice_the_mains():
    assert list(tones(motor=Motor(bars=28, bar_level=0.1, pull=0.1))) == [100, 360, 460, 560, 660, 760]


def test_a_gear_mesh_has_sidebands_of_both_shafts_beside_the_second_shafts_tones():
    found = tones(gear=Gear(30, 48, 0.1, runout=(0.2, 0.1), mate_harmonics=(0.05, 0.02)))
    assert [hz for hz in found if hz < 700] == [12.5, 25, 560, 580, 587.5, 600, 612.5, 620, 640]
    assert 1200 in found and 1800 in found


def test_teeth_clash_at_the_mesh_and_swell_with_both_shafts():
    assert {12.5, 20, 600} <= rhythms(under=700, gear=Gear(30, 48, 0, (0.3,), (0.3,), clash=0.1)).keys()


def test_a_belts_joint_strikes_once_a_lap_and_the_second_pulley_has_its_tones():
    assert list(rhythms(under=25, belt=Belt(0.37, 0.6, 0.1))) == [7.4, 14.8, 22.2]
    assert list(tones(belt=Belt(0.37, 0.6, 0, mate_harmonics=(0.1, 0.1)))) == [12, 24]


@pytest.mark.parametrize(
    ("cylinders", "turns", "expected"),
    [
        ((1, 1, 1), 1, [60]),
        ((1, 1, 1, 1, 1), 1, [100]),
        ((1, 1, 1, 1), 2, [40, 80]),
        ((2, 1, 1), 1, [20, 40, 60, 80, 100]),
        ((2, 1, 1, 1), 2, list(range(10, 101, 10))),
    ],
)
def test_only_unequal_cylinders_leave_lines_between_their_firing_orders(cylinders, turns, expected):
    assert list(rhythms(under=105, pistons=Pistons(cylinders, 0.1, turns, events=((0, 1),)))) == expected
    assert [hz for hz in tones(pistons=Pistons(cylinders, 0, turns, pulsation=0.1)) if hz < 105] == expected


def test_a_coupling_knocks_at_one_angle_whatever_the_speed():
    speed = ramp("up-down", low=0.5, high=1, seconds=4)
    power = render(replace(SILENT, speed=speed, coupling=Coupling(0.1)), seconds=SECONDS) ** 2
    angle = (20 * speed.integral(np.arange(len(power)) / SILENT.rate) + 0.01) % 1
    assert power[angle < 0.2].sum() > 0.99 * power.sum()


def test_impacts_do_not_beat_with_the_sample_rate():
    machine = replace(SILENT, rpm=60 * 12000 / 120.25, resonances=(Resonance(4000),), coupling=Coupling(0.1))
    power = render(machine, seconds=SECONDS) ** 2
    assert min(lines(power / power.mean(), over=0.06)) == 99.8


def test_cavitation_is_broadband_and_bursty_with_no_rhythm_and_only_while_switched_on():
    cavitation = Cavitation(0.1, course=steps([(0, 2), (1, 20)], change=0.1))
    samples = render(replace(SILENT, cavitation=cavitation), seconds=3 + SECONDS)
    before, during = samples[:24000], samples[36000:]
    assert not before.any() and during.std() == pytest.approx(0.1, rel=0.1) and stats.kurtosis(during) > 5
    bands = signal.welch(during, nperseg=32)[1][2:-1]
    assert bands.max() < 1.5 * bands.min()
    assert not lines(during**2 / during.var(), over=0.5)


@pytest.mark.parametrize("rate", [3200, 25600])
def test_a_sensors_noise_has_its_stated_density_at_any_rate(rate):
    samples = render(replace(SILENT, rate=rate, noise_density=300e-6, speed=steady(0)), seconds=SECONDS)
    assert np.sqrt(signal.welch(samples, rate)[1][2:-1].mean()) == pytest.approx(300e-6, rel=0.02)

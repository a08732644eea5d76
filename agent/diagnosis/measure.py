"""All the signal processing of one look. It gives plain features and decides nothing.

It is pure, so looks can be measured side by side and in any order, and an evaluation can keep the results.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from agent.diagnosis.bearings import Bearing, Estimate
from agent.diagnosis.kernels.samples import shape_of, survey
from agent.diagnosis.look import Look
from agent.diagnosis.machine import Machine
from agent.diagnosis.signals.echo import Echo, find_echo
from agent.diagnosis.signals.envelope import Envelope, demodulate
from agent.diagnosis.signals.flaws import Flaw, find_flaw, loop_length
from agent.diagnosis.signals.levels import BandLevels, band_levels, overall_levels, segment_length
from agent.diagnosis.signals.spectrum import Spectrum, take_spectrum
from agent.diagnosis.signals.tones import find_tones
from agent.diagnosis.signals.tracking import follow_shaft, speed_curve
from agent.diagnosis.signals.velocity import Velocity, take_velocity, velocity_band
from agent.diagnosis.verdict import Levels

SHORTEST_LOOK = 256  # samples

_STEADY = 0.003  # a speed that varies by less needs no order tracking
_NO_IMPACTS_DB = 1.5  # a look with no spikier piece has nothing that could echo
_ORDERS = 36  # of the shaft that the envelope spectrum spans, where the bearing is not known
_FASTEST_SHAFT_HZ = 34.0  # that it spans them for, where the speed is not known either


@dataclass(frozen=True)
class Vibration:
    """What a sound signal shows. Where the speed changed, its spectra are as at the mean speed."""

    rate: float
    segment: int  # the resolution of `bands`; levels at two resolutions or rates do not compare
    bands: BandLevels
    velocity: Velocity
    tones_hz: np.ndarray
    tones_db: np.ndarray
    envelope: Envelope
    impulsiveness_db: float
    spikiest_db: float
    kurtosis: float
    echo: Echo | None


@dataclass(frozen=True)
class Features:
    """`vibration` is null where the look is too short, or too flawed, to show any."""

    age: float
    seconds: float
    rpm: float | None  # as the frames state it
    rpm_swing: float = 0.0  # from the lowest that they state to the highest, as a share of the mean
    levels: Levels | None = None
    flaw: Flaw | None = None
    vibration: Vibration | None = None

    @property
    def running_rpm(self) -> float | None:
        """The stated speed, unless it says that the shaft stands still."""
        return self.rpm if self.rpm and self.rpm >= 1 else None


def measure(look: Look, machine: Machine) -> Features:
    seconds = len(look.samples) / look.rate
    curve = _stated_speed(look)
    rpm, swing = _mean_and_swing(curve) if curve is not None else (None, 0.0)
    if len(look.samples) < SHORTEST_LOOK:
        return Features(look.age, seconds, rpm, swing)
    look = replace(look, samples=np.ascontiguousarray(look.samples))
    surveyed = survey(look.samples)
    flaw = find_flaw(look, surveyed)
    if flaw == "garbled":
        return Features(look.age, seconds, rpm, swing, flaw=flaw)

    normalised = shape_of(look.samples, surveyed)
    shape, rms = normalised.samples, normalised.rms
    spectrum = take_spectrum(shape, rate=look.rate)
    velocity = take_velocity(spectrum, rms=rms, band=velocity_band(rpm))
    levels = overall_levels(look, normalised, velocity, rpm=rpm, iso=machine.iso_class)
    if flaw not in (None, "saturated"):
        return Features(look.age, seconds, rpm, swing, levels, flaw)

    if loop := loop_length(look.samples, shortest=SHORTEST_LOOK):  # repetition would turn plain noise into lines
        spectrum = take_spectrum(shape[:loop], rate=look.rate)
    elif curve is not None and swing > _STEADY:
        spectrum = take_spectrum(follow_shaft(spectrum, curve=curve), rate=look.rate)
        velocity = replace(take_velocity(spectrum, rms=rms, band=velocity_band(rpm)), rms=velocity.rms)
    vibration = _vibration(shape, spectrum, velocity, rms=rms, rate=look.rate, rpm=rpm, machine=machine)
    return Features(look.age, seconds, rpm, swing, levels, flaw, vibration)


def _stated_speed(look: Look) -> np.ndarray | None:
    """The rpm across the look."""
    if look.speeds is None:
        return None
    rpm = look.speeds[:, 1]
    return speed_curve(look.speeds, samples=len(look.samples)) if _mean_and_swing(rpm)[1] > _STEADY else rpm


def _mean_and_swing(rpm: np.ndarray) -> tuple[float, float]:
    speeds = rpm.tolist()
    mean = math.fsum(speeds) / len(speeds)
    return mean, (max(speeds) - min(speeds)) / mean if mean else 0.0


def _vibration(
    shape: np.ndarray,
    spectrum: Spectrum,
    velocity: Velocity,
    *,
    rms: float,
    rate: float,
    rpm: float | None,
    machine: Machine,
) -> Vibration:
    fastest_rpm = rpm or (machine.rpm and machine.rpm[1])
    shaft_hz = fastest_rpm / 60 if fastest_rpm else _FASTEST_SHAFT_HZ
    orders = max(map(_span, machine.bearings)) if machine.bearings and fastest_rpm else _ORDERS
    bins = max(round(min(orders * shaft_hz, rate / 5) * spectrum.seconds), 16)
    demodulated = demodulate(spectrum, bins=bins)

    echo = None
    if rpm and demodulated.spikiest_db > _NO_IMPACTS_DB:
        balls = [one.ball for one in machine.bearings if isinstance(one, Bearing) and one.ball]
        echoes = [find_echo(demodulated.widest, ball_hz=ball * rpm / 60, seconds=spectrum.seconds) for ball in balls]
        echo = max(filter(None, echoes), key=lambda echo: echo.db, default=None)
    tones_hz, tones_db = find_tones(spectrum)
    return Vibration(
        rate=rate,
        segment=segment_length(len(shape)),
        bands=band_levels(shape, rms=rms),
        velocity=velocity,
        tones_hz=tones_hz,
        tones_db=tones_db,
        envelope=demodulated.envelope,
        impulsiveness_db=demodulated.impulsiveness_db,
        spikiest_db=demodulated.spikiest_db,
        kurtosis=demodulated.kurtosis,
        echo=echo,
    )


def _span(bearing: Bearing | Estimate) -> float:
    """The orders that hold four harmonics of its fastest part, with their sidebands."""
    if isinstance(bearing, Estimate):
        return max(4.4 * bearing.inner_race[1] + 2, _ORDERS)
    return 4.4 * max(bearing.orders.values()) + 2

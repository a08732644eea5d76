"""The order spectrum: how a look's velocity is shared among the multiples of the shaft's speed."""

from dataclasses import dataclass

import numpy as np

from agent.diagnosis.kernels.medians import over_floor
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.spectrum import near_mains
from agent.diagnosis.signals.velocity import Velocity

ORDERS = np.arange(1, 21) / 2  # with the halves between them, up to the tenth

_TONE = 8.0  # times the noise, which passes it in one bin of 3,000
_FLOOR_HZ = 80.0  # holds more noise than tones, even between a slow shaft's harmonics
_FEWEST_FLOOR_BINS = 48
_LOBE = 1.5  # bins on either side of a tone, which hold nearly all of it
_WANDER = 0.005  # of the speed, within a look
_LOUDEST_ORDERS = (1, 2, 3)  # that the strongest tone may be


@dataclass(frozen=True)
class Orders:
    """Shares are of the velocity's mean square."""

    shaft_hz: float | None
    shares: np.ndarray  # at each of `ORDERS`; all 0 if no shaft is known
    broadband: float  # the share that is in no tone

    def at(self, order: int) -> float:
        return float(self.shares[2 * order - 1])


def read_orders(
    velocity: Velocity,
    *,
    rpm: float | None,
    found_rpm: float | None,
    rpm_range: tuple[float, float] | None,
    parameters: Parameters,
) -> Orders:
    """`rpm` is the stated speed, and `found_rpm` that which the search for defect lines found in the signal."""
    tones = _tones(velocity)
    broadband = max(1 - float(tones.sum()), 0.0)
    if broadband == 1:
        return Orders(None, np.zeros(len(ORDERS)), broadband)
    loudest_hz = _loudest_hz(tones, velocity)
    if rpm:
        speeds_hz = _near_stated(loudest_hz, stated_hz=rpm / 60, parameters=parameters)
    else:
        speeds_hz = _in_range(loudest_hz, rpm_range, seconds=velocity.seconds, parameters=parameters)
    speeds_hz += [found_rpm / 60] if found_rpm else []
    readings = [Orders(hz, _shares(tones, velocity, shaft_hz=hz), broadband) for hz in speeds_hz]
    if not rpm:  # any tone is a harmonic of many speeds, but a shaft also shakes the machine once a turn
        readings = [one for one in readings if one.at(1) >= parameters.least_first_order * one.shares.max() > 0]
    if not readings:
        return Orders(None, np.zeros(len(ORDERS)), broadband)
    most = max(one.shares.sum() for one in readings)
    return next(one for one in readings if one.shares.sum() >= most / 2)


def _tones(velocity: Velocity) -> np.ndarray:
    """The velocity's shares, with 0 for each bin of noise. It is in acceleration that noise is about level."""
    acceleration = velocity.shares * np.square(velocity.bins, dtype=np.float32)
    if not len(acceleration):  # the sample rate is too low to show the band
        return acceleration
    width = min(max(round(_FLOOR_HZ * velocity.seconds), _FEWEST_FLOOR_BINS), len(acceleration))
    return np.where(over_floor(acceleration, width=width) > _TONE, velocity.shares, 0)


def _loudest_hz(tones: np.ndarray, velocity: Velocity) -> float:
    top = int(tones.argmax())
    lobe = slice(max(top - 2, 0), top + 3)
    bins = velocity.bins[lobe]
    return float(np.average(bins, weights=tones[lobe] * np.square(bins))) / velocity.seconds


def _near_stated(loudest_hz: float, *, stated_hz: float, parameters: Parameters) -> list[float]:
    """The speeds to try, the likeliest first. A stated one is too rough to find the higher orders by."""
    speeds_hz = (loudest_hz / order for order in _LOUDEST_ORDERS)
    return [hz for hz in speeds_hz if abs(hz / stated_hz - 1) <= 3 * parameters.nameplate_error] or [stated_hz]


def _in_range(
    loudest_hz: float, rpm_range: tuple[float, float] | None, *, seconds: float, parameters: Parameters
) -> list[float]:
    """The speeds to try, the slowest first. With no range, a tone at a rate of the mains is taken for hum."""
    speeds_hz = np.array([loudest_hz / order for order in reversed(_LOUDEST_ORDERS)])
    if rpm_range:
        lowest, highest = np.multiply(rpm_range, [1 - parameters.nameplate_error, 1 + parameters.nameplate_error]) / 60
    else:
        lowest, highest = parameters.shaft_range_hz
        speeds_hz = speeds_hz[~near_mains(speeds_hz, slack_hz=0.1 / seconds)]
    return [hz for hz in speeds_hz.tolist() if lowest <= hz <= highest]


def _shares(tones: np.ndarray, velocity: Velocity, *, shaft_hz: float) -> np.ndarray:
    turns, bins = shaft_hz * velocity.seconds, velocity.bins
    step = 1 if turns > 4 * _LOBE + 1 else 2  # half orders; fewer turns do not part them from the whole ones
    halves = step * np.rint(2 * bins / turns / step).astype(np.intp)
    near = np.abs(bins - halves * turns / 2) <= _LOBE + _WANDER * bins
    return np.bincount(halves[near], tones[near], minlength=len(ORDERS) + 1)[1 : len(ORDERS) + 1]

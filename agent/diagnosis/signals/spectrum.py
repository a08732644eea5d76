"""Spectra measured against their own noise floor, which makes every later step independent of gain."""

import math
from dataclasses import dataclass

import numpy as np

from agent.diagnosis.kernels.fourier import fast_length_within
from agent.diagnosis.kernels.medians import over_floor
from agent.diagnosis.kernels.spectra import spectrum_of
from agent.diagnosis.kernels.tables import kept_by_length
from agent.diagnosis.kernels.vectors import TINY

HANN_POWER = 3 / 8  # what a Hann window leaves of a signal's
MAINS_HZ = (50.0, 60.0)
MAINS_DRIFT = 0.002  # of its frequency
TAPERED = 0.05  # of a look, at each end

_DECIBELS_IN_A_NEPER = 10 / math.log(10)  # of power; numpy takes natural logarithms several times faster
_MAINS_COLUMN = np.array(MAINS_HZ)[:, None]
_FLOOR_HZ = 40.0  # wider than a tone, narrower than a resonance
_FLOOR_BINS = (16, 128)


@dataclass(frozen=True)
class Spectrum:
    """A look's complex spectrum, and its `prominence`: each bin's power over the mean of the noise around it."""

    bins: np.ndarray
    power: np.ndarray
    prominence: np.ndarray
    samples: int
    seconds: float  # also the number of bins to a hertz


def take_spectrum(signal: np.ndarray, *, rate: float) -> Spectrum:
    """The spectrum of a float32 `signal` (samples,) that has no mean."""
    length = fast_length_within(len(signal))
    bins, power = spectrum_of(signal, taper(length, TAPERED))
    seconds = length / rate
    return Spectrum(bins, power, over_noise(power, seconds=seconds), length, seconds)


def over_noise(power: np.ndarray, *, seconds: float) -> np.ndarray:
    """Each bin of `power` (..., bins) over the noise around it."""
    fewest, most = _FLOOR_BINS
    return over_floor(power, width=min(max(round(_FLOOR_HZ * seconds), fewest), most, power.shape[-1]))


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, several times faster than numpy's."""
    ordered, count = values.copy(), values.shape[-1]
    ordered.sort()
    return (ordered[..., count // 2] + ordered[..., (count - 1) // 2]) / 2


def decibels(power: np.ndarray) -> np.ndarray:
    return np.log(power + TINY) * _DECIBELS_IN_A_NEPER


def heights_at(db: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The values of `db` (bins,) nearest to `places` of any shape. Beyond either end stands the end's value."""
    return db.take((places + 0.5).astype(np.intp), mode="clip")


def near_mains(hz: np.ndarray, *, slack_hz: float) -> np.ndarray:
    """Which of the frequencies `hz` (count,) are harmonics of 50 or 60 Hz."""
    nearest = np.maximum(np.rint(hz / _MAINS_COLUMN), 1) * _MAINS_COLUMN
    return (np.abs(hz - nearest) <= slack_hz + MAINS_DRIFT * hz).any(axis=0)


@kept_by_length
def taper(length: int, share: float) -> np.ndarray:
    """A Tukey window that fades over `share` of its length at each end; at 0.5 it is a Hann window."""
    position = (np.arange(length, dtype=np.float32) + 0.5) / length
    fade = np.minimum(np.minimum(position, 1 - position) / share, 1)
    return np.sin(np.pi / 2 * fade) ** 2

"""Spectra measured against their own noise floor, which makes every later step independent of gain."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

HANN_POWER = 3 / 8  # what a Hann window leaves of a signal's
MAINS_HZ = (50.0, 60.0)
MAINS_DRIFT = 0.002  # of its frequency
TAPERED = 0.05  # of a look, at each end
TINY = 1e-20  # keeps silence out of logarithms and divisors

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
    length = fft.prev_fast_len(len(signal), real=True)
    bins = fft.rfft(signal[:length] * taper(length, TAPERED))
    power = np.square(np.abs(bins))
    seconds = length / rate
    return Spectrum(bins, power, over_noise(power, seconds=seconds), length, seconds)


def hann_windowed(bins: np.ndarray) -> np.ndarray:
    """The spectrum as a Hann window would have made it, whose lines have no wide skirts. It is two bins shorter."""
    return bins[1:-1] / 2 - (bins[:-2] + bins[2:]) / 4


def over_noise(power: np.ndarray, *, seconds: float) -> np.ndarray:
    """Each bin of `power` (..., bins) over the noise around it."""
    fewest, most = _FLOOR_BINS
    width = min(max(round(_FLOOR_HZ * seconds), fewest), most, power.shape[-1])
    return power / noise_floor(power, width=width)


def noise_floor(power: np.ndarray, *, width: int) -> np.ndarray:
    """The mean noise power under `power` (..., bins), from the median of each `width` bins, so that lines drop out."""
    *rows, count = power.shape
    blocks = count // width
    medians = median(power[..., : blocks * width].reshape(*rows, blocks, width))
    means = medians / np.float32(np.log(2)) + TINY  # noise power is exponentially distributed
    knots = np.concatenate([means[..., :1], means, means[..., -1:], means[..., -1:]], axis=-1)
    ramps = knots[..., :-1, None] + np.diff(knots)[..., None] * (np.arange(width, dtype=np.float32) / width)
    return ramps.reshape(*rows, -1)[..., width // 2 : width // 2 + count]


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, several times faster than numpy's."""
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., count // 2] + ordered[..., (count - 1) // 2]) / 2


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + TINY)


def heights_at(db: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The values of `db` (bins,) nearest to `places` of any shape. Beyond either end stands the end's value."""
    return db.take((places + 0.5).astype(np.intp), mode="clip")


def find_peaks(db: np.ndarray, *, above: float) -> tuple[np.ndarray, np.ndarray]:
    """The places of the peaks of `db` (bins,), to a fraction of a bin by a parabola through each, and their heights."""
    inner = db[1:-1]
    at = 1 + np.flatnonzero((inner > above) & (inner > db[:-2]) & (inner >= db[2:]))
    rise, fall = db[at] - db[at - 1], db[at] - db[at + 1]
    return at + (rise - fall) / (2 * (rise + fall)), db[at]


def near_mains(hz: np.ndarray, *, slack_hz: float) -> np.ndarray:
    """Which of the frequencies `hz` (count,) are harmonics of 50 or 60 Hz."""
    mains = np.array(MAINS_HZ)[:, None]
    nearest = np.maximum(np.rint(hz / mains), 1) * mains
    return (np.abs(hz - nearest) <= slack_hz + MAINS_DRIFT * hz).any(axis=0)


@lru_cache(maxsize=16)
def taper(length: int, share: float) -> np.ndarray:
    """A Tukey window that fades over `share` of its length at each end; at 0.5 it is a Hann window."""
    position = (np.arange(length, dtype=np.float32) + 0.5) / length
    fade = np.minimum(np.minimum(position, 1 - position) / share, 1)
    return np.sin(np.pi / 2 * fade) ** 2

"""How loud a look is: overall, as ISO 20816-3 measures it, and band by band for the baseline."""

from typing import NamedTuple, get_args

import numpy as np
from scipy import fft

from agent.diagnosis.look import Look
from agent.diagnosis.signals.spectrum import HANN_POWER, TINY, decibels, median, taper
from agent.diagnosis.signals.velocity import Velocity, velocity_band
from agent.diagnosis.verdict import IsoClass, Levels, Zone

BANDS = 16  # of equal width, up to Nyquist

_FEWEST_CYCLES = 2.4  # of the slowest tone that counts, for the window to leave its level true
_ZONE_LIMITS: dict[IsoClass, tuple[float, float, float]] = {  # mm/s between zones A, B, C and D
    "large-rigid": (2.3, 4.5, 7.1),
    "large-flexible": (3.5, 7.1, 11.0),
    "medium-rigid": (1.4, 2.8, 4.5),
    "medium-flexible": (2.3, 4.5, 7.1),
}
_SEGMENTS = (2048, 1024, 512, 256)
_BLOCK = 16  # bins
_PIECES = 8


class BandLevels(NamedTuple):
    """In decibels of the signal's unit, each as in the usual piece of the look, which leaves out knocks."""

    noise_db: np.ndarray  # (BANDS,): the power of a bin between the tones, which follow speed and load
    low_db: float  # all of the lowest band, which holds the shaft's tones
    level_db: float  # all there is
    swing_db: float  # from the quietest piece to the loudest
    broadband: float  # the share of the level that is noise, and not tones


def overall_levels(
    look: Look, shape: np.ndarray, velocity: Velocity, *, rms: float, rpm: float | None, iso: IsoClass | None
) -> Levels:
    """The levels of a look whose samples are `rms` times `shape`, plus any offset."""
    squares = np.square(shape)
    crest, kurtosis = float(squares.max()) ** 0.5, float(squares @ squares) / len(shape)
    if look.unit == "raw":
        return Levels("raw", rms, rms * crest, crest, kurtosis)
    zone = iso_zone(velocity.rms, iso)
    slowest_hz = max(velocity_band(rpm)[0], (rpm or 0) / 60)
    if slowest_hz * velocity.seconds < _FEWEST_CYCLES and zone != "D":  # the true velocity may be any higher
        return Levels("g", rms, rms * crest, crest, kurtosis, rms, rms * crest)
    return Levels("g", rms, rms * crest, crest, kurtosis, rms, rms * crest, velocity.rms, zone)


def iso_zone(velocity_mm_s: float, iso: IsoClass | None) -> Zone | None:
    return get_args(Zone)[sum(velocity_mm_s > limit for limit in _ZONE_LIMITS[iso])] if iso else None


def highest_tolerable_mm_s(iso: IsoClass | None) -> float:
    """The top of zone B. A machine of no given class gets that of the most lenient."""
    return _ZONE_LIMITS[iso][1] if iso else max(limits[1] for limits in _ZONE_LIMITS.values())


def segment_length(samples: int) -> int:
    """The resolution that `band_levels` uses for so many samples; levels at two resolutions do not compare."""
    return next((length for length in _SEGMENTS if length <= samples), _SEGMENTS[-1])


def band_levels(shape: np.ndarray, *, rms: float) -> BandLevels:
    """Of a look whose samples are `rms` times `shape`, by Welch's method."""
    length = segment_length(len(shape))
    count = 2 * len(shape) // length - 1
    pieces = min(count, _PIECES)
    segments = np.lib.stride_tricks.sliding_window_view(shape, length)[:: length // 2][: count - count % pieces]
    power = np.square(np.abs(fft.rfft(segments * taper(length, 0.5))[:, 1:]))
    scale = 2 / (HANN_POWER * length**2) * pieces / len(segments)  # the bins of a piece then add up to its mean square
    power = power.reshape(pieces, -1, length // 2).sum(axis=1) * np.float32(scale)

    noise = median(power.reshape(pieces, BANDS, -1, min(_BLOCK, length // 2 // BANDS))).mean(axis=2)
    totals = power.reshape(pieces, BANDS, -1).sum(axis=2)
    wholes = totals.sum(axis=1)
    gain_db = 20 * float(np.log10(rms))
    low_db, level_db = (gain_db + decibels(median(np.stack([totals[:, 0], wholes])))).tolist()
    noise = median(noise.T)
    broadband = float(noise.sum() * (length // 2 // BANDS) / (median(wholes) + TINY))
    return BandLevels(gain_db + decibels(noise), low_db, level_db, float(np.ptp(decibels(wholes))), min(broadband, 1))

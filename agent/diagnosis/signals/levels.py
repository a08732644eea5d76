"""How loud a look is: overall, as ISO 20816-3 measures it, and band by band for the baseline."""

import math
from typing import NamedTuple, get_args

import numpy as np

from agent.diagnosis.kernels.medians import medians
from agent.diagnosis.kernels.samples import Shape
from agent.diagnosis.kernels.spectra import summed_spectra
from agent.diagnosis.kernels.vectors import TINY
from agent.diagnosis.look import Look
from agent.diagnosis.signals.spectrum import HANN_POWER, decibels, median, taper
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


def overall_levels(look: Look, shape: Shape, velocity: Velocity, *, rpm: float | None, iso: IsoClass | None) -> Levels:
    _, rms, crest, kurtosis = shape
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
    segments = count // pieces
    power = summed_spectra(shape, taper(length, 0.5), groups=pieces, segments=segments)
    block, width = min(_BLOCK, length // 2 // BANDS), length // 2 // BANDS

    table = np.empty((BANDS + 2, pieces))  # each band's noise, all of the lowest, and all there is
    blocks = medians(power, runs=length // 2 // block, length=block, start=1)
    table[:BANDS] = blocks.reshape(pieces, BANDS, -1).sum(axis=2).T * (block / width)
    table[BANDS:] = power[:, 1 : 1 + width].sum(axis=1), power[:, 1:].sum(axis=1)
    table *= 2 / (HANN_POWER * length**2 * segments)  # the bins of a piece then add up to its mean square
    usual = median(table)
    usual_db = decibels(usual) + 20 * math.log10(rms)
    *noise, _, whole = usual.tolist()
    wholes = table[-1].tolist()
    return BandLevels(
        usual_db[:BANDS].astype(np.float32),
        low_db=usual_db.item(BANDS),
        level_db=usual_db.item(BANDS + 1),
        swing_db=10 * math.log10((max(wholes) + TINY) / (min(wholes) + TINY)),
        broadband=min(sum(noise) * width / (whole + TINY), 1),
    )

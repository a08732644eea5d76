"""How loud a look is: overall, as ISO 20816-3 measures it, and band by band for the baseline."""

from typing import Literal

import numpy as np
from scipy import fft

from agent.diagnosis.look import Look
from agent.diagnosis.signals.spectrum import Spectrum, decibels, middle, taper
from agent.diagnosis.verdict import IsoClass, Levels

BANDS = 16  # of equal width, up to Nyquist

_MM_PER_S2 = 9806.65  # in one g
_VELOCITY_HZ, _SLOW_VELOCITY_HZ, _SLOW_RPM = (10.0, 1000.0), (2.0, 1000.0), 600.0
_ZONE_LIMITS: dict[IsoClass, tuple[float, float, float]] = {  # mm/s between zones A, B, C and D
    "large-rigid": (2.3, 4.5, 7.1),
    "large-flexible": (3.5, 7.1, 11.0),
    "medium-rigid": (1.4, 2.8, 4.5),
    "medium-flexible": (2.3, 4.5, 7.1),
}
_ZONES: tuple[Literal["A", "B", "C", "D"], ...] = ("A", "B", "C", "D")
_SEGMENTS = (2048, 1024, 512, 256)
_BLOCK = 16  # bins
_PIECES = 8
_HANN_POWER = 3 / 8


def overall_levels(
    look: Look, shape: np.ndarray, spectrum: Spectrum, *, rms: float, rpm: float | None, iso: IsoClass | None
) -> Levels:
    """The levels of a look whose samples are `rms` times `shape`, plus any offset; `spectrum` is the shape's."""
    squares = np.square(shape)
    crest, kurtosis = float(squares.max()) ** 0.5, float(squares @ squares) / len(shape)
    if look.unit == "raw":
        return Levels("raw", rms, rms * crest, crest, kurtosis)
    band = _SLOW_VELOCITY_HZ if rpm and rpm < _SLOW_RPM else _VELOCITY_HZ
    velocity = rms * _MM_PER_S2 * _integrated_rms(spectrum, band=band)
    zone = _ZONES[sum(velocity > limit for limit in _ZONE_LIMITS[iso])] if iso else None
    return Levels("g", rms, rms * crest, crest, kurtosis, rms, rms * crest, velocity, zone)


def segment_length(samples: int) -> int:
    """The resolution that `band_levels` uses for so many samples; levels at two resolutions do not compare."""
    return next((length for length in _SEGMENTS if length <= samples), _SEGMENTS[-1])


def band_levels(signal: np.ndarray) -> tuple[np.ndarray, float, float]:
    """In decibels: the noise in each of `BANDS` bands; all in the lowest band, tones included; and all there is.

    A median over frequency leaves out tones, which follow speed and load. A median over time leaves out knocks.
    """
    length = segment_length(len(signal))
    count = 2 * len(signal) // length - 1
    pieces = min(count, _PIECES)
    segments = np.lib.stride_tricks.sliding_window_view(signal, length)[:: length // 2][: count - count % pieces]
    power = np.square(np.abs(fft.rfft(segments * taper(length, 0.5))[:, 1:]))
    scale = 2 / (_HANN_POWER * length**2) * pieces / len(segments)  # the bins of a piece then add up to its mean square
    power = power.reshape(pieces, -1, length // 2).sum(axis=1) * np.float32(scale)
    noise = middle(power.reshape(pieces, BANDS, -1, min(_BLOCK, length // 2 // BANDS))).mean(axis=2)
    totals = power.reshape(pieces, BANDS, -1).sum(axis=2)
    low, whole = decibels(middle(np.stack([totals[:, 0], totals.sum(axis=1)]))).tolist()
    return decibels(middle(noise.T)), low, whole


def _integrated_rms(spectrum: Spectrum, *, band: tuple[float, float]) -> float:
    """The RMS of the signal's integral over time, within `band`."""
    # The first bin holds only what the window makes of an offset or a drift.
    first = max(int(np.ceil(band[0] * spectrum.seconds)), 2)
    bins = spectrum.bins[first - 1 : int(band[1] * spectrum.seconds) + 2]
    hann = bins[1:-1] / 2 - (bins[:-2] + bins[2:]) / 4  # which keeps a slow sway from leaking into the band
    integral = np.abs(hann) * spectrum.seconds / (2 * np.pi * np.arange(first, first + len(hann)))
    return float(np.sqrt(2 * (integral @ integral) / _HANN_POWER)) / spectrum.samples

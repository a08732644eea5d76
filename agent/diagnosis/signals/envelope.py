"""The envelope spectrum: how often the signal rings, whichever resonance it rings at.

This is the squared envelope spectrum of a prewhitened signal, as in Randall and Antoni (2011), "Rolling element
bearing diagnostics: a tutorial". Where they choose one band, all are tried and each line is taken from its best.
"""

import math
from dataclasses import dataclass
from itertools import groupby
from statistics import median

import numpy as np

from agent.diagnosis.kernels.envelopes import Pieces, Statistics, band_powers, compress, highest_lines, shrink
from agent.diagnosis.kernels.fourier import fast_length_from
from agent.diagnosis.kernels.medians import over_floor
from agent.diagnosis.kernels.spectra import centred_spectra
from agent.diagnosis.kernels.tables import kept_by_length
from agent.diagnosis.kernels.vectors import TINY
from agent.diagnosis.signals.spectrum import TAPERED, Spectrum, decibels, taper

# As shares of Nyquist. The first is the widest.
_WIDE_BANDS = ((0.125, 0.95), (0.75, 1), (0.5, 0.75), (0.375, 0.625), (0.25, 0.5), (0.1875, 0.375), (0.125, 0.25))
_NARROW_BANDS = ((1 / 16, 1 / 8), (1 / 32, 1 / 16))  # of use only where the sample rate is high for the speed
_LOUDEST_TONE = 12.0  # times the noise: a few gear or drive tones then count for little
_KNEE = 8.0  # times the usual power, past which the envelope is compressed so that one knock cannot drown the rest
_SPIKE = 0.85  # of the compressed envelope; noise passes it once in 1,600 samples
_OVERSAMPLING = 2.5
_PIECES = 8  # of a look. Their median is deaf to a rare knock
_SHORTEST_PIECE = 512  # samples of the envelope
_FLOOR_BINS = 48
_FEWEST_TONES = 5


@dataclass(frozen=True)
class Envelope:
    """`db` (bins,) is each line's height over the noise, at which it has about 7 dB; a bin is 1 / `seconds` Hz wide."""

    db: np.ndarray
    seconds: float


@dataclass(frozen=True)
class Demodulated:
    envelope: Envelope
    widest: np.ndarray  # the envelope's power spectrum (bins,) in the widest band, not flattened
    impulsiveness_db: float  # mean power over median in the spikiest band, in the usual piece; 0 for noise
    spikiest_db: float  # the same in the spikiest piece
    kurtosis: float  # of the widest band in the usual piece, which shows sparse impacts; 3 for noise


def demodulate(spectrum: Spectrum, *, bins: int) -> Demodulated:
    """The first `bins` of the envelope spectrum, and how much of the signal is impacts."""
    count = len(spectrum.bins)
    bands = [_band(count, shares) for shares in _WIDE_BANDS]
    bands += [band for shares in _NARROW_BANDS if len(band := _band(count, shares)) >= bins / 2]
    length = fast_length_from(round(_OVERSAMPLING * bins))
    pieces = min(max(count // _SHORTEST_PIECE, 1), _PIECES)

    envelopes = np.empty((len(bands) + 1, length), np.float32)  # each shrunk to that length
    unshrunk: list[np.ndarray] = []
    ratios, spikes, kurtosis = [], [], None
    for step, alike in groupby(bands, key=lambda band: -(-len(band) // length)):
        rows = _band_power(spectrum, list(alike), loudest=_LOUDEST_TONE, length=step * length)
        found = compress(rows, _pieces(step * length, number=pieces), knee=_KNEE, spike=_SPIKE)
        shrink(rows, envelopes[len(unshrunk) :][: len(rows)])
        ratios.append(found.means / found.medians)
        kurtosis = kurtosis or _kurtosis(found)
        unshrunk += list(rows)
        spikes += found.spikes.tolist()
    spikiness = np.concatenate(ratios)[: len(_WIDE_BANDS)].tolist()

    # Rare impacts, as on a slow shaft, add little to a band's power, and show only once the noise is cut away.
    spikiest = spikes.index(max(spikes))
    shrink(unshrunk[spikiest][None], envelopes[-1:], floor=_SPIKE)
    bands.append(bands[spikiest])

    spectra = centred_spectra(envelopes, taper(length, 0.25), bins=bins)
    heights = over_floor(spectra, width=min(_FLOOR_BINS, bins))
    best = highest_lines(heights, [round(0.8 * len(band)) for band in bands])  # a band beats no faster than it is wide
    return Demodulated(
        Envelope(decibels(1 + np.maximum(best, _regular_impacts(spectrum, bins=bins))), spectrum.seconds),
        widest=spectra[0],
        impulsiveness_db=_over_noise_db(max(map(median, spikiness))),
        spikiest_db=_over_noise_db(max(map(max, spikiness))),
        kurtosis=kurtosis or 3.0,
    )


def _regular_impacts(spectrum: Spectrum, *, bins: int) -> np.ndarray:
    """The lines (bins,) of impacts so regular that they are all tones, which `demodulate` clips away.

    They are taken from the band that is richest in tones. Sound machines have tones too, so a line is measured against
    the floor that it would have if all the band's power were noise: only a deep modulation stands out.
    """
    count = len(spectrum.bins)
    width, lowest = min(max(bins, count // 8), count // 2), count // 16  # the shaft's own tones lie lower
    tones = lowest + (spectrum.prominence[lowest:] > 1.5 * _LOUDEST_TONE).nonzero()[0]
    if len(tones) < _FEWEST_TONES:
        return np.zeros(bins, np.float32)
    credit = np.concatenate([[0], np.cumsum(np.log(spectrum.prominence[tones] / _LOUDEST_TONE))])
    ends = np.searchsorted(tones, tones + width)
    start = int((credit[ends] - credit[:-1]).argmax())
    first = max((tones[start] + tones[ends[start] - 1] - width) // 2, lowest)

    band, length = range(first, min(first + width, count)), fast_length_from(max(width, bins) + bins)
    power = _band_power(spectrum, [band], loudest=1000.0, length=length)
    noise = np.square(power.sum()) * _taper_power(length) / width
    return highest_lines(centred_spectra(power, taper(length, 0.25), bins=bins) / noise, [bins])


@kept_by_length
def _taper_power(length: int) -> np.float32:
    return np.square(taper(length, 0.25)).mean()


def _band(count: int, shares: tuple[float, float]) -> range:
    return range(round(shares[0] * count), round(shares[1] * count))


def _band_power(spectrum: Spectrum, bands: list[range], *, loudest: float, length: int) -> np.ndarray:
    """The squared envelopes (bands, `length`), with the noise made level and tones clipped to `loudest` times that."""
    return band_powers(spectrum.bins, spectrum.power, spectrum.prominence, bands, loudest=loudest, length=length)


def _pieces(samples: int, *, number: int) -> Pieces:
    """Of an envelope, its tapered ends aside."""
    edge = round(TAPERED * samples)
    length = (samples - 2 * edge) // number
    return Pieces(number, edge, length, step=1 + length // _SHORTEST_PIECE)


def _kurtosis(found: Statistics) -> float:
    """Of the first band, in its usual piece."""
    pieces = zip(found.means[0].tolist(), found.mean_squares[0].tolist(), strict=True)
    return 1.5 * median([mean_square / (mean**2 + TINY**2) for mean, mean_square in pieces])


def _over_noise_db(mean_over_median: float) -> float:
    """Noise power is exponentially distributed."""
    return 10 * math.log10(mean_over_median * math.log(2) + TINY)

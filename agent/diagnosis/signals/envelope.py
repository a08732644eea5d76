"""The envelope spectrum: how often the signal rings, whichever resonance it rings at.

This is the squared envelope spectrum of a prewhitened signal, as in Randall and Antoni (2011), "Rolling element
bearing diagnostics: a tutorial". Where they choose one band, all are tried and each line is taken from its best.
"""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy import fft

from agent.diagnosis.signals.spectrum import TAPERED, TINY, Spectrum, decibels, median, noise_floor, taper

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
    flat = _flatten(spectrum, loudest=_LOUDEST_TONE)
    bands = [_band(flat, shares) for shares in _WIDE_BANDS]
    bands += [band for shares in _NARROW_BANDS if len(band := _band(flat, shares)) >= bins / 2]
    length = fft.next_fast_len(round(_OVERSAMPLING * bins), real=True)
    pieces = min(max(len(flat) // _SHORTEST_PIECE, 1), _PIECES)

    ratios, envelopes, kurtosis = [], [], None
    for step, alike in groupby(bands, key=lambda band: -(-len(band) // length)):
        power = _band_power(list(alike), length=step * length)
        split = _split(power, pieces=pieces)
        medians = _medians(split)
        ratios.append(_mean_over_median(split, medians))
        kurtosis = kurtosis or _kurtosis(split[0])
        power *= 1 / (_KNEE * median(medians)[:, None])
        power += 1
        envelopes += list(np.log(power, out=power))
    spikiness = np.concatenate(ratios)[: len(_WIDE_BANDS)]
    widths = [len(band) for band in bands]

    # Rare impacts, as on a slow shaft, add little to a band's power, and show only once the noise is cut away.
    spikiest = int(np.argmax([np.count_nonzero(envelope > _SPIKE) / len(envelope) for envelope in envelopes]))
    envelopes.append(np.maximum(envelopes[spikiest] - _SPIKE, 0))
    widths.append(widths[spikiest])

    spectra = _power_spectra(np.stack([_shrink(envelope, length) for envelope in envelopes]), bins=bins)
    heights = _gather(spectra / noise_floor(spectra, width=min(_FLOOR_BINS, bins)))
    for row, width in zip(heights, widths, strict=True):
        row[round(0.8 * width) :] = 0  # a band cannot beat faster than it is wide
    best = np.maximum(heights.max(axis=0), _regular_impacts(spectrum, bins=bins))
    return Demodulated(
        Envelope(decibels(1 + best), spectrum.seconds),
        widest=spectra[0],
        impulsiveness_db=float(decibels(median(spikiness).max())),
        spikiest_db=float(decibels(spikiness.max())),
        kurtosis=kurtosis or 3.0,
    )


def _regular_impacts(spectrum: Spectrum, *, bins: int) -> np.ndarray:
    """The lines (bins,) of impacts so regular that they are all tones, which `demodulate` clips away.

    They are taken from the band that is richest in tones. Sound machines have tones too, so a line is measured against
    the floor that it would have if all the band's power were noise: only a deep modulation stands out.
    """
    count = len(spectrum.bins)
    width, lowest = min(max(bins, count // 8), count // 2), count // 16  # the shaft's own tones lie lower
    tones = lowest + np.flatnonzero(spectrum.prominence[lowest:] > 1.5 * _LOUDEST_TONE)
    if len(tones) < _FEWEST_TONES:
        return np.zeros(bins, np.float32)
    credit = np.concatenate([[0], np.cumsum(np.log(spectrum.prominence[tones] / _LOUDEST_TONE))])
    ends = np.searchsorted(tones, tones + width)
    start = int((credit[ends] - credit[:-1]).argmax())
    first = max((tones[start] + tones[ends[start] - 1] - width) // 2, lowest)

    band = _flatten(spectrum, loudest=1000.0, part=slice(first, first + width))
    power = _band_power([band], length=fft.next_fast_len(max(width, bins) + bins, real=True))
    noise = np.square(power.sum()) * np.square(taper(power.shape[1], 0.25)).mean() / width
    return _gather(_power_spectra(power, bins=bins) / noise)[0]


def _flatten(spectrum: Spectrum, *, loudest: float, part: slice = slice(None)) -> np.ndarray:
    """The spectrum with its noise made level, and its tones clipped to `loudest` times that."""
    wanted = np.minimum(spectrum.prominence[part], loudest)
    return spectrum.bins[part] * np.sqrt(wanted / (spectrum.power[part] + TINY))


def _band(bins: np.ndarray, shares: tuple[float, float]) -> np.ndarray:
    return bins[round(shares[0] * len(bins)) : round(shares[1] * len(bins))]


def _band_power(bands: list[np.ndarray], *, length: int) -> np.ndarray:
    """The squared envelopes (bands, `length`) of slices of a spectrum; one transform of many rows is the fastest."""
    shifted = np.zeros((len(bands), length), np.complex64)
    for row, band in zip(shifted, bands, strict=True):
        row[: len(band)] = band
    return np.square(np.abs(fft.ifft(shifted, overwrite_x=True)))


def _split(power: np.ndarray, *, pieces: int) -> np.ndarray:
    """Envelopes (bands, samples) as (bands, pieces, samples), their tapered ends aside."""
    bands, samples = power.shape
    edge = round(TAPERED * samples)
    size = (samples - 2 * edge) // pieces
    return power[:, edge : edge + pieces * size].reshape(bands, pieces, size)


def _medians(split: np.ndarray) -> np.ndarray:
    return median(split[..., :: 1 + split.shape[-1] // _SHORTEST_PIECE]) + TINY


def _mean_over_median(split: np.ndarray, medians: np.ndarray) -> np.ndarray:
    return split.sum(axis=2) / medians * (np.log(2) / split.shape[2])  # which makes it 1 for noise


def _kurtosis(pieces: np.ndarray) -> float:
    """Of a band in its usual piece, from its squared envelope (pieces, samples)."""
    squares, sums = np.vecdot(pieces, pieces).astype(np.float64), pieces.sum(axis=1, dtype=np.float64)
    return 1.5 * pieces.shape[1] * float(median(squares / (np.square(sums) + TINY**2)))


def _shrink(envelope: np.ndarray, length: int) -> np.ndarray:
    step = len(envelope) // length
    return envelope.reshape(length, step) @ np.ones(step, np.float32) if step > 1 else envelope


def _power_spectra(envelopes: np.ndarray, *, bins: int) -> np.ndarray:
    """The power spectra (bands, `bins`) of envelopes (bands, samples)."""
    window = taper(envelopes.shape[1], 0.25)
    mean = envelopes @ window / window.sum()
    return np.square(np.abs(fft.rfft((envelopes - mean[:, None]) * window)[:, :bins]))


def _gather(power: np.ndarray) -> np.ndarray:
    """Each bin with half of either neighbour, since slip blurs a line."""
    gathered = np.zeros_like(power)
    gathered[:, 1:-1] = power[:, 1:-1] + (power[:, :-2] + power[:, 2:]) / 2
    return gathered

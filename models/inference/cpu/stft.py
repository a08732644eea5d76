"""The STFT behind TFCF, with each cell's estimates of frequency and delay.

A frame is an eighth of the transform's length, so a direct transform that uses the frame's symmetries needs no padded
FFT. Samples at equal distances from the centre share a cosine and a sine. So do the bins k and N/2 - k, up to a sign
that alternates with the distance, which is why even and odd distances are summed apart.

Vectors run along time, and a strip is as many instants as a vector holds.
"""

import numpy as np

from models.card import TfcfSettings
from models.inference.jit.arrays import Array, constant, round_up, scratch
from models.inference.jit.trace import target
from models.inference.jit.values import Sums, Value, Variable, across, loop, maximum, repeat, where

REAL, IMAGINARY, BIN_SHIFT, INSTANT_SHIFT = range(4)  # what is kept of each cell
_PARTS = 4  # real and imaginary, of the plain transform and of the one whose window has a ramp


def stft(signal: Array, settings: TfcfSettings) -> tuple[Array, Value]:
    """The cells (strips, bins, 4, lanes) of a signal between margins of a frame, and the largest squared magnitude."""
    frame, width = settings.frame, settings.width
    length = signal.sizes[0] - 2 * frame
    bins, half = length // 2, frame // 2
    lanes = target().lanes
    tile = target().registers // 10  # bins whose sums stay in registers together
    distances = np.arange(round_up(half + 1, 2))
    gaussian = np.exp(-np.pi * (distances / width) ** 2) * (distances <= half)
    gaussian[0] /= 2  # the centre is its own partner
    weights = constant(np.stack([gaussian, gaussian * distances], axis=1))
    angles = 2 * np.pi * np.outer(distances, range(round_up(bins // 2 + 1, tile))) / length
    waves = np.stack([np.cos(angles), -np.sin(angles)], axis=2).reshape(len(distances), -1, 2 * tile)
    tiles = constant(waves.swapaxes(0, 1))
    folded, cells = scratch(len(distances), _PARTS, lanes), scratch(length // lanes, bins + 1, 4, lanes)
    loudest, to_bins = Variable(repeat(0.0)), length / width**2

    for strip in loop(length // lanes):
        _fold(signal.part(frame + strip * lanes), weights, folded)
        for group in loop(tiles.shape[0]):
            evens, odds = (_products(folded, tiles.part(group), parity) for parity in (0, 1))
            for offset, (even, odd) in enumerate(zip(evens, odds, strict=True)):
                k, pairs = group * tile + offset, list(zip(even.values, odd.values, strict=True))
                mirrored = [b - a if part % 2 else a - b for part, (a, b) in enumerate(pairs)]
                upper = _keep(cells.part(strip, bins - k), mirrored, to_bins)
                lower = _keep(cells.part(strip, k), [a + b for a, b in pairs], to_bins)
                louder = where(k > 0, maximum(lower, upper), lower)  # bin N/2 is not part of the image
                loudest.value = maximum(louder, loudest.value)
    return cells, across(maximum, loudest.value)


def _fold(centre: Array, weights: Array, folded: Array) -> None:
    """At each distance, what the cosine or the sine multiplies in each of the four parts."""
    for distance in loop(weights.shape[0]):
        after, before = centre.vector(distance), centre.vector(0 - distance)
        total, difference, plain, ramp = after + before, after - before, weights[distance, 0], weights[distance, 1]
        for part, value in enumerate((total * plain, difference * plain, difference * ramp, total * ramp)):
            folded[distance, part] = value


def _products(folded: Array, waves: Array, parity: int) -> list[Sums]:
    """The four parts of each bin of a tile, over every other distance."""
    bins = [Sums(_PARTS) for _ in range(waves.sizes[1] // 2)]
    for distance in loop(folded.shape[0], 2):
        parts = [folded.vector(distance + parity, part) for part in range(_PARTS)]
        for k, sums in enumerate(bins):
            sums.add(parts[part] * waves[distance + parity, 2 * k + part % 2] for part in range(_PARTS))
    return bins


def _keep(cell: Array, parts: list[Value], to_bins: float) -> Value:
    """Store a cell and return its squared magnitude. The ratio of the two transforms holds both shifts."""
    real, imaginary, ramped_real, ramped_imaginary = parts
    power = real * real + imaginary * imaginary
    inverse = 1 / maximum(power, 1e-30)
    cell[REAL], cell[IMAGINARY] = real, imaginary
    cell[BIN_SHIFT] = (ramped_imaginary * real - ramped_real * imaginary) * inverse * to_bins
    cell[INSTANT_SHIFT] = (ramped_real * real + ramped_imaginary * imaginary) * inverse
    return power

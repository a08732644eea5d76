"""TFCF in one kernel: the squeezing of an STFT, and its images. `models.networks.tfcf` is the definition."""

import math
from functools import cache

import numpy as np

from models.card import TFCF, TfcfSettings
from models.inference.cpu.layers import normalise
from models.inference.cpu.stft import BIN_SHIFT, IMAGINARY, INSTANT_SHIFT, REAL, stft
from models.inference.jit.arrays import Array, constant, scratch
from models.inference.jit.compiler import Kernel
from models.inference.jit.host import Processor
from models.inference.jit.trace import target
from models.inference.jit.values import (
    INT,
    Value,
    Variable,
    across,
    interleave,
    lane_numbers,
    loop,
    maximum,
    minimum,
    nearest_integer,
    repeat,
    shuffle,
    sqrt,
    to_float,
    where,
)

WINDOW_MULTIPLE = 32
_CHAINS = 16  # cells summed side by side; neighbours share their target, and would wait for each other


def fast_tfcf(windows: np.ndarray, settings: TfcfSettings = TFCF) -> np.ndarray:
    """Raw windows (n, N) to the MSST and TMSST images (n, 2, N/2, N) of each normalised window."""
    return tfcf_kernel(windows.shape[-1], settings)(windows)[0]


@cache
def tfcf_kernel(length: int, settings: TfcfSettings, processor: Processor | None = None) -> Kernel:
    """Compile a kernel from windows to images."""
    if length % WINDOW_MULTIPLE:
        raise ValueError(f"the window's length must be a multiple of {WINDOW_MULTIPLE}, not {length}")
    return Kernel(
        lambda window, images: tfcf(window, [images.part(0), images.part(1)], settings),
        inputs=[(length,)],
        outputs=[(2, length // 2, length)],
        processor=processor,
    )


def tfcf(window: Array, images: list[Array], settings: TfcfSettings) -> None:
    """Trace the transform of one raw window into `images`."""
    cells, loudest = stft(normalise(window, margin=settings.frame), settings)
    silent = settings.silence**2 * loudest
    for pixels, squeeze in zip(images, (_msst, _tmsst), strict=True):
        image = _Image(pixels)
        squeeze(cells, silent, image, settings.iterations)
        image.scale()


class _Image:
    """Collects the magnitudes of a squeezed transform, with their range."""

    def __init__(self, pixels: Array) -> None:
        self.pixels, self._low, self._high = pixels, Variable(repeat(math.inf)), Variable(repeat(0.0))

    def take(self, sums: Array, cell: Value, row: Value, column: Value) -> None:
        """Turn a vector's worth of complex `sums` into pixels, and leave zeros for the next sums."""
        lanes = target().lanes
        pairs = sums.vector(cell, lanes=2 * lanes)
        sums[cell] = repeat(0.0, 2 * lanes)
        real, imaginary = (shuffle(range(part, 2 * lanes, 2), pairs) for part in (0, 1))
        self.pixels[row, column] = magnitude = sqrt(real * real + imaginary * imaginary)
        self._low.value, self._high.value = minimum(magnitude, self._low.value), maximum(magnitude, self._high.value)

    def scale(self) -> None:
        low, size = across(minimum, self._low.value), math.prod(self.pixels.sizes)
        gain, flat = 1 / maximum(across(maximum, self._high.value) - low, 1e-30), self.pixels.reshape(size)
        for i in loop(size, target().lanes):
            flat[i] = minimum((flat.vector(i) - low) * gain, 1)


def _msst(cells: Array, silent: Value, image: _Image, iterations: int) -> None:
    (bins, length), lanes = image.pixels.sizes, target().lanes
    targets, values, sums = scratch(bins * lanes, element=INT), scratch(bins * lanes, 2), scratch(bins * lanes, 2)
    for strip in loop(length // lanes):
        for k in loop(bins):
            cell = cells.part(strip, k)
            targets[k * lanes] = _pointed_at(cell, BIN_SHIFT, to_float(k), silent, bins) * lanes + lane_numbers()
            values[k * lanes] = interleave(cell.vector(REAL), cell.vector(IMAGINARY))
        _squeeze(values, targets, sums, iterations, step=_CHAINS, spacing=1)
        for k in loop(bins):
            image.take(sums, k * lanes, k, strip * lanes)


def _tmsst(cells: Array, silent: Value, image: _Image, iterations: int) -> None:
    (bins, length), lanes = image.pixels.sizes, target().lanes
    targets, values, sums = scratch(length, element=INT), scratch(length, 2), scratch(length, 2)

    def turns(instants: range) -> Array:
        angles = -2 * np.pi * np.outer(range(bins), instants) / length
        return constant(np.stack([np.cos(angles), np.sin(angles)], axis=1))

    # Phases are referred to time zero in two turns, to the strip's start and on from there, to keep the tables small.
    within, between = turns(range(lanes)), turns(range(0, length, lanes))
    for k in loop(bins):
        for strip in loop(length // lanes):
            cell, start = cells.part(strip, k), strip * lanes
            targets[start] = _pointed_at(cell, INSTANT_SHIFT, to_float(lane_numbers() + start), silent, length)
            real, imaginary = cell.vector(REAL), cell.vector(IMAGINARY)
            for cos, sin in (within.vector(k, 0), within.vector(k, 1)), (between[k, 0, strip], between[k, 1, strip]):
                real, imaginary = real * cos - imaginary * sin, real * sin + imaginary * cos
            values[start] = interleave(real, imaginary)
        _squeeze(values, targets, sums, iterations, step=1, spacing=length // _CHAINS)
        for start in loop(length, lanes):
            image.take(sums, start, k, start)


def _pointed_at(cell: Array, shift: int, own: Value, silent: Value, count: int) -> Value:
    """The bin or instant that a cell points at. It is in range even for a window that holds no numbers."""
    real, imaginary = cell.vector(REAL), cell.vector(IMAGINARY)
    position = own + where(real * real + imaginary * imaginary > silent, cell.vector(shift), 0)
    return nearest_integer(minimum(maximum(position, 0), count - 1))


def _squeeze(values: Array, targets: Array, sums: Array, iterations: int, *, step: int, spacing: int) -> None:
    """Add each complex value to the cell that `iterations` moves along `targets` lead to.

    Every `step` cells, a run of cells `spacing` apart is taken: those lie on different lines, or far apart on one.
    """
    (count,) = targets.sizes
    two_moves = scratch(count, element=INT)
    for start in loop(count, _CHAINS):
        for chain in range(_CHAINS):
            two_moves.part(start)[chain] = targets[targets.part(start)[chain]]
    first, *later = [two_moves] * (iterations // 2) + [targets] * (iterations % 2)
    for start in loop(count // _CHAINS * step, step):
        for cell in range(0, _CHAINS * spacing, spacing):
            end = first.part(start)[cell]
            for moves in later:
                end = moves[end]
            sums[end] = sums.vector(end, lanes=2) + values.part(start).vector(2 * cell, lanes=2)

"""`models.fingerprint` inside a kernel."""

import operator

import numpy as np

from models.card import FingerprintSettings
from models.fingerprint import analysis
from models.inference.cpu.fourier import fourier
from models.inference.cpu.layers import linear, sum_of
from models.inference.jit.arrays import Array, constant, round_up, scratch
from models.inference.jit.trace import target
from models.inference.jit.values import Value, Variable, across, log, loop, repeat, scalar, sqrt

_SUMS = 32  # at once, to hide the latency of an addition


def fingerprint(windows: Array, settings: FingerprintSettings) -> tuple[Array, Value]:
    """The fingerprint, and the power in its bands."""
    taper, bands, ripples = analysis(windows.sizes[1], settings)
    power = linear(_power_spectrum(windows, taper, bins=len(bands)), bands.T, np.zeros(len(ripples)))
    total = sum_of(power)
    for band in loop(len(ripples)):
        # The ripples ignore a common factor. This one keeps the logarithms small, and so exact.
        power[band] = log(power[band] * len(ripples) / total + settings.floor)
    pattern = linear(power, ripples.T, np.zeros(ripples.shape[1]))
    squares = Variable(scalar(1e-12))
    for i in loop(pattern.shape[0]):
        squares.value += pattern[i] * pattern[i]
    length = sqrt(squares.value)
    for i in loop(pattern.shape[0]):
        pattern[i] /= length
    return pattern, total


def _power_spectrum(windows: Array, taper: np.ndarray, *, bins: int) -> Array:
    """Of each window, centred and tapered, summed over the windows."""
    (count, length), lanes = windows.sizes, target().lanes
    tapers, tapered, power = constant(taper), scratch(length), scratch(round_up(bins, lanes))
    for at in loop(bins, lanes):
        power[at] = repeat(0.0)
    for row in loop(count):
        total = Variable(repeat(0.0, _SUMS))
        for at in loop(length, _SUMS):
            total.value += windows.vector(row, at, lanes=_SUMS)
        mean = across(operator.add, total.value) / length
        for at in loop(length, lanes):
            tapered[at] = (windows.vector(row, at) - mean) * tapers.vector(at)
        spectrum = fourier(tapered, margin=0)
        for at in loop(bins, lanes):
            real, imaginary = spectrum.vector(0, at), spectrum.vector(1, at)
            power[at] = power.vector(at) + real * real + imaginary * imaginary
    return power.reshape(bins)

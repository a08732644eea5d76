"""The spectra of real signals."""

import numpy as np

from agent.diagnosis.kernels.fourier import ROW, Complex, load_row, plan_for, roots, transform
from agent.diagnosis.kernels.tables import kept_by_length
from agent.diagnosis.kernels.vectors import (
    LANES,
    Total,
    backwards,
    load,
    routine,
    size,
    strips,
    strips_to_sum,
    when,
    workspace,
)
from models.inference.jit.arrays import Array
from models.inference.jit.routines import Integer, Integers, Matrix, Vector
from models.inference.jit.values import Value, Variable, interleave, loop, scalar


def spectrum_of(signal: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The complex bins and the power of the first samples of `signal`, through `window`."""
    bins, power = _transform(signal, window, hop=0, shape=(1, 1, len(window) // 2 + 1), centred=False)
    return bins.view(np.complex64), power[0]


def summed_spectra(signal: np.ndarray, window: np.ndarray, *, groups: int, segments: int) -> np.ndarray:
    """(groups, bins): the power of segments that overlap by half, added up in groups of so many `segments`."""
    half = len(window) // 2
    return _transform(signal, window, hop=half, shape=(groups, segments, half + 1), centred=False)[1]


def centred_spectra(rows: np.ndarray, window: np.ndarray, *, bins: int) -> np.ndarray:
    """(rows, `bins`): the power of each row, less the mean that it has through the `window`."""
    return _transform(rows.ravel(), window, hop=rows.shape[1], shape=(len(rows), 1, bins), centred=True)[1]


def hann_power(bins: np.ndarray) -> np.ndarray:
    """The power that a Hann window would have given, whose lines have no wide skirts. It is two bins shorter."""
    power = np.empty(max(len(bins) - 2, 0), np.float32)
    if len(power):
        _hann_power(bins.view(np.float32), power)
    return power


def _transform(
    signal: np.ndarray, window: np.ndarray, *, hop: int, shape: tuple[int, int, int], centred: bool
) -> tuple[np.ndarray, np.ndarray]:
    groups, segments, bins = shape
    if min(groups, segments) < 1 or hop * (groups * segments - 1) + len(window) > len(signal):
        raise ValueError("the segments lie outside the signal")
    if not LANES <= bins <= len(window) // 2 + 1:
        raise ValueError("the window does not give so many bins")
    if len(window) % 2:  # samples are taken in pairs, and zeros between them change no bin
        signal, window, hop = _spread(signal), _spread(window), 2 * hop
    half = len(window) // 2
    plan = plan_for(half)
    latest, power = np.empty(2 * bins, np.float32), np.zeros((groups, bins), np.float32)
    work = workspace(plan.floats + 2 * (half + LANES))
    _real_transforms(signal, window, hop, segments, centred, *plan, _untangling(half), work, latest, power)
    return latest, power


def _spread(values: np.ndarray) -> np.ndarray:
    spread = np.zeros(2 * len(values), np.float32)
    spread[::2] = values
    return spread


@kept_by_length
def _untangling(half: int) -> np.ndarray:
    return roots(np.arange(half + 1) / (2 * half), axis=0)


@routine
def _real_transforms(
    signal: Vector,
    window: Vector,
    hop: Integer,
    segments: Integer,
    centred: Integer,
    waves: Matrix,
    turns: Matrix,
    radices: Integers,
    order: Integers,
    untangling: Matrix,
    work: Vector,
    bins: Vector,
    power: Matrix,
) -> None:
    """Even and odd samples are the two parts of a complex signal of half the length. `bins` are the last segment's."""
    rows, half = size(order), size(window) // 2
    width, result, flat = half // rows, work.reshape(rows, ROW), work.part(rows * ROW).reshape(size(window))
    real, imag = flat, flat.part(half + LANES).reshape(half)
    for segment in loop(size(power, 0) * segments):
        samples, mean = signal.part(segment * hop), Variable(scalar(0.0))
        with when(centred > 0):
            mean.value = _weighted_mean(samples, window)
        for at in strips(size(window)):
            flat[at] = (load(samples, at) - mean.value) * load(window, at)
        transform(flat, width, waves, turns, radices, work)
        for row in loop(rows):  # what a narrow row writes past its end, the next one writes over
            value = load_row(result, order[row])
            real[row * width], imag[row * width] = value.real, value.imag
        real[half], imag[half] = real[0], imag[0]

        for at, once in strips_to_sum(size(power)):
            opposite = half - at - (LANES - 1)
            a, b = load(real, at), load(imag, at)
            c, d = backwards(load(real, opposite)), backwards(load(imag, opposite))
            turn = Complex(load(untangling, 0, at), load(untangling, 1, at))
            value = (Complex(a + c, b - d) + Complex(b + d, c - a) * turn).scaled(0.5)
            bins[2 * at] = interleave(value.real, value.imag)
            power[segment // segments, at] = load(power, segment // segments, at) + once(value.power())


def _weighted_mean(samples: Array, weights: Array) -> Value:
    total, weight = Total(), Total()
    for at, once in strips_to_sum(size(weights)):
        total.value += once(load(weights, at)) * load(samples, at)
        weight.value += once(load(weights, at))
    return total.of_all_lanes() / weight.of_all_lanes()


@routine
def _hann_power(bins: Vector, power: Vector) -> None:
    for at in loop(size(power)):
        real, imag = (
            bins[2 * at + 2 + part] * 0.5 - (bins[2 * at + part] + bins[2 * at + 4 + part]) * 0.25 for part in (0, 1)
        )
        power[at] = real * real + imag * imag

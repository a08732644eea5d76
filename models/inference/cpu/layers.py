"""The steps that several kernels take. Each function here is traced into the kernel that calls it."""

import math
import operator
from collections.abc import Callable

import numpy as np

from models.file import Arrays
from models.inference.jit.arrays import Array, constant, round_up, scratch
from models.inference.jit.compiler import subroutine
from models.inference.jit.trace import target
from models.inference.jit.values import Sums, Value, Variable, across, loop, maximum, repeat, scalar, sqrt

_DENSE_VECTORS = 4  # outputs summed at once: enough to hide the latency of an addition


def normalise(window: Array, *, margin: int) -> Array:
    """The window with zero mean and unit variance, between two margins of zeros."""
    (length,), lanes = window.sizes, target().lanes
    padded, first = scratch(length + 2 * margin), window[0]

    def mean(term: Callable[[Value], Value]) -> Value:
        total = Variable(repeat(0.0))
        for i in loop(length, lanes):
            total.value += term(window.vector(i) - first)
        return across(operator.add, total.value) / length

    centre = mean(lambda x: x)
    deviation = maximum(sqrt(mean(lambda x: (x - centre) * (x - centre))), 1e-18)
    for i in loop(length, lanes):
        padded[margin + i] = (window.vector(i) - first - centre) / deviation
    return padded


def dense(x: Array, weights: Arrays, name: str, outputs: int, *, relu: bool) -> Array:
    """Apply the linear layer `name`. The result is followed by zeros up to a whole number of vectors."""
    weight = shaped(weights[f"{name}.weight"], outputs, math.prod(x.sizes))
    return linear(x, weight, shaped(weights[f"{name}.bias"], outputs), relu=relu)


def linear(x: Array, weight: np.ndarray, bias: np.ndarray, *, relu: bool = False) -> Array:
    """Likewise, for a weight (outputs, inputs)."""
    (outputs, inputs), panel = weight.shape, _DENSE_VECTORS * target().lanes
    width = round_up(outputs, panel)
    panels = pad_to(weight, width, inputs).reshape(-1, panel, inputs).swapaxes(1, 2)
    result = scratch(width)
    _dense(x.reshape(inputs), constant(panels), constant(pad_to(bias, width)), result, relu=relu)
    return result.reshape(outputs)


def sum_of_rows(rows: Array) -> Array:
    sums = scratch(rows.sizes[1])
    for column in loop(rows.shape[1]):
        total = Variable(scalar(0.0))
        for row in loop(rows.shape[0]):
            total.value += rows[row, column]
        sums[column] = total.value
    return sums


def sum_of(values: Array) -> Value:
    return sum_of_rows(values.reshape(values.shape[0], 1))[0]


def copy(source: Array, destination: Array, *, start: int = 0) -> None:
    """Write the flat `source` into `destination` from `start` on."""
    for i in loop(source.shape[0]):
        destination[start + i] = source[i]


def shaped(values: np.ndarray, *shape: int) -> np.ndarray:
    """Refuse weights of another shape than the card implies: a kernel would read past their end."""
    if values.shape != shape:
        raise ValueError(f"found shape {values.shape} where {shape} belongs")
    return values


def pad_to(values: np.ndarray, *shape: int) -> np.ndarray:
    """Append zeros along the leading axes until they have `shape`."""
    if values.shape[: len(shape)] == shape:
        return values
    padded = np.zeros(shape + values.shape[len(shape) :], values.dtype)
    padded[tuple(map(slice, values.shape))] = values
    return padded


@subroutine
def _dense(x: Array, panels: Array, bias: Array, result: Array, *, relu: bool) -> None:
    lanes = target().lanes
    starts = range(0, _DENSE_VECTORS * lanes, lanes)
    for panel in loop(panels.shape[0]):
        sums = Sums(len(starts))
        for i in loop(x.shape[0]):
            sums.add(x[i] * panels.vector(panel, i, start) for start in starts)
        for start, total in zip(starts, sums.values, strict=True):
            at = panel * starts.stop + start
            result[at] = maximum(total + bias.vector(at), 0) if relu else total + bias.vector(at)

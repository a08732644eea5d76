"""Batch norm with its ReLU, forwards and backwards, on maps (windows, channels, length).

A norm's `affine` is (2, channels): its gains and biases. Its `moments` are likewise the batch's means and variances.
"""

import operator
from collections.abc import Callable, Iterator

from models.inference.folding import BATCH_NORM_EPSILON
from models.inference.jit.arrays import Array
from models.inference.jit.compiler import subroutine
from models.inference.jit.values import Value, Variable, across, loop, maximum, repeat, scalar, sqrt, to_float, where

_RUN = 32  # positions at once, to hide the latency of a sum

Place = tuple[Value, Value, Value]  # a window, a channel and a position


@subroutine
def normalise(
    raw: Array, affine: Array, moments: Array, shortcut: Array, y: Array, *, residual: bool, relu: bool
) -> None:
    """Write `moments` and `y`. If `residual`, the shortcut is added before the ReLU."""
    for channel in loop(raw.shape[1]):
        moments[0, channel] = mean = _mean(raw, channel, lambda x: x)
        moments[1, channel] = _variance(raw, channel, mean)
        scale, bias = affine[0, channel] * _inverse_deviation(moments, channel), affine[1, channel]
        for place in _places(raw, channel):
            value = (_run(raw, place) - mean) * scale + bias
            if residual:
                value += _run(shortcut, place)
            y[place] = maximum(value, 0) if relu else value


@subroutine
def back_to_affine(to_y: Array, y: Array, raw: Array, moments: Array, to_affine: Array, *, relu: bool) -> None:
    """Take the gradient `to_y` through the ReLU, in place, and on to the gains and biases."""
    for channel in loop(raw.shape[1]):
        mean, to_gain, to_bias = moments[0, channel], Variable(repeat(0.0, _RUN)), Variable(repeat(0.0, _RUN))
        for place in _places(raw, channel):
            gradient = _run(to_y, place)
            if relu:
                to_y[place] = gradient = where(_run(y, place) > 0, gradient, 0)
            to_gain.value += gradient * (_run(raw, place) - mean)
            to_bias.value += gradient
        to_affine[0, channel] = across(operator.add, to_gain.value) * _inverse_deviation(moments, channel)
        to_affine[1, channel] = across(operator.add, to_bias.value)


@subroutine
def back_to_raw(
    window: Value, to_y: Array, raw: Array, affine: Array, moments: Array, to_affine: Array, to_raw: Array
) -> None:
    """Take it on to one window's `to_raw` (channels, length). Every position also moves the mean and the variance."""
    count = _count(raw)
    for channel in loop(raw.shape[1]):
        mean, inverse = moments[0, channel], _inverse_deviation(moments, channel)
        scale = affine[0, channel] * inverse
        by_mean, by_variance = to_affine[1, channel] / count, to_affine[0, channel] * inverse / count
        for position in loop(raw.shape[2], _RUN):
            place = window, channel, position
            to_raw[channel, position] = (_run(to_y, place) - by_mean - (_run(raw, place) - mean) * by_variance) * scale


def _places(maps: Array, channel: Value) -> Iterator[Place]:
    """A loop over a channel's runs in all the windows."""
    for window in loop(maps.shape[0]):
        for position in loop(maps.shape[2], _RUN):
            yield window, channel, position


def _run(maps: Array, place: Place) -> Value:
    return maps.vector(*place, lanes=_RUN)


def _count(maps: Array) -> Value:
    return to_float(scalar(maps.shape[0] * maps.shape[2]))


def _mean(maps: Array, channel: Value, term: Callable[[Value], Value]) -> Value:
    total = Variable(repeat(0.0, _RUN))
    for place in _places(maps, channel):
        total.value += term(_run(maps, place))
    return across(operator.add, total.value) / _count(maps)


def _variance(maps: Array, channel: Value, mean: Value) -> Value:
    return _mean(maps, channel, lambda x: (x - mean) * (x - mean))


def _inverse_deviation(moments: Array, channel: Value) -> Value:
    return 1 / sqrt(moments[1, channel] + BATCH_NORM_EPSILON)

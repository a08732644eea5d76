"""TFRCNN's convolutions: directly, or in 8 bits by Winograd's F(2, 3), which makes two outputs from four products."""

from collections.abc import Sequence

import numpy as np

from models.inference.cpu.layers import pad_to
from models.inference.cpu.operands import CHANNEL_MULTIPLE, MARGIN, Map, Operand, groups_in_a_run, pack, quantise
from models.inference.jit.arrays import CACHE_LINE, Array, constant, round_up, scratch
from models.inference.jit.compiler import subroutine
from models.inference.jit.trace import target
from models.inference.jit.values import (
    INT,
    Value,
    Variable,
    across,
    add_byte_products,
    add_bytes,
    interleave,
    loop,
    maximum,
    repeat,
    shuffle,
    to_float,
)

_AHEAD = 2048  # weights to prefetch; the paper's width has more of them than the nearer caches hold
_WINOGRAD_CHANNELS = 128  # with fewer, its transforms cost what its products save
_TO_POINTS = np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]], np.float32)
_SEVEN_BITS = 127  # so that a sum fits a byte, and so does a difference with this added
_ADDED = _SEVEN_BITS * np.array([1, 0, 1, 1])  # at each point; the sums start by taking it off again
Layer = tuple[np.ndarray, np.ndarray]  # a weight (outputs, inputs, taps) and a bias


def convolve(operand: Operand, layer: Layer, result: Map, *, residual: bool = False) -> None:
    """Apply three taps and a ReLU, or one tap alone, at a stride of the operand's phases.

    If `residual`, what `result` holds is added before the ReLU.
    """
    outputs = result.values.sizes[0]
    weight = pad_to(layer[0], outputs, round_up(layer[0].shape[1], CHANNEL_MULTIPLE)).swapaxes(1, 2)
    taps, steps = weight.shape[1], np.ones(outputs)
    if operand.rows.element == INT:
        weight, steps = quantise(weight)
        weight = weight.view(np.int32)
    tiles = constant(weight.reshape(-1, channels_in_a_tile(), *weight.shape[1:]).transpose(0, 3, 2, 1))
    biases = constant(pad_to(layer[1], outputs))
    convolve_tiles(operand, tiles, result, steps=constant(steps), biases=biases, residual=residual, relu=taps == 3)


def convolve_tiles(
    operand: Operand, tiles: Array, result: Map, *, steps: Array, biases: Array, residual: bool, relu: bool
) -> None:
    """Likewise, for a weight in tiles (tiles, groups, taps, channels). `steps` are its units, if it is of bytes."""
    count, groups, taps, tile = tiles.sizes
    _direct(
        *(operand.flat_rows, operand.step, tiles.reshape(count, groups, taps * tile)),
        *(steps, biases, result.values, result.peak),
        *operand.offsets(taps),
        residual=residual,
        relu=relu,
    )


def convolve_map(source: Map, layer: Layer, result: Map, memory: Array, *, residual: bool = False) -> None:
    """Three taps at stride 1 and a ReLU, by whichever way is faster. `memory` is for the operand."""
    channels = result.values.sizes[0]
    if memory.element == INT and channels >= _WINOGRAD_CHANNELS and channels % _sums_in_a_tile() == 0:
        _convolve_by_winograd(source, layer, result, memory, residual=residual)
    else:
        convolve(pack(source, memory, phases=1), layer, result, residual=residual)


def _convolve_by_winograd(source: Map, layer: Layer, result: Map, memory: Array, *, residual: bool) -> None:
    """The weights are combined before they are rounded, and the activations after, which takes only byte additions."""
    (channels, length), sums = result.values.sizes, _sums_in_a_tile()
    vectors = min(2, length // 2 // target().lanes)
    weight = _TO_POINTS @ pad_to(layer[0], channels, channels).swapaxes(1, 2)
    rounded, steps = quantise(weight.reshape(-1, 1, channels))
    starts = -_ADDED * rounded.sum(axis=2, dtype=np.int32).reshape(channels, 4)
    tiles = rounded.view(np.int32).reshape(-1, sums // vectors, 4, channels // 4).transpose(0, 2, 3, 1)
    operand = pack(source, memory, phases=2, largest=_SEVEN_BITS)
    points = memory.part(memory.sizes[0] // 2).reshape(4, channels // 4, length // 2)  # bytes leave that half unused
    _to_points(operand.rows, points)
    _winograd(
        *(points, operand.step, constant(tiles), constant(starts), constant(steps.reshape(channels, 4))),
        *(constant(pad_to(layer[1], channels)), result.values, result.peak),
        scratch(4 * sums * target().lanes, element=INT),
        residual=residual,
        vectors=vectors,
    )


def channels_in_a_tile() -> int:
    """Of a direct convolution, which sums two vectors of each."""
    return _sums_in_a_tile() // 2


def _sums_in_a_tile() -> int:
    return target().registers // 2  # the other half holds the operands


def _accumulate(rows: Array, offsets: Sequence[Value], weights: Array, sums: list[list[Variable]]) -> None:
    """The innermost loop: add every group's products to `sums`, which has some vectors for each output channel."""
    lanes, channels, vectors = target().lanes, len(sums), len(sums[0])
    groups = groups_in_a_run(len(offsets))
    run = [(group, offset) for group in range(groups) for offset in offsets]
    for first in loop(rows.shape[0], groups):
        own = weights.part(first)
        for line in range(0, len(run) * channels, CACHE_LINE // 4):
            own.prefetch(_AHEAD + line)
        places = [rows.part(first + group, offset) for group, offset in run]
        if rows.element == INT:
            inputs = [[place.vector(i * lanes) for place in places] for i in range(vectors)]
            for channel, totals in enumerate(sums):
                factors = [repeat(own[term * channels + channel]) for term in range(len(run))]
                for total, x in zip(totals, inputs, strict=True):
                    total.value = add_byte_products(total.value, x, factors)
        else:
            for term, place in enumerate(places):
                floats = [place.vector(i * lanes) for i in range(vectors)]
                for channel, totals in enumerate(sums):
                    factor = repeat(own[term * channels + channel])
                    for total, value in zip(totals, floats, strict=True):
                        total.value += value * factor


def _finish(y: Value, place: Array, largest: Variable, *, residual: bool) -> None:
    place[0] = y = maximum(y + place.vector(0) if residual else y, 0)
    largest.value = maximum(y, largest.value)


@subroutine
def _direct(
    rows: Array, step: Array, tiles: Array, steps: Array, biases: Array, result: Array, peak: Array, *taps: Value,
    residual: bool, relu: bool,
) -> None:  # fmt: skip
    lanes, tile, quantised = target().lanes, channels_in_a_tile(), rows.element == INT
    largest, input_step = Variable(repeat(0.0)), step[0]
    for index in loop(result.shape[0] // tile):
        for position in loop(result.shape[1], 2 * lanes):
            sums = [[Variable(repeat(0 if quantised else 0.0)) for _ in range(2)] for _ in range(tile)]
            _accumulate(rows, [position + tap for tap in taps], tiles.part(index), sums)
            for channel, totals in enumerate(sums):
                output = index * tile + channel
                worth, bias = steps[output] * input_step, biases[output]
                for half, total in enumerate(totals):
                    y = (to_float(total.value) * worth if quantised else total.value) + bias
                    place = result.part(output, position).part(half * lanes)
                    if relu:
                        _finish(y, place, largest, residual=residual)
                    else:
                        place[0] = y + place.vector(0) if residual else y
    peak[0] = across(maximum, largest.value)


@subroutine
def _to_points(rows: Array, points: Array) -> None:
    """Winograd's four combinations of the four inputs that two neighbouring outputs see, byte by byte."""
    every_byte = _SEVEN_BITS * 0x01010101
    for group in loop(points.shape[1]):
        for position in loop(points.shape[2], target().lanes):
            a, b, c, d = (rows.vector(group, i % 2, position + (MARGIN + i // 2)) for i in range(-1, 3))
            for point, pair in enumerate([(a, every_byte - c), (b, c), (c, every_byte - b), (b, every_byte - d)]):
                points[point, group, position] = add_bytes(*pair)


@subroutine
def _winograd(
    points: Array, step: Array, tiles: Array, starts: Array, steps: Array, biases: Array, result: Array, peak: Array,
    spare: Array, *, residual: bool, vectors: int,
) -> None:  # fmt: skip
    lanes, tile = target().lanes, _sums_in_a_tile() // vectors
    largest, input_step, products = Variable(repeat(0.0)), step[0], spare.reshape(4, tile, vectors, lanes)
    for index in loop(tiles.shape[0]):
        first = index * tile
        for position in loop(points.shape[2], vectors * lanes):
            for point in loop(4):
                sums = [[Variable(repeat(starts[first + c, point])) for _ in range(vectors)] for c in range(tile)]
                _accumulate(points.part(point), [position], tiles.part(index, point), sums)
                for channel, vector in np.ndindex(tile, vectors):
                    products[point, channel, vector] = sums[channel][vector].value
            for row in loop(tile):
                output = first + row
                for vector in range(vectors):
                    a, b, c, d = (to_float(products.vector(p, row, vector)) * steps[output, p] for p in range(4))
                    y = interleave(a + b + c, b - c - d) * input_step + biases[output]
                    for half in 0, 1:
                        place = result.part(output, 2 * position + (2 * vector + half) * lanes)
                        _finish(shuffle(range(half * lanes, (half + 1) * lanes), y), place, largest, residual=residual)
    peak[0] = across(maximum, largest.value)

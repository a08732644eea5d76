"""A convolution and its batch norm, forwards and backwards, on maps (windows, channels, length).

`to_x` is the gradient of the loss with respect to `x`.
"""

import math
import operator
from dataclasses import dataclass

from models.inference.cpu.convolution1d import channels_in_a_tile, convolve_tiles
from models.inference.cpu.operands import Map, Operand, pack
from models.inference.jit.arrays import Array, scratch
from models.inference.jit.compiler import subroutine
from models.inference.jit.trace import target
from models.inference.jit.values import Sums, Value, across, interleave, loop, repeat
from models.training.cpu.norm import back_to_affine, back_to_raw, normalise

_OUTPUTS = 4  # whose weights' gradients are summed at once


@dataclass(frozen=True)
class Room:
    """Memory that all layers share: one window's operand, gradient and spread gradient, and a weight's tiles."""

    operand: Array
    gradient: Array
    spread: Array
    tiles: Array

    def packed(self, values: Array, *, phases: int = 1) -> Operand:
        return pack(Map(values, scratch(1)), self.operand, phases=phases)


@dataclass(frozen=True)
class Layer:
    """`raw` is the convolution's result. With three taps the layer ends in a ReLU; with one it projects a shortcut."""

    x: Array
    weight: Array  # (outputs, inputs, taps)
    affine: Array
    raw: Array
    moments: Array
    y: Array
    shortcut: Array | None

    @property
    def stride(self) -> int:
        return self.x.sizes[2] // self.y.sizes[2]

    @property
    def relu(self) -> bool:
        return self.weight.sizes[2] == 3


def forward(layer: Layer, room: Room) -> None:
    tiles = _in_tiles(layer.weight, room, mirrored=False)
    for window in loop(layer.x.shape[0]):
        _convolve(room.packed(layer.x.part(window), phases=layer.stride), tiles, layer.raw.part(window))
    residual = layer.shortcut is not None
    normalise(
        layer.raw, layer.affine, layer.moments, layer.shortcut or layer.x, layer.y, residual=residual, relu=layer.relu
    )


def backward(
    layer: Layer, room: Room, to_y: Array, *, to_weight: Array, to_affine: Array, to_x: Array | None, adding: bool
) -> None:
    """`to_y` becomes the gradient of the layer's shortcut. If `adding`, `to_x` already holds that of another path."""
    back_to_affine(to_y, layer.y, layer.raw, layer.moments, to_affine, relu=layer.relu)
    to_raw = room.gradient.reshape(*layer.raw.shape[1:])
    mirrored = to_x and _in_tiles(layer.weight, room, mirrored=True)
    _clear(to_weight.reshape(math.prod(to_weight.sizes)))
    for window in loop(layer.x.shape[0]):
        back_to_raw(window, to_y, layer.raw, layer.affine, layer.moments, to_affine, to_raw)
        seen = room.packed(layer.x.part(window), phases=layer.stride)
        _add_weight_gradient(seen.flat_rows, to_raw, to_weight, *seen.offsets(to_weight.sizes[2]))
        if to_x and mirrored:
            spread = to_raw if layer.stride == 1 else _with_zeros_between(to_raw, room)
            _convolve(room.packed(spread), mirrored, to_x.part(window), adding=adding)


def _convolve(operand: Operand, tiles: Array, result: Array, *, adding: bool = False) -> None:
    zeros = scratch(result.sizes[0])
    convolve_tiles(operand, tiles, Map(result, scratch(1)), steps=zeros, biases=zeros, residual=adding, relu=False)


def _in_tiles(weight: Array, room: Room, *, mirrored: bool) -> Array:
    """A mirrored weight leads back from the outputs to the inputs."""
    outputs, inputs, taps = weight.sizes
    if mirrored:
        outputs, inputs = inputs, outputs
    tiles = room.tiles.reshape(outputs // channels_in_a_tile(), inputs, taps, channels_in_a_tile())
    _copy_to_tiles(weight, tiles, mirrored=mirrored)
    return tiles


@subroutine
def _copy_to_tiles(weight: Array, tiles: Array, *, mirrored: bool) -> None:
    taps, size = tiles.shape[2], channels_in_a_tile()
    for tile in loop(tiles.shape[0]):
        for source in loop(tiles.shape[1]):
            for tap in loop(taps):
                for row in range(size):
                    output = tile * size + row
                    index = (source, output, taps - 1 - tap) if mirrored else (output, source, tap)
                    tiles[tile, source, tap, row] = weight[index]


@subroutine
def _clear(values: Array) -> None:
    for i in loop(values.shape[0]):
        values[i] = 0.0


@subroutine
def _add_weight_gradient(rows: Array, to_raw: Array, to_weight: Array, *offsets: Value) -> None:
    for first in loop(to_weight.shape[0], _OUTPUTS):
        for source in loop(to_weight.shape[1]):
            totals = [Sums(len(offsets)) for _ in range(_OUTPUTS)]
            for position in loop(to_raw.shape[1], target().lanes):
                seen = [rows.part(source, offset).vector(position) for offset in offsets]
                for output, sums in enumerate(totals):
                    gradient = to_raw.vector(first + output, position)
                    sums.add(gradient * x for x in seen)
            for output, sums in enumerate(totals):
                for tap, total in enumerate(sums.values):
                    to_weight[first + output, source, tap] += across(operator.add, total)


def _with_zeros_between(values: Array, room: Room) -> Array:
    """What undoes a stride of two: the positions that it skipped moved nothing."""
    channels, length = values.sizes
    spread = room.spread.reshape(channels, 2 * length)
    for at in loop(channels * length, target().lanes):
        spread[0, 2 * at] = interleave(values.vector(0, at), repeat(0.0))
    return spread

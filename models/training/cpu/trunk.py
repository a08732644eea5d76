"""A branch from its stem to the mean of its last maps, as one kernel forwards and one backwards."""

import math
from dataclasses import dataclass
from functools import cache

from models.inference.cpu.operands import operand_memory
from models.inference.jit.arrays import Array, scratch
from models.inference.jit.compiler import Kernel, Shape
from models.inference.jit.host import Processor
from models.training.cpu.layer import Layer, Room, backward, forward
from models.training.cpu.pooling import average, back_through_average, back_through_pool, pool


@dataclass(frozen=True)
class Trunk:
    """The sizes of a branch and its batch. `weights` are (outputs, inputs, taps), in the order in which they are run.

    Each row of a window is given as a window of its own, whose channels are the rows that the stem's kernel covers.
    """

    windows: int
    rows: int
    length: int
    weights: tuple[Shape, ...]
    processor: Processor

    @property
    def width(self) -> int:
        return self.weights[0][0]

    @property
    def parameters(self) -> int:
        """How many: each layer's weight is followed by its gains and its biases."""
        return sum(math.prod(weight) + 2 * weight[0] for weight in self.weights)

    @property
    def moments(self) -> int:
        """How many: each layer's means are followed by its variances."""
        return sum(2 * outputs for outputs, _, _ in self.weights)

    @property
    def map_size(self) -> int:
        """Of the whole batch, after the pooling. It is the same in all blocks, which widen as they shorten."""
        return self.windows * self.width * self.length // 2

    @property
    def counts(self) -> list[int]:
        """How many numbers each layer's norm sees of a channel."""
        stem = self.windows * self.rows * self.length
        return [stem, *(self.map_size // outputs for outputs, _, _ in self.weights[1:])]

    @property
    def tape(self) -> int:
        """How many numbers are kept for the way back: two maps for each layer, and the pooled one."""
        return self.map_size * (2 * 2 * self.rows + 1 + 2 * (len(self.weights) - 1))


@cache
def trunk_kernels(trunk: Trunk) -> tuple[Kernel, Kernel]:
    """Both take the signal, the parameters and a tape, which the first fills.

    The first gives the features and the moments. The second takes those moments and the features' gradient as well,
    and gives the parameters' gradient.
    """

    def forwards(signal: Array, parameters: Array, tape: Array, features: Array, moments: Array) -> None:
        (stem, pooled, blocks), room = _layers(trunk, signal, parameters, tape, moments), _room(trunk)
        forward(stem, room)
        pool(_by_rows(trunk, stem.y), pooled, room)
        for block in blocks:
            for layer in block.first, block.projection, block.second:
                if layer:
                    forward(layer, room)
        average(blocks[-1].second.y, features)

    def backwards(
        signal: Array, parameters: Array, tape: Array, moments: Array, to_features: Array, to_parameters: Array
    ) -> None:
        (stem, pooled, blocks), room = _layers(trunk, signal, parameters, tape, moments), _room(trunk)
        gradients = _split(trunk, to_parameters)
        to_y, to_hidden, spare = (scratch(trunk.map_size) for _ in range(3))

        def back(layer: Layer, source: Array, destination: Array | None, *, adding: bool = False) -> None:
            to_weight, to_affine = gradients.pop()
            to_x = destination and destination.reshape(*layer.x.shape)
            to_result = source.reshape(*layer.y.shape)
            backward(layer, room, to_result, to_weight=to_weight, to_affine=to_affine, to_x=to_x, adding=adding)

        back_through_average(to_features, to_y.reshape(*blocks[-1].second.y.shape))
        for block in reversed(blocks):
            back(block.second, to_y, to_hidden)
            if block.projection:
                back(block.projection, to_y, spare)
                to_y, spare = spare, to_y
            back(block.first, to_hidden, to_y, adding=True)
        to_stem = scratch(*stem.y.sizes)
        back_through_pool(_by_rows(trunk, stem.y), pooled, to_y.reshape(*pooled.shape), _by_rows(trunk, to_stem))
        back(stem, to_stem, None)

    signal = trunk.windows * trunk.rows, trunk.weights[0][1], trunk.length
    parameters, features, moments = (trunk.parameters,), (trunk.windows, trunk.weights[-1][0]), (trunk.moments,)
    shared = [signal, parameters, (trunk.tape,)]
    return (
        Kernel(forwards, inputs=shared, outputs=[features, moments], processor=trunk.processor),
        Kernel(backwards, inputs=[*shared, moments, features], outputs=[parameters], processor=trunk.processor),
    )


@dataclass(frozen=True)
class _Block:
    first: Layer
    projection: Layer | None
    second: Layer


class _Shelf:
    """Hands out the parts of a flat array, one after another."""

    def __init__(self, flat: Array) -> None:
        self._flat, self._taken = flat, 0

    def take(self, *shape: int) -> Array:
        start = self._taken
        self._taken += math.prod(shape)
        if self._taken > self._flat.sizes[0]:
            raise ValueError("the layers do not fit their memory")
        return self._flat.part(start).reshape(*shape)


def _split(trunk: Trunk, parameters: Array) -> list[tuple[Array, Array]]:
    """Each layer's weight and affine."""
    shelf = _Shelf(parameters)
    return [(shelf.take(*weight), shelf.take(2, weight[0])) for weight in trunk.weights]


def _layers(
    trunk: Trunk, signal: Array, parameters: Array, tape: Array, moments: Array
) -> tuple[Layer, Array, list[_Block]]:
    """The stem, its pooled maps and the blocks, each with its place in the flat arrays."""
    waiting, maps, statistics = _split(trunk, parameters), _Shelf(tape), _Shelf(moments)

    def next_layer(x: Array, *, stride: int = 1, shortcut: Array | None = None) -> Layer:
        weight, affine = waiting.pop(0)
        outputs = weight.sizes[0]
        raw, y = (maps.take(x.sizes[0], outputs, x.sizes[2] // stride) for _ in range(2))
        return Layer(x, weight, affine, raw, statistics.take(2, outputs), y, shortcut)

    stem, blocks = next_layer(signal), []
    x = pooled = maps.take(trunk.windows, trunk.width, trunk.length // 2)
    while waiting:
        outputs, inputs, _ = waiting[0][0].sizes
        first = next_layer(x, stride=outputs // inputs)
        projection = next_layer(x, stride=2) if outputs != inputs else None
        second = next_layer(first.y, shortcut=projection.y if projection else x)
        blocks.append(_Block(first, projection, second))
        x = second.y
    return stem, pooled, blocks


def _room(trunk: Trunk) -> Room:
    stem_map = trunk.width * trunk.length
    operand = operand_memory(8 * trunk.width, trunk.length // 2, quantised=False)
    return Room(operand, scratch(stem_map), scratch(stem_map), scratch(max(map(math.prod, trunk.weights))))


def _by_rows(trunk: Trunk, maps: Array) -> Array:
    return maps.reshape(trunk.windows, trunk.rows, trunk.width, trunk.length)

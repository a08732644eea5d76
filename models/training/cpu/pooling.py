"""The pooling after a branch's stem and the mean after its blocks, forwards and backwards.

The stem's maps are (windows, rows, channels, length), and all others (windows, channels, length).
"""

import operator
from functools import reduce

from models.inference.cpu.operands import MARGIN, Map, operand_memory, pack
from models.inference.jit.arrays import Array, scratch
from models.inference.jit.trace import target
from models.inference.jit.values import Value, Variable, across, interleave, loop, maximum, repeat, shuffle, where
from models.training.cpu.layer import Room


def pool(x: Array, y: Array, room: Room) -> None:
    """The largest of all rows and three positions, at a stride of two. `x` has no negative numbers."""
    _, rows, channels, length = x.sizes
    for window in loop(x.shape[0]):
        seen = room.packed(x.part(window).reshape(rows * channels, length), phases=2)
        for channel in loop(channels):
            for position in loop(length // 2, target().lanes):
                starts = [seen.flat_rows.part(channel + row * channels, position) for row in range(rows)]
                candidates = (start.vector(offset) for start in starts for offset in seen.offsets(3))
                y[window, channel, position] = reduce(maximum, candidates)


def back_through_pool(x: Array, y: Array, to_y: Array, to_x: Array) -> None:
    """A gradient goes to each candidate that is as large as the result. Only zeros tie, whose ReLU then stops it."""
    (_, rows, channels, length), lanes = x.sizes, target().lanes

    def with_margins(values: Array) -> Array:
        memory = operand_memory(channels, length // 2, quantised=False)
        return pack(Map(values, scratch(1)), memory, phases=1).flat_rows

    def share(candidate: Value, largest: Array, gradient: Array, at: int) -> Value:
        return where(candidate < largest.vector(at), repeat(0.0), gradient.vector(at))

    for window in loop(x.shape[0]):
        results, gradients = with_margins(y.part(window)), with_margins(to_y.part(window))
        for channel in loop(channels):
            for position in loop(length // 2, lanes):
                own = results.part(channel, position), gradients.part(channel, position)
                for row in range(rows):
                    pair = x.vector(window, row, channel, 2 * position, lanes=2 * lanes)
                    even, odd = (shuffle(range(start, 2 * lanes, 2), pair) for start in (0, 1))
                    to_odd = share(odd, *own, MARGIN) + share(odd, *own, MARGIN + 1)
                    to_x[window, row, channel, 2 * position] = interleave(share(even, *own, MARGIN), to_odd)


def average(x: Array, means: Array) -> None:
    windows, channels, length = x.sizes
    for row in loop(windows * channels):
        total = Variable(repeat(0.0))
        for position in loop(length, target().lanes):
            total.value += x.vector(0, row, position)
        means[0, row] = across(operator.add, total.value) / length


def back_through_average(to_means: Array, to_x: Array) -> None:
    windows, channels, length = to_x.sizes
    for row in loop(windows * channels):
        share = repeat(to_means[0, row] / length)
        for position in loop(length, target().lanes):
            to_x[0, row, position] = share

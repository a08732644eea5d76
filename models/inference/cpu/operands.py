"""TFRCNN's maps and weights, laid out for multiplying in float32 or in 8 bits. Vectors run along a map's length.

In 8 bits, each map of each window is scaled by its own peak just before it is multiplied. So nothing is calibrated,
nothing clips on a signal unlike those of training, and the other windows of a batch play no part.
"""

from dataclasses import dataclass

import numpy as np

from models.inference.jit.arrays import Array, round_up, scratch
from models.inference.jit.compiler import subroutine
from models.inference.jit.trace import target
from models.inference.jit.values import FLOAT, INT, LARGEST_BYTE_SUM, Value, join_bytes, loop, maximum, repeat, shuffle

CHANNEL_MULTIPLE = 8
MARGIN = 16  # zeros before each row of an operand, which are also the zeros after the row above
_FAINTEST_PEAK = 1e-20


@dataclass(frozen=True)
class Map:
    """Activations (channels, length), and a place for the largest of them."""

    values: Array
    peak: Array

    def resized(self, channels: int, length: int) -> "Map":
        return Map(self.values.reshape(round_up(channels, CHANNEL_MULTIPLE), length), self.peak)


@dataclass(frozen=True)
class Operand:
    """`rows` is (groups, phases, margin and positions). A group is a channel of floats, or four of bytes worth `step`.

    Two phases hold the even and the odd positions apart, so that a stride of two needs only plain loads.
    """

    rows: Array
    step: Array

    @property
    def flat_rows(self) -> Array:
        groups, phases, pitch = self.rows.sizes
        return self.rows.reshape(groups, phases * pitch)

    def offsets(self, taps: int) -> list[int]:
        """Where in a flat row each of one or three taps finds its input for the first output."""
        _, phases, pitch = self.rows.sizes
        shifts = (0,) if taps == 1 else (-1, 0, 1) if phases == 1 else (pitch - 1, 0, pitch)
        return [MARGIN + shift for shift in shifts]


def operand_memory(channels: int, length: int, *, quantised: bool) -> Array:
    """Room for the operand of any map of up to `channels` channels of this length."""
    return scratch(channels + 1, length + 2 * MARGIN, element=INT if quantised else FLOAT)


def pack(source: Map, memory: Array, *, phases: int, largest: int = 255) -> Operand:
    """Lay `source` out in `memory`; if that holds integers, as bytes up to `largest`."""
    channels, length = source.values.sizes
    rows = memory.reshape(channels // 4 if memory.element == INT else channels, phases, MARGIN + length // phases)
    step = scratch(1)
    step[0] = maximum(source.peak[0], _FAINTEST_PEAK) / largest
    _pack(source.values, step, rows, phases=phases)
    return Operand(rows, step)


def groups_in_a_run(taps: int) -> int:
    """A run's products are summed before they are widened. A longer one is hardly faster, and coarsens the weights."""
    return 2 if taps == 1 else 1


def quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round (outputs, taps, inputs) to bytes as large as a run allows, and give each output's unit."""
    outputs, taps, inputs = weight.shape
    groups = groups_in_a_run(taps)
    runs = weight.reshape(outputs, taps, inputs // (4 * groups), groups, 2, 2)
    terms = [runs[:, tap, :, group, :, byte] for tap, group, byte in np.ndindex(taps, groups, 2)]
    # The larger of what the positive weights add up to and what the negative ones do.
    heaviest = (sum(map(np.abs, terms)) + np.abs(sum(terms))).max(axis=(1, 2)) / 2
    steps = np.maximum(heaviest, _FAINTEST_PEAK) / (LARGEST_BYTE_SUM - len(terms))  # rounding adds up to 1 to each
    # A channel's taps see the same mean, so each takes over the rounding error of the one before, to cancel it.
    rounded, carried = np.empty(weight.shape, np.int8), 0.0
    for tap in range(weight.shape[1]):
        exact = weight[:, tap] / steps[:, None] + carried
        rounded[:, tap] = np.rint(exact)
        carried = exact - rounded[:, tap]
    return rounded, steps


@subroutine
def _pack(values: Array, step: Array, rows: Array, *, phases: int) -> None:
    lanes, scale = target().lanes, 1 / step[0]
    zeros = repeat(0 if rows.element == INT else 0.0, MARGIN)

    def load(group: Value, position: Value) -> Value:
        if rows.element == FLOAT:
            return values.vector(group, position)
        return join_bytes([values.vector(4 * group + byte, position) * scale for byte in range(4)])

    rows[rows.shape[0], 0, 0] = zeros
    for group in loop(rows.shape[0]):
        for phase in range(phases):
            rows[group, phase, 0] = zeros
        for position in loop(values.shape[1] // phases, lanes):
            loaded = [load(group, phases * position + i * lanes) for i in range(phases)]
            for phase in range(phases):
                rows[group, phase, MARGIN + position] = shuffle(range(phase, phases * lanes, phases), *loaded)

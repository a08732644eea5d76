"""The searches along a spectrum: for its peaks, and for rows of evenly spaced lines."""

import numpy as np

from agent.diagnosis.kernels.vectors import routine, size, when
from models.inference.jit.arrays import Array
from models.inference.jit.routines import Integer, Integers, Real, Vector
from models.inference.jit.values import Value, Variable, loop, maximum, minimum, scalar, where


def find_peaks(db: np.ndarray, *, above: float) -> tuple[np.ndarray, np.ndarray]:
    """The places of the peaks of `db` (bins,), to a fraction of a bin by a parabola through each, and their heights."""
    at, count = np.empty(len(db), np.int32), np.zeros(1, np.int32)
    fractions, heights = np.empty_like(db), np.empty_like(db)
    if len(db) > 2:
        _find_peaks(db, above, at, fractions, heights, count)
    found = count.item()
    return at[:found] + fractions[:found], heights[:found]


def row_strengths(db: np.ndarray, lines: np.ndarray, counts: np.ndarray, *, over_first_db: float) -> np.ndarray:
    """(rates,): the heights of each rate's `lines` (rates, 4), none more than that over the first, over `counts`.

    A line past the end of `db` has no height.
    """
    if lines.shape != (len(counts), 4) or not (len(db) and len(counts)):
        raise ValueError("there must be four lines for each count")
    strengths = np.empty_like(counts)
    _row_strengths(np.asarray(db, np.float32), lines.ravel(), counts, over_first_db, strengths)
    return strengths


def find_tops(values: np.ndarray, *, above: float, reach: int) -> np.ndarray:
    """The places of those that are the first highest within `reach` on either side, and are not the very first."""
    at, count = np.empty(len(values), np.int32), np.zeros(1, np.int32)
    if len(values):
        _find_tops(values, above, reach, at, count)
    return at[: count.item()]


@routine
def _find_peaks(db: Vector, above: Real, at: Integers, fractions: Vector, heights: Vector, count: Integers) -> None:
    for before in loop(size(db) - 2):
        height = db[before + 1]
        with when(height > above):
            rise, fall = height - db[before], height - db[before + 2]
            with when(where(fall < 0, scalar(0.0), rise) > 0):
                found = count[0]
                at[found], fractions[found], heights[found] = before + 1, (rise - fall) / (2 * (rise + fall)), height
                count[0] = found + 1


@routine
def _row_strengths(db: Vector, lines: Integers, counts: Vector, over_first_db: Real, strengths: Vector) -> None:
    for rate in loop(size(counts)):
        first, *others = (_height(db, lines[4 * rate + harmonic]) for harmonic in range(4))
        strengths[rate] = sum((minimum(one, first + over_first_db) for one in others), first) / counts[rate]


def _height(db: Array, line: Value) -> Value:
    return where(line < size(db), db[minimum(line, size(db) - 1)], 0)


@routine
def _find_tops(values: Vector, above: Real, reach: Integer, at: Integers, count: Integers) -> None:
    for place in loop(size(values)):
        value = values[place]
        with when(value > above):
            before, after = Variable(above), Variable(above)
            for distance in loop(reach):
                before.value = maximum(values[maximum(place - distance - 1, 0)], before.value)
                after.value = maximum(values[minimum(place + distance + 1, size(values) - 1)], after.value)
            with when(where(after.value > value, after.value, before.value) < value):
                at[count[0]] = place
                count[0] += 1

"""Exact medians of many short runs of numbers, and the noise floor that is drawn through them."""

import math
from dataclasses import replace

import numpy as np

from agent.diagnosis.kernels.vectors import (
    LANES,
    TINY,
    every_lane,
    lane_numbers,
    load,
    rest,
    routine,
    size,
    strips,
    until,
    when,
    workspace,
)
from models.inference.jit.arrays import Array
from models.inference.jit.compiler import subroutine
from models.inference.jit.routines import Integer, Matrix, Vector
from models.inference.jit.values import INT, Value, Variable, across, loop, maximum, minimum, to_float, where

_UNROLLED = 4


def medians(rows: np.ndarray, *, runs: int, length: int, start: int = 0) -> np.ndarray:
    """(rows, runs): of each of the runs of `length` that follow `start` in each row. No number may be negative."""
    if not (len(rows) and runs > 0 and length > 0 and 0 <= start <= rows.shape[1] - runs * length):
        raise ValueError("the runs lie outside the rows")
    found = np.empty(len(rows) * runs + LANES, np.float32)
    _medians(rows, runs, length, start, workspace(table_floats(length)), found)
    return found[:-LANES].reshape(-1, runs)


def over_floor(power: np.ndarray, *, width: int) -> np.ndarray:
    """Each bin of `power` (..., bins) over the mean noise around it.

    The noise is a line through the median of each `width` bins, so that tones drop out of it.
    """
    count = power.shape[-1]
    if not 0 < width <= count or not power.size:
        raise ValueError("there are fewer bins than the floor is wide")
    knots, floor = np.empty(count // width + LANES, np.float32), np.empty(count + 2 * width + LANES, np.float32)
    ratios = np.empty_like(power)
    _over_floor(
        power.reshape(-1, count), width, workspace(table_floats(width)), knots, floor, ratios.reshape(-1, count)
    )
    return ratios


def table_floats(length: int) -> int:
    """The working memory that `run_medians` needs."""
    return (length + _UNROLLED) * LANES


@routine
def _medians(rows: Matrix, runs: Integer, length: Integer, start: Integer, work: Vector, found: Vector) -> None:
    for row in loop(size(rows, 0)):
        run_medians(rest(rows, row, start), runs, length, 1, work, rest(found, row * runs))


@routine
def _over_floor(power: Matrix, width: Integer, work: Vector, knots: Vector, floor: Vector, ratios: Matrix) -> None:
    count, runs = size(power), size(power) // width
    for row in loop(size(power, 0)):
        run_medians(rest(power, row, 0), runs, width, 1, work, knots)
        for run in loop(runs + 2):  # it is level before the middle of the first run, and after that of the last
            ends = (knots[minimum(maximum(run + end, 0), runs - 1)] for end in (-1, 0))
            low, high = (end / math.log(2) + TINY for end in ends)  # noise power is exponentially distributed
            slope = (high - low) / to_float(width)
            for at in loop(width, LANES):  # what it writes past its end, the next run writes over
                floor[run * width + at] = low + slope * to_float(lane_numbers() + at)
        with when(count < LANES):
            for at in loop(count):
                ratios[row, at] = power[row, at] / floor[width // 2 + at]
        with when(count > LANES - 1):
            for at in strips(count):
                ratios[row, at] = load(power, row, at) / load(floor, width // 2 + at)


@subroutine
def run_medians(values: Array, runs: Value, length: Value, step: Value, work: Array, found: Array) -> None:
    """Of every `step`th number in each of `runs` of `length`. It writes whole vectors, whose lanes each hold a run."""
    count = (length + step - 1) // step
    table = work.reshape(count, LANES)
    for first in loop(runs, LANES):
        sources = [values.part(minimum(first + lane, runs - 1) * length) for lane in range(LANES)]
        for place in loop(count):
            for lane, source in enumerate(sources):
                table[place, lane] = source[place * step]
        for extra in range(_UNROLLED - 1):
            table[count + extra, 0] = every_lane(math.inf)
        found[first] = _middle(table)


def _middle(table: Array) -> Value:
    """The median of each column, by bisection for a bound that has the lower half of them at or under it.

    Floats that are not negative are in the order of their bits, so this ends even if many are equal.
    """
    count, bits = size(table, 0), replace(table, element=INT)
    half = (count + 1) // 2
    least, most = Variable(load(bits, 0, 0)), Variable(load(bits, 0, 0))
    for place in loop(count):
        least.value, most.value = minimum(load(bits, place, 0), least.value), maximum(load(bits, place, 0), most.value)
    too_low, bound, held = Variable(least.value - 1), most, Variable(every_lane(count))
    for _ in until(lambda: across(maximum, bound.value - too_low.value) < 2):
        tried = too_low.value + (bound.value - too_low.value) // 2
        under = _count_up_to(bits, tried)
        bound.value, held.value = where(under < half, bound.value, tried), where(under < half, held.value, under)
        too_low.value = where(under > half, too_low.value, tried)

    lower, upper = Variable(every_lane(0.0)), Variable(every_lane(math.inf))
    for place in loop(count):
        over, values = load(bits, place, 0) > bound.value, load(table, place, 0)
        lower.value = maximum(where(over, every_lane(0.0), values), lower.value)
        upper.value = minimum(where(over, values, math.inf), upper.value)
    return where(held.value > count // 2, lower.value, (lower.value + upper.value) * 0.5)


def _count_up_to(bits: Array, bound: Value) -> Value:
    counted = Variable(every_lane(0))
    for place in loop(size(bits, 0), _UNROLLED):
        rows = bits.part(place, 0)
        first, *others = (where(load(rows, n * LANES) < bound + 1, every_lane(-1), 0) for n in range(_UNROLLED))
        counted.value -= sum(others, first)
    return counted.value

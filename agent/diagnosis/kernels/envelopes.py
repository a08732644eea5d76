"""The envelopes of a spectrum's bands, and what is measured on them."""

from typing import NamedTuple

import numpy as np

from agent.diagnosis.kernels.fourier import ROW, load_row, plan_for, transform
from agent.diagnosis.kernels.medians import run_medians, table_floats
from agent.diagnosis.kernels.vectors import (
    LANES,
    TINY,
    Total,
    every_lane,
    gather,
    lane_numbers,
    load,
    logarithm,
    rest,
    routine,
    size,
    strips,
    strips_to_sum,
    when,
    workspace,
)
from models.inference.jit.arrays import Array
from models.inference.jit.routines import Integer, Integers, Matrix, Real, Vector
from models.inference.jit.values import (
    Value,
    Variable,
    interleave,
    loop,
    maximum,
    minimum,
    shuffle,
    sqrt,
    to_float,
    where,
)


class Pieces(NamedTuple):
    """Runs of an envelope, one after another. Every `step`th sample of one is enough for its median."""

    number: int
    start: int
    length: int
    step: int


class Statistics(NamedTuple):
    """Of squared envelopes before they were compressed, each (bands, pieces); and `spikes` (bands,), after it."""

    medians: np.ndarray
    means: np.ndarray
    mean_squares: np.ndarray
    spikes: np.ndarray  # as a share of the samples


def band_powers(
    bins: np.ndarray, power: np.ndarray, prominence: np.ndarray, bands: list[range], *, loudest: float, length: int
) -> np.ndarray:
    """The squared envelopes (bands, `length`) of `bands` of a spectrum's complex `bins`.

    Each bin is first given the power of its `prominence`, or of `loudest` if that is less.
    """
    count = min(len(bins), len(power), len(prominence))
    if not bands or not all(band.start >= 0 and band.stop <= count and LANES <= len(band) <= length for band in bands):
        raise ValueError("a band lies outside the spectrum, or is too narrow or too wide")
    edges = np.array([edge for band in bands for edge in (band.start, len(band))], np.int32)
    plan, found = plan_for(length), np.empty(len(bands) * length + LANES, np.float32)
    work = workspace(plan.floats + 2 * (length + LANES))
    _band_powers(bins.view(np.float32), power, prominence, loudest, edges, *plan, work, found)
    return found[:-LANES].reshape(len(bands), length)


def compress(rows: np.ndarray, pieces: Pieces, *, knee: float, spike: float) -> Statistics:
    """Replace each row by the logarithm of 1 plus it over `knee` times the median of its pieces' medians.

    A spike is a result over `spike`.
    """
    number, start, length, step = pieces
    if not (0 < number <= LANES <= length and step > 0 and 0 <= start <= rows.shape[1] - number * length and len(rows)):
        raise ValueError("the pieces lie outside the rows, or are too many or too short")
    found, spikes = np.empty((3 * len(rows), LANES), np.float32), np.empty(len(rows), np.float32)
    _compress(rows, *pieces, knee, spike, workspace(table_floats(length) + LANES), found, spikes)
    return Statistics(found[::3, :number], found[1::3, :number], found[2::3, :number], spikes)


def shrink(rows: np.ndarray, into: np.ndarray, *, floor: float = 0.0) -> None:
    """Fill `into` (rows, length) with the sums of even runs of each row, counting only what is over the `floor`."""
    if not 0 < len(rows) == len(into) or not LANES <= into.shape[1] <= rows.shape[1]:
        raise ValueError("the rows do not fit")
    _shrink(rows, floor, into)


def highest_lines(ratios: np.ndarray, ends: list[int]) -> np.ndarray:
    """Each bin with half of either neighbour, from whichever row is highest there, of those that have not ended."""
    if not 0 < len(ends) == len(ratios) or ratios.shape[1] < LANES + 2:
        raise ValueError("there are too few ends or bins")
    highest = np.zeros(ratios.shape[1], np.float32)
    _highest_lines(ratios, np.array(ends, np.int32), highest)
    return highest


@routine
def _band_powers(
    bins: Vector,
    power: Vector,
    prominence: Vector,
    loudest: Real,
    edges: Integers,
    waves: Matrix,
    turns: Matrix,
    radices: Integers,
    order: Integers,
    work: Vector,
    found: Vector,
) -> None:
    """A forward transform of the bins with their two parts swapped has the power of the inverse one."""
    rows = size(order)
    width = size(waves, 0) - rows
    length, result, flat = width * rows, work.reshape(rows, ROW), work.part(rows * ROW).reshape(rows)
    for band in loop(size(edges) // 2):
        first, count = edges[2 * band], edges[2 * band + 1]
        for at in strips(count):
            wanted = minimum(load(prominence, first + at), loudest)
            gain = sqrt(wanted / (load(power, first + at) + TINY)) * (1 / to_float(length))
            swapped = shuffle([lane ^ 1 for lane in range(ROW)], bins.vector(2 * (first + at), lanes=ROW))
            flat[2 * at] = swapped * interleave(gain, gain)
        terms = (count + rows - 1) // rows
        for at in loop(2 * (terms * rows - count), LANES):
            flat[2 * count + at] = every_lane(0.0)
        transform(flat, terms, waves, turns, radices, work)
        for row in loop(rows):  # what a narrow row writes past its end, the next one writes over
            found[band * length + row * width] = load_row(result, order[row]).power()


@routine
def _compress(
    rows: Matrix,
    pieces: Integer,
    start: Integer,
    length: Integer,
    step: Integer,
    knee: Real,
    spike: Real,
    work: Vector,
    found: Matrix,
    spikes: Vector,
) -> None:
    usual, table = work, rest(work, LANES)
    for row in loop(size(rows, 0)):
        medians, means, mean_squares = (rest(found, 3 * row + place, 0) for place in range(3))
        run_medians(rest(rows, row, start), pieces, length, step, table, medians)
        medians[0] = load(medians, 0) + TINY
        for piece in loop(pieces):
            means[piece], mean_squares[piece] = _moments(rest(rows, row, start + piece * length), length)
        run_medians(medians, 1, pieces, 1, table, usual)

        gain, count = 1 / (knee * usual[0]), Total()
        for at, once in strips_to_sum(size(rows)):
            before = load(rows, row, at)
            after = once(logarithm(before * gain + 1))
            rows[row, at] = after + (before - once(before))  # lanes that an earlier strip held are done
            count.value += where(after > spike, every_lane(1.0), 0)
        spikes[row] = count.of_all_lanes() / to_float(size(rows))


def _moments(values: Array, length: Value) -> tuple[Value, Value]:
    total, squares = Total(), Total()
    for at, once in strips_to_sum(length):
        fresh = once(load(values, at))
        total.value += fresh
        squares.value += fresh * fresh
    return total.of_all_lanes() / to_float(length), squares.of_all_lanes() / to_float(length)


@routine
def _shrink(rows: Matrix, floor: Real, into: Matrix) -> None:
    step = size(rows) // size(into)
    for row in loop(size(rows, 0)):
        with when(step < 2):
            for at in strips(size(into)):
                into[row, at] = maximum(load(rows, row, at) - floor, 0)
        with when(step > 1):
            for at in strips(size(into)):
                total = Total()
                for offset in loop(step):
                    total.value += maximum(gather(rest(rows, row, at * step + offset), step) - floor, 0)
                into[row, at] = total.value


@routine
def _highest_lines(ratios: Matrix, ends: Integers, highest: Vector) -> None:
    for before in strips(size(ratios) - 2):
        at, best = before + 1, Variable(every_lane(0.0))
        for row in loop(size(ratios, 0)):
            gathered = load(ratios, row, at) + (load(ratios, row, before) + load(ratios, row, at + 1)) * 0.5
            best.value = maximum(where(lane_numbers() + at < ends[row], gathered, 0), best.value)
        highest[at] = best.value

"""What the kernels share: one width of vector, ways to step through an array of any length, and working memory."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np
from llvmlite import ir

from models.inference.jit.arrays import Array, Index, aligned_zeros
from models.inference.jit.routines import Routines
from models.inference.jit.trace import emit
from models.inference.jit.values import INT, Number, Value, Variable, across, loop, minimum, repeat, shuffle, where

LANES = 8  # on every processor, so that sums are taken in one order
TINY = 1e-20  # keeps silence out of logarithms and divisors

routine = Routines()

_thread = threading.local()


def workspace(floats: int) -> np.ndarray:
    """The calling thread's working memory, of at least that size. It holds nothing from call to call."""
    if len(getattr(_thread, "memory", ())) < floats:
        _thread.memory = aligned_zeros(4 * floats).view(np.float32)
    return _thread.memory


def size(array: Array, axis: int = -1) -> Value:
    return cast(Value, array.shape[axis])


def rest(array: Array, *index: Index) -> Array:
    """The numbers from there on, as an array of one axis whose size is not to be read."""
    return array.part(*index).reshape(0)


def load(array: Array, *index: Index) -> Value:
    return array.vector(*index, lanes=LANES)


def gather(values: Array, step: Value) -> Value:
    """A vector of every `step`th number."""
    vector = every_lane(0.0).ir
    for lane in range(LANES):
        vector = emit().insert_element(vector, values[step * lane].ir, INT(lane))
    return Value(vector)


def every_lane(number: Number) -> Value:
    return repeat(number, LANES)


def lane_numbers() -> Value:
    return Value(ir.VectorType(INT, LANES)(list(range(LANES))))


def backwards(vector: Value) -> Value:
    return shuffle(range(LANES - 1, -1, -1), vector)


def strips(count: Value) -> Iterator[Value]:
    """The starts of vectors that cover `count` numbers, at least `LANES`. The last overlaps the one before it."""
    for start in loop(count, LANES):
        yield minimum(start, count - LANES)


def strips_to_sum(count: Value) -> Iterator[tuple[Value, Callable[[Value], Value]]]:
    """The same, each with a function that puts 0 in the lanes that an earlier strip held."""
    for start in loop(count, LANES):
        at = minimum(start, count - LANES)
        fresh = lane_numbers() > start - at - 1
        yield at, lambda vector, fresh=fresh: where(fresh, vector, 0)  # type: ignore[misc]


class Total(Variable):
    """A sum in each lane, which starts at zero."""

    def __init__(self) -> None:
        super().__init__(every_lane(0.0))

    def of_all_lanes(self) -> Value:
        return across(Value.__add__, self.value)


@contextmanager
def when(condition: Value) -> Iterator[None]:
    with emit().if_then(condition.ir):
        yield


def until(done: Callable[[], Value]) -> Iterator[None]:
    """Trace the body once, as a machine loop that ends after a turn in which it is `done`."""
    body, after = emit().append_basic_block("loop"), emit().append_basic_block("after")
    emit().branch(body)
    emit().position_at_end(body)
    yield
    emit().cbranch(done().ir, after, body)
    emit().position_at_end(after)


def logarithm(x: Value) -> Value:
    """The natural one, of positive numbers, to float32's precision. LLVM's own takes a lane at a time."""
    bits = Value(emit().bitcast(x.ir, ir.VectorType(INT, LANES)))
    exponent = Value(emit().ashr((bits - int(np.float32(0.5**0.5).view(np.int32))).ir, every_lane(23).ir))
    near_one = Value(emit().bitcast((bits - (exponent << 23)).ir, x.ir.type))
    ratio = (near_one - 1) / (near_one + 1)
    square = ratio * ratio
    series = ratio * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))
    return Value(emit().sitofp(exponent.ir, x.ir.type)) * float(np.log(2)) + series

"""`Resampling.filter` as a vector kernel, which makes only the samples that are asked for and needs no scipy.signal."""

from functools import lru_cache
from typing import cast

import numpy as np

from models.card import Lowpass
from models.inference.jit.arrays import round_up
from models.inference.jit.routines import Integer, Matrix, Routines
from models.inference.jit.values import Value, Variable, across, loop, repeat
from models.resampling import conversion

_LANES = 8  # on every processor, so that all add up in one order
_routine = Routines()


def convert(signal: np.ndarray, first: int, count: int, *, rate: float, target: float, lowpass: Lowpass) -> np.ndarray:
    """`count` output samples of (axes, samples), from `first` on. The signal must hold all that they draw on."""
    plan = conversion(rate, target, lowpass)
    if plan.up == plan.down:
        return signal[:, first : first + count]
    earliest, latest = (output * plan.down // plan.up for output in (first, first + count - 1))
    if not plan.history <= earliest <= latest < signal.shape[1]:
        raise ValueError("the signal does not hold the samples that the filter needs")
    phases = _phases(rate, target, lowpass)
    # The taps are padded to whole vectors, and so reach a little further back than the signal need go.
    padded = np.zeros((len(signal), phases.shape[1] + latest - earliest), np.float32)
    padded[:, phases.shape[1] - 1 - plan.history :] = signal[:, earliest - plan.history : latest + 1]
    converted = np.empty((len(signal), count), np.float32)
    _convert(padded, phases, plan.down, first * plan.down % plan.up, converted)
    return converted


@lru_cache(maxsize=32)
def _phases(rate: float, target: float, lowpass: Lowpass) -> np.ndarray:
    """A row of taps for each phase, with that for the newest sample last."""
    plan = conversion(rate, target, lowpass)
    taps = np.zeros(plan.up * round_up(plan.history + 1, _LANES), np.float32)
    taps[: len(plan.taps)] = plan.taps
    return np.ascontiguousarray(taps.reshape(-1, plan.up)[::-1].T)


@_routine
def _convert(padded: Matrix, phases: Matrix, down: Integer, first_phase: Integer, converted: Matrix) -> None:
    up, reach = cast(tuple[Value, Value], phases.shape)
    axes, count = converted.shape
    for axis in loop(axes):
        for output in loop(count):
            position = first_phase + output * down
            oldest = position // up
            taps, samples = phases.part(position - oldest * up, 0), padded.part(axis, oldest)
            total = Variable(repeat(0.0, _LANES))
            for at in loop(reach, _LANES):
                total.value += taps.vector(at, lanes=_LANES) * samples.vector(at, lanes=_LANES)
            converted[axis, output] = across(Value.__add__, total.value)

"""The passes over a look's raw samples."""

from typing import NamedTuple

import numpy as np

from agent.diagnosis.kernels.vectors import LANES, Total, every_lane, load, routine, size, strips, strips_to_sum
from models.inference.jit.routines import Real, Vector
from models.inference.jit.values import Variable, across, maximum, minimum, sqrt, to_float, where


class Survey(NamedTuple):
    low: float
    high: float
    mean: float
    repeats: float  # the share of samples that equal the one before


class Shape(NamedTuple):
    """A signal with no mean and an RMS of 1, and the RMS that it had."""

    samples: np.ndarray
    rms: float
    crest_factor: float
    kurtosis: float


def survey(samples: np.ndarray) -> Survey:
    if len(samples) <= LANES:
        raise ValueError("there are too few samples")
    found = np.empty(len(Survey._fields), np.float32)
    _survey(samples, found)
    return Survey(*found.tolist())


def shape_of(samples: np.ndarray, surveyed: Survey) -> Shape:
    """One that is flat stays 0."""
    shape, found = np.zeros_like(samples), np.empty(2, np.float32)
    peak = max(surveyed.high - surveyed.mean, surveyed.mean - surveyed.low)
    if surveyed.low == surveyed.high:
        return Shape(shape, 0.0, 0.0, 0.0)
    _normalise(samples, surveyed.mean, peak, shape, found)
    relative, kurtosis = found.tolist()
    return Shape(shape, peak * relative, 1 / relative, kurtosis)


@routine
def _survey(samples: Vector, found: Vector) -> None:
    """The sum is of the distances from the first sample, so that an offset costs no precision."""
    first, count = samples[0], size(samples)
    low, high, total, repeats = Variable(every_lane(first)), Variable(every_lane(first)), Total(), Total()
    for at, once in strips_to_sum(count - 1):
        before, values = load(samples, at), load(samples, at + 1)
        low.value, high.value = minimum(values, low.value), maximum(values, high.value)
        total.value += once(values - first)
        repeats.value += once(where((values < before) | (values > before), every_lane(0.0), 1))
    found[0], found[1] = across(minimum, low.value), across(maximum, high.value)
    found[2], found[3] = first + total.of_all_lanes() / to_float(count), repeats.of_all_lanes() / to_float(count - 1)


@routine
def _normalise(samples: Vector, mean: Real, peak: Real, shape: Vector, found: Vector) -> None:
    """In two steps, since squares of tiny or huge samples leave float32."""
    count, squares, fourths = to_float(size(samples)), Total(), Total()
    for at, once in strips_to_sum(size(samples)):
        values = once((load(samples, at) - mean) / peak)
        squares.value += values * values
        fourths.value += values * values * (values * values)
    power = squares.of_all_lanes() / count
    found[0], found[1] = sqrt(power), fourths.of_all_lanes() / count / (power * power)
    gain = 1 / (peak * found[0])
    for at in strips(size(samples)):
        shape[at] = (load(samples, at) - mean) * gain

"""The first values in a column of times, or a counter: the rate that they show, and how even they are."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

JITTER = 0.04  # seconds by which a stamp may be off, where a computer stamps the samples as they arrive


@dataclass(frozen=True)
class Clock:
    """In the column's own unit."""

    step: float  # 0 if the first times do not advance
    slack: float  # by which a step may be longer though no sample is missing
    gives_rate: bool = False
    sharing: int = 1  # rows, if each time is written for just so many
    period: float = 0  # after which it starts again
    counts: bool = False  # it numbers the samples, or their packets


SAMPLE_COUNTER = Clock(1.0, 0.5, counts=True)


class _Line(NamedTuple):
    step: float
    stray: float  # of the time that lies farthest from the line
    span: float
    doubt: float  # in the step, relative


def fit_clock(times: np.ndarray, *, seconds: float | None) -> Clock:
    """Judge a clock by its first times. `seconds` is its unit, if known."""
    steps = np.diff(times)
    if np.count_nonzero(steps > 0) < 3:
        return Clock(0.0, 1.5 * min(steps[steps > 0], default=1 / (seconds or 1)))
    jitter = JITTER / seconds if seconds else 0.0
    slack = _slack(times, jitter)
    line = _fit(times, slack)
    if line.step <= 0:
        return Clock(0.0, slack)
    even = line.stray <= max(0.005 * line.span, min(0.05 * line.span, jitter / 2 or math.inf))
    return Clock(1 / roundest(1 / line.step, line.doubt), slack, gives_rate=bool(even), sharing=_sharing(steps))


def fit_counter(numbers: np.ndarray) -> Clock | None:
    """Judge a counter by its first numbers. One whose steps vary may count a shaft's turns, and shows nothing."""
    steps = np.diff(numbers)
    if np.mean(steps == 1) > 0.9:
        return SAMPLE_COUNTER
    clock = fit_clock(numbers, seconds=None)
    exact = clock.sharing > 1 or np.mean(steps == np.median(steps)) > 0.999
    return replace(clock, counts=True) if clock.gives_rate and exact else None


def roundest(value: float, doubt: float = 0.0) -> float:
    """The number with the fewest digits that rounding could have turned into this one."""
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 8))
    return next(rounded for rounded in candidates if abs(rounded - value) <= max(doubt, 1e-5) * value)


def _slack(times: np.ndarray, jitter: float) -> float:
    """A lost sample only makes a step long. Jitter and rounding also make steps short, which tells their size."""
    steps = np.diff(times)
    usual, tick = float(np.median(steps)), float(np.quantile(steps[steps > 0], 0.1))
    early = usual - float(np.quantile(steps.clip(0), 0.002))
    steady = early < usual / 2
    coarse = not steady or (steps.max() > 1.5 * usual and abs(math.remainder(math.log10(tick), 1)) < 1e-3)
    if coarse and _fit(times, 1.5 * tick).stray <= 0.55 * tick:
        return 1.5 * tick  # the times are rounded to that tick
    if steady:
        return max(usual / 2, 3 * early)
    slack = max(4 * usual, jitter, 1.5 * tick, 1.5 * float(np.quantile(steps, 0.99)))
    leaps = steps[steps > usual + slack]
    stamped_in_batches = len(leaps) >= 3 and leaps.sum() > 2 * steps[steps <= usual + slack].sum()
    return 2 * float(np.median(leaps)) if stamped_in_batches else slack


def _sharing(steps: np.ndarray) -> int:
    runs = np.diff(np.flatnonzero(steps))
    return int(runs[0]) if runs.min() == runs.max() else 1


def _fit(times: np.ndarray, slack: float) -> _Line:
    """The one slope that fits all the unbroken stretches."""
    steps = np.diff(times)
    stretch = np.append(0, np.cumsum(np.abs(steps - np.median(steps)) > slack))

    def centred(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(stretch, values) / np.bincount(stretch))[stretch]

    count, elapsed = centred(np.arange(len(times), dtype=float)), centred(times - times[0])
    if count @ elapsed <= 0:
        return _Line(0.0, math.inf, 0.0, 0.0)
    step = float(count @ elapsed / (count @ count))
    stray = np.abs(elapsed - step * count)
    doubt = 10 * stray.std() / step / math.sqrt(12 * (count @ count))
    return _Line(step, float(stray.max()), step * float(np.ptp(count)), min(doubt, 0.005))

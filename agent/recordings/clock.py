"""A column of times: the rate that it shows, and where it shows that samples are missing."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from models.errors import UserError

_JITTER = 0.04  # seconds by which a stamp may be off, where a computer stamps the samples as they arrive
_MOST_BRIDGED = 4  # samples in a row
_MOST_MADE_UP = 0.1  # of all samples
_MOST_DRIFT = 0.02  # of the duration
_SET_BACK = 0.05  # of a clock's period; one that falls by more has started again, as at midnight


class Gap(NamedTuple):
    """Stands between two blocks of samples that do not follow each other."""

    seconds: float


@dataclass(frozen=True)
class Clock:
    """In the column's own unit."""

    step: float  # 0 if the first times do not advance
    slack: float  # by which a step may be longer though no sample is missing
    gives_rate: bool = False
    sharing: int = 1  # rows, if each time is written for just so many
    period: float = 0  # after which it starts again
    counts: bool = False  # it numbers the samples, or their packets


class _Line(NamedTuple):
    step: float
    stray: float  # of the time that lies farthest from the line
    span: float
    doubt: float  # in the step, relative


def samples_of(blocks: Iterable[np.ndarray | Gap]) -> Iterator[np.ndarray]:
    return (block for block in blocks if not isinstance(block, Gap))


def stretches_of(blocks: Iterable[np.ndarray | Gap], *, rate: float) -> Iterator[tuple[float, Iterator[np.ndarray]]]:
    """Each unbroken stretch's blocks, with the seconds from the first sample of all to its own first."""

    def dated() -> Iterator[tuple[float, np.ndarray]]:
        begins, length = 0.0, 0
        for block in blocks:
            if isinstance(block, Gap):
                begins, length = begins + length / rate + block.seconds, 0
            elif block.size:
                length += block.shape[1]
                yield begins, block

    return ((begins, map(itemgetter(1), stretch)) for begins, stretch in groupby(dated(), itemgetter(0)))


def fit_clock(times: np.ndarray, *, seconds: float | None) -> Clock:
    """Judge a clock by its first times. `seconds` is its unit, if known."""
    steps = np.diff(times)
    if np.count_nonzero(steps > 0) < 3:
        return Clock(0.0, 1.5 * min(steps[steps > 0], default=1 / (seconds or 1)))
    jitter = _JITTER / seconds if seconds else 0.0
    slack = _slack(times, jitter)
    line = _fit(times, slack)
    if line.step <= 0:
        return Clock(0.0, slack)
    even = line.stray <= max(0.005 * line.span, min(0.05 * line.span, jitter / 2 or math.inf))
    return Clock(1 / roundest(1 / line.step, line.doubt), slack, gives_rate=bool(even), sharing=_sharing(steps))


def fit_counter(numbers: np.ndarray) -> Clock | None:
    """Judge a counter by its first numbers. One that does not rise evenly shows nothing."""
    if np.mean(np.diff(numbers) == 1) > 0.9:
        return Clock(1.0, 0.5, counts=True)
    clock = fit_clock(numbers, seconds=None)
    return replace(clock, counts=True) if clock.gives_rate else None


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


class Timekeeper:
    """Follows a clock through one reading of a file. Its unit is `seconds`."""

    def __init__(self, clock: Clock, *, seconds: float, rate: float) -> None:
        self._clock, self._seconds, self._rate = clock, seconds, rate
        self._steps = 0  # between the samples read
        self._made_up = 0
        self._gaps = 0
        self._restarts = 0
        self._even_steps = 0
        self._even_seconds = 0.0

    @property
    def notes(self) -> list[str]:
        notes = [f"{self._made_up} missing samples were interpolated"] if self._made_up else []
        if self._restarts:
            notes.append(f"its counter starts again, so {self._restarts + 1} runs of rows were read as one signal")
        return notes

    def follow(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray | Gap]:
        """Take blocks whose last row is the time, and give them back without it, cut where it leaps."""
        previous = None
        for block in blocks:
            if previous is None:
                yield from self._cut(block, first=0)
            else:
                yield from self._cut(np.concatenate([previous, block], axis=1), first=1)
            previous = block[:, -1:].copy()
        self._check_totals()

    def _cut(self, block: np.ndarray, *, first: int) -> Iterator[np.ndarray | Gap]:
        """The samples before `first` have been given already."""
        samples, lost = block[:-1], self._lost(block[-1].astype(float))
        for last in np.flatnonzero(lost > _MOST_BRIDGED + 0.5).tolist():
            yield self._bridged(samples, lost, first, last + 1)
            yield Gap(float(lost[last]) / self._rate)
            self._gaps += 1
            lost[last], first = 0, last + 1
        yield self._bridged(samples, lost, first, samples.shape[1])

    def _lost(self, times: np.ndarray) -> np.ndarray:
        """The samples that are missing after each but the last."""
        steps = self._steps_between(times) * self._seconds
        excess, slack = steps - 1 / self._rate, self._clock.slack * self._seconds
        odd = np.abs(excess) > slack
        if odd.any():
            allowed = slack + (0 if self._clock.counts else _rounding(times)[1:] * self._seconds)
            if len(back := np.flatnonzero(steps < -np.maximum(allowed, _JITTER))):
                raise UserError(
                    f"the time goes back by {-steps[back[0]]:g} s after sample {self._steps + back[0] + 1}, "
                    "as if several recordings were stacked: give each a column or a file of its own"
                )
            odd = excess > allowed
        self._steps += len(steps)
        self._even_steps += len(steps) - int(odd.sum())
        self._even_seconds += float(steps.sum() - steps[odd].sum())
        return np.where(odd, excess * self._rate, 0.0)

    def _steps_between(self, times: np.ndarray) -> np.ndarray:
        """A clock starts again after its period, and a whole number when its bits are full."""
        steps, period = np.diff(times), self._clock.period
        if period:
            return np.where(steps < -_SET_BACK * period, steps % period, steps)
        for at in np.flatnonzero((steps < 0) & (times[:-1] % 1 == 0)).tolist():
            capacity = 2 ** int(times[at]).bit_length()
            overflowed = steps[at] + capacity
            if (self._clock.counts or capacity >= 2**16) and 0 < overflowed <= self._clock.step + self._clock.slack + 1:
                steps[at] = overflowed
            elif self._clock.counts and times[at + 1] <= 1:
                steps[at] = self._clock.step
                self._restarts += 1
            elif self._clock.counts:
                steps[at] %= capacity
        return steps

    def _bridged(self, samples: np.ndarray, lost: np.ndarray, first: int, stop: int) -> np.ndarray:
        """Samples `first` to `stop`, with a straight line where a few are missing, so that the rest keep their time."""
        start = max(first - 1, 0)
        if not lost[start : stop - 1].any():
            return samples[:, first:stop]
        missing = np.rint(lost[start : stop - 1]).astype(int)
        self._made_up += int(missing.sum())
        places = np.append(0, np.cumsum(missing + 1))
        wanted = np.arange(first - start, places[-1] + 1)
        return np.stack([np.interp(wanted, places, row[start:stop]) for row in samples])

    def _check_totals(self) -> None:
        if self._made_up > _MOST_MADE_UP * self._steps:
            raise UserError(
                f"by its times, {self._made_up} samples are missing among {self._steps + 1}: "
                f"it is not sampled evenly at {self._rate:g} Hz"
            )
        expected = self._even_steps / self._rate
        allowed = _MOST_DRIFT * expected + self._clock.slack * self._seconds * math.sqrt(self._gaps + 1)
        if self._even_seconds > 0 and abs(self._even_seconds - expected) > allowed:
            raise UserError(
                f"its times show about {self._even_steps / self._even_seconds:.4g} samples a second over the whole "
                f"file, not {self._rate:g}: the rate is wrong, or it changes"
            )


def _rounding(times: np.ndarray) -> np.ndarray:
    """Times that are written with few digits, or held as float32, grow coarser along a file."""
    size = np.maximum(np.abs(times), 1e-9)
    leading = 10.0 ** np.floor(np.log10(size))
    for digits in (5, 6, 7):
        tick = leading / 10 ** (digits - 1)
        if np.abs(times / tick - np.rint(times / tick)).max() < 1e-4:
            return np.where(size < 1e9, tick, 0.0)
    return np.where(size < 1e6, 2 * np.finfo(np.float32).eps * size, 0.0)

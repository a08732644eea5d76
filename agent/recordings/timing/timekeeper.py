"""Following a column of times through a file, to find where samples are missing."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from agent.recordings.timing.clock import JITTER, Clock
from agent.recordings.timing.stretches import Gap
from models.errors import UserError

_MOST_BRIDGED = 4  # samples in a row
_MOST_MADE_UP = 0.1  # of all samples
_MOST_DRIFT = 0.02  # of the duration
_SET_BACK = 0.05  # of a clock's period; one that falls by more has started again, as at midnight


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

    @property
    def found_unbroken(self) -> bool:
        return not (self._made_up or self._gaps)

    def follow(self, blocks: Iterable[np.ndarray | Gap]) -> Iterator[np.ndarray | Gap]:
        """Take blocks whose last row is the time, and give them back without it, cut where it leaps.

        After a `Gap` among them, such as a segment's header, the time may start again.
        """
        previous, may_restart = None, False
        for block in blocks:
            if isinstance(block, Gap):
                may_restart = True
                continue
            if not block.size:
                continue
            if previous is not None and may_restart and block[-1, 0] < previous[-1, 0]:
                yield Gap(0.0)
                self._gaps += 1
                previous = None
            if previous is None:
                yield from self._cut(block, first=0)
            else:
                yield from self._cut(np.concatenate([previous, block], axis=1), first=1)
            previous, may_restart = block[:, -1:].copy(), False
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
            if len(back := np.flatnonzero(steps < -np.maximum(allowed, JITTER))):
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


class SkipCount:
    """Counts the numbers that a sample counter leaves out."""

    def __init__(self) -> None:
        self.skipped = 0

    def follow(self, blocks: Iterable[np.ndarray | Gap]) -> Iterator[np.ndarray | Gap]:
        """Take blocks whose last row is the counter, and give them back without it."""
        numbers = np.empty(0)
        for block in blocks:
            if isinstance(block, Gap):
                yield block
                continue
            numbers = np.append(numbers[-1:], block[-1])
            steps = np.diff(numbers)
            self.skipped += int((steps[steps > 1] - 1).sum())
            yield block[:-1]


def _rounding(times: np.ndarray) -> np.ndarray:
    """Times that are written with few digits, or held as float32, grow coarser along a file."""
    size = np.maximum(np.abs(times), 1e-9)
    leading = 10.0 ** np.floor(np.log10(size))
    for digits in (5, 6, 7):
        tick = leading / 10 ** (digits - 1)
        if np.abs(times / tick - np.rint(times / tick)).max() < 1e-4:
            return np.where(size < 1e9, tick, 0.0)
    return np.where(size < 1e6, 2 * np.finfo(np.float32).eps * size, 0.0)

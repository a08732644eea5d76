"""A quantity that changes along a recording, such as its speed."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np


@dataclass(frozen=True)
class Profile:
    """Straight lines between knots. `times` rise from 0 s; after the last it repeats, or holds its last value."""

    times: tuple[float, ...]
    values: tuple[float, ...]
    repeats: bool = False

    @cached_property
    def _knots(self) -> np.ndarray:
        return np.array([self.times, self.values], float)

    def at(self, time: np.ndarray | float) -> np.ndarray:
        return cast(np.ndarray, np.interp(time % self.times[-1] if self.repeats else time, *self._knots))

    def integral(self, time: np.ndarray) -> np.ndarray:
        """The area from 0 s to each time. It is exact, so any moment can be rendered without those before it."""
        times, values = self._knots
        areas = np.concatenate([[0], np.cumsum(np.diff(times) * (values[1:] + values[:-1]) / 2)])
        laps, within = np.divmod(time, times[-1]) if self.repeats else (0, time)
        knot = np.searchsorted(times, within, side="right") - 1
        return laps * areas[-1] + areas[knot] + (within - times[knot]) * (values[knot] + self.at(time)) / 2

    def scaled(self, factor: float) -> "Profile":
        return Profile(self.times, tuple(factor * value for value in self.values), self.repeats)

    def after(self, seconds: float) -> "Profile":
        """The same, begun that much later."""
        times, period = self._knots[0] - seconds, self.times[-1]
        times = np.unique([0, *times % period, period] if self.repeats else [0, *times[times > 0]])
        return Profile(tuple(times.tolist()), tuple(self.at(times + seconds).tolist()), self.repeats)

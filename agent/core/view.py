"""What a page shows of one sensor, and the short trend that is kept for it."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from agent.diagnosis.lines.average import Average
from agent.diagnosis.verdict import State, Verdict

_PICTURE_POINTS = 1000
_MOST_POINTS = 240
_WIDEST_SPACING = 3 * 3600.0  # seconds, which makes the longest trend a month


class TrendPoint(NamedTuple):
    time: float
    rms: float
    kurtosis: float
    velocity_mm_s: float | None
    rise_db: float | None
    state: State


class Picture(NamedTuple):
    """An envelope spectrum, in decibels over its noise."""

    hz: np.ndarray
    db: np.ndarray


@dataclass(frozen=True)
class SensorView:
    sensor: str
    verdict: Verdict
    time: float | None  # stream time of the latest sample
    trend: tuple[TrendPoint, ...]
    envelope: Picture | None


def picture_of(average: Average) -> Picture:
    """Thinned so that every peak keeps its height."""
    heights = average.db[:-1]  # the last bin has no neighbour to gather from
    step = -(-len(heights) // _PICTURE_POINTS)
    starts = np.arange(0, len(heights), step)
    return Picture((starts + (step - 1) / 2) / average.seconds, np.maximum.reduceat(heights, starts))


def trend_point(time: float, verdict: Verdict) -> TrendPoint | None:
    if (levels := verdict.levels) is None:
        return None
    rise_db = verdict.baseline.rise_db if verdict.baseline else None
    return TrendPoint(time, levels.rms, levels.kurtosis, levels.velocity_mm_s, rise_db, verdict.state)


@dataclass
class Trend:
    """Stays small by thinning itself as the sensor ages. Arrays, since thousands of sensors each keep one."""

    COLUMNS: ClassVar = ("rms", "kurtosis", "velocity_mm_s", "rise_db")

    times: np.ndarray = field(default_factory=lambda: np.empty(0))
    values: np.ndarray = field(default_factory=lambda: np.empty((0, len(Trend.COLUMNS)), np.float32))
    states: list[State] = field(default_factory=list)
    spacing: float = 1.0
    due: float = 0.0  # the sensor's age at which the next point is taken

    def add(self, point: TrendPoint, age: float) -> None:
        self._keep(slice(1 - _MOST_POINTS, None))
        self.times = np.append(self.times, point.time)
        self.values = np.vstack([self.values, np.array([getattr(point, name) for name in self.COLUMNS], np.float32)])
        self.states.append(point.state)
        span = float(self.times[-1] - self.times[0])
        if len(self.times) == _MOST_POINTS and span < _MOST_POINTS * _WIDEST_SPACING:
            self._keep(slice(1, None, 2))
            self.spacing = min(max(2 * self.spacing, span / len(self.times)), _WIDEST_SPACING)
        self.due = age + self.spacing

    def points(self) -> tuple[TrendPoint, ...]:
        rows = zip(self.times.tolist(), self.values.tolist(), self.states, strict=True)
        return tuple(
            TrendPoint(time, rms, kurtosis, _known(velocity), _known(rise), state)
            for time, (rms, kurtosis, velocity, rise), state in rows
        )

    def _keep(self, points: slice) -> None:
        self.times, self.values, self.states = self.times[points], self.values[points], self.states[points]


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value

"""A sensor's long history: a year of its levels, lines and states, in a few hundred points that thin out with age."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from agent.diagnosis.verdict import State, Verdict

TrendState = State | Literal["condition"]  # the latter for a running machine that has one, and no alarm

MOST_POINTS = 200  # every checkpoint carries them all, at 28 bytes each
YEAR = 366 * 86400.0

_LONGEST_GAP = 30 * 86400.0  # a longer one counts as this, so that a clock that leaps cannot age the history away
_SPACING = (1.0, 600.0)  # seconds between new points: the least and the most
_SPACING_SHARE = 0.001  # of the sensor's age, between those two
_CHANGE_WORTH = 4.0  # times that of another point, for one that begins a state
_ALARM_WORTH = 16.0  # and for one that begins or ends an alarm


class TrendPoint(NamedTuple):
    """`line_db` is the height of the strongest row of lines that no interference explains."""

    time: float
    rms: float
    kurtosis: float
    velocity_mm_s: float | None
    rise_db: float | None
    state: TrendState
    line_db: float | None = None


def trend_point(time: float, verdict: Verdict) -> TrendPoint | None:
    if (levels := verdict.levels) is None:
        return None
    if verdict.state in ("stopped", "sensor_fault"):  # the verdict's line and rise are from when it last ran
        return TrendPoint(time, levels.rms, levels.kurtosis, levels.velocity_mm_s, None, verdict.state)
    state: TrendState = "condition" if verdict.condition_evidence and not verdict.severity else verdict.state
    rise_db = verdict.baseline.rise_db if verdict.baseline else None
    row = verdict.defect_lines.row if verdict.defect_lines else None
    line_db = row.strength_db if row else None
    return TrendPoint(time, levels.rms, levels.kurtosis, levels.velocity_mm_s, rise_db, state, line_db)


@dataclass
class Trend:
    """Each point is one look as it was measured, never an average. Arrays, since thousands of sensors each keep one."""

    COLUMNS: ClassVar = ("rms", "kurtosis", "velocity_mm_s", "rise_db", "line_db")

    times: np.ndarray = field(default_factory=lambda: np.empty(0))
    values: np.ndarray = field(default_factory=lambda: np.empty((0, len(Trend.COLUMNS)), np.float32))
    states: list[TrendState] = field(default_factory=list)
    due: float = 0.0  # the sensor's age at which the next point is taken

    def add(self, point: TrendPoint, age: float) -> None:
        """Once the trend is full, a new point takes the place of the one that is missed least."""
        self.times = np.append(self.times, point.time)
        self.values = np.vstack([self.values, np.array([getattr(point, name) for name in self.COLUMNS], np.float32)])
        self.states.append(point.state)
        if len(self.times) > MOST_POINTS:
            self._drop(self._least_missed())
        least, most = _SPACING
        self.due = age + min(max(_SPACING_SHARE * age, least), most)

    def points(self) -> tuple[TrendPoint, ...]:
        rows = zip(self.times.tolist(), self.values.tolist(), self.states, strict=True)
        return tuple(
            TrendPoint(time, rms, kurtosis, _known(velocity), _known(rise), state, _known(line))
            for time, (rms, kurtosis, velocity, rise, line), state in rows
        )

    def _least_missed(self) -> int:
        """Points are kept evenly spread over the cube root of their age, so half lie in the last eighth of the span."""
        gaps = np.minimum(np.abs(np.diff(self.times)), _LONGEST_GAP)
        ages = np.append(np.cumsum(gaps[::-1])[::-1], 0.0)
        if ages[1] > YEAR:
            return 0
        places = np.cbrt(ages)
        holes = places[:-2] - places[2:]  # that each point but the first and the last would leave
        worths = list(map(_worth, self.states[:-2], self.states[1:-1]))
        return 1 + int(np.argmin(holes * worths))

    def _drop(self, index: int) -> None:
        self.times = np.delete(self.times, index)
        self.values = np.delete(self.values, index, axis=0)
        del self.states[index]


def _worth(before: TrendState, state: TrendState) -> float:
    if state == before:
        return 1.0
    alarm_changed = {before, state} & {"anomalous", "fault"} and "stopped" not in (before, state)
    return _ALARM_WORTH if alarm_changed else _CHANGE_WORTH


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value

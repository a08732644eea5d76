"""A sensor's trend: a chart for each quantity that it has, shaded by state."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from agent.core.trend import TrendPoint
from agent.core.view import SensorView
from agent.pages.plots.chart import Band, Chart, Marker, line_chart, time_axis, value_axis
from agent.pages.wording import STATES, Standing

_WEEK = 7 * 86400.0
_MARGIN = 0.03  # of the span, after the last point, so that a state which has only just begun is seen


@dataclass(frozen=True)
class TrendFigure:
    title: str
    start: float
    end: float
    charts: Sequence[Chart]
    states: Sequence[Standing]  # those that occur, for the legend


def trends(view: SensorView, *, alarms: Sequence[float] = ()) -> list[TrendFigure]:
    """All of the history and, where that is long, its last week. Each alarm's time gets a line."""
    points = sorted(view.trend, key=lambda point: point.time)
    unit = view.verdict.levels.unit if view.verdict.levels else ""
    spans = {"Trend": points}
    if points and points[-1].time - points[0].time > 4 * _WEEK:
        spans["The last week"] = [point for point in points if point.time >= points[-1].time - _WEEK]
    return [
        _figure(title, span, unit=unit, alarms=alarms)
        for title, span in spans.items()
        if span and span[0].time < span[-1].time
    ]


def _figure(title: str, points: Sequence[TrendPoint], *, unit: str, alarms: Sequence[float]) -> TrendFigure:
    times = np.array([point.time for point in points])
    start, end = points[0].time, max([points[-1].time, *alarms])  # an alarm comes some way into its recording
    x = time_axis(start, end + _MARGIN * (end - start))
    bands = _state_bands(points, end=x.high)
    marks = [Marker(at, "alarm") for at in alarms]
    charts = []
    for field, name, measure, include in (
        ("rms", "Acceleration RMS", unit, (0.0,)),
        ("velocity_mm_s", "Velocity RMS", "mm/s", (0.0,)),
        ("line_db", "Strongest defect line", "dB over the noise", (0.0, 20.0)),
        ("rise_db", "Rise over the baseline", "dB", (0.0, 6.0)),
        ("kurtosis", "Kurtosis", "3 is smooth running", (0.0, 6.0)),
    ):
        values = np.array([getattr(point, field) for point in points], float)
        known = np.isfinite(values)
        if known.sum() > 1:
            y = value_axis(values[known], include=include)
            charts.append(
                line_chart(times[known], values[known], title=name, unit=measure, x=x, y=y, marks=marks, bands=bands)
            )
    shaded = {band.style for band in bands}
    return TrendFigure(title, start, end, charts, [state for state in STATES if state in shaded])


def _state_bands(points: Sequence[TrendPoint], *, end: float) -> list[Band]:
    starts = [next(run) for _, run in groupby(points, key=lambda point: point.state)]
    edges = pairwise([*(first.time for first in starts), end])
    return [Band(start, stop, first.state) for first, (start, stop) in zip(starts, edges, strict=True)]

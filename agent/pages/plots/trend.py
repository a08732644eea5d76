"""A sensor's trend: a chart for each quantity that it has, shaded by state, and blank where nothing was measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agent.core.trend import TrendPoint
from agent.core.view import SensorView
from agent.pages.plots.chart import Band, Chart, Marker, line_chart, time_axis, value_axis
from agent.pages.wording import STATES, Standing

_WEEK = 7 * 86400.0
_MARGIN = 0.03  # of the span, after the last point, so that a state which has only just begun is seen
_NEIGHBOURS = 12  # steps on either side, that show how far apart the points of that age lie
_GAP = 3.0  # times the usual step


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
    gaps = find_gaps(times)
    bands = _state_bands(points, gaps, end=x.high)
    after_gap = np.isin(np.arange(len(points)) - 1, list(gaps))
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
            pieces = np.cumsum(after_gap | ~known)[known]
            xs, ys = times[known], values[known]
            charts.append(
                line_chart(xs, ys, title=name, unit=measure, x=x, y=y, marks=marks, bands=bands, pieces=pieces)
            )
    shaded = {band.style for band in bands}
    return TrendFigure(title, start, end, charts, [state for state in STATES if state in shaded])


def find_gaps(times: np.ndarray) -> dict[int, float]:
    """The index of each point after which the data stops for a while, and the time at which the next was due.

    Points thin out with age and bursts have rests between them, so a step is held against those around it.
    """
    steps, gaps = np.diff(times).tolist(), {}
    for index, step in enumerate(steps):
        around = sorted(steps[max(index - _NEIGHBOURS, 0) : index] + steps[index + 1 : index + 1 + _NEIGHBOURS])
        usual = around[-2] if len(around) > 2 else step  # the longest may be another gap
        if step > _GAP * usual > 0:
            gaps[index] = float(times[index]) + usual
    return gaps


def _state_bands(points: Sequence[TrendPoint], gaps: Mapping[int, float], *, end: float) -> list[Band]:
    next_times = [*(point.time for point in points[1:]), end]
    bands: list[Band] = []
    for index, point in enumerate(points):
        carries_on = bands and bands[-1].style == point.state and index - 1 not in gaps
        start = bands.pop().start if carries_on else point.time
        bands.append(Band(start, gaps.get(index, next_times[index]), point.state))
    return bands

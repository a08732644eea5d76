"""The geometry of a line chart. The `chart` macro in templates/charts.html turns it into SVG.

Positions are percentages of the plot, so a chart stretches to any width while its text keeps its size.
"""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agent.pages.wording import number

WIDTH, HEIGHT = 2000, 300  # of the grid that a curve's points are rounded to
_MOST_POINTS = 1024
_MOST_TICKS = 5
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_TIME_STEPS = (
    *(unit * count for unit in (1, _MINUTE) for count in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * count for count in (1, 2, 3, 6, 12)),
)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


class Marker(NamedTuple):
    """A vertical line. A label stands `row` lines of text above the plot."""

    at: float
    style: str
    label: str = ""
    row: int = 0


class Band(NamedTuple):
    """A shaded stretch of the x axis."""

    start: float
    end: float
    style: str


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    x: Scale
    y: Scale
    path: str
    dots: str  # a path of the points that no line reaches
    marks: Sequence[Marker]
    bands: Sequence[Band]


def line_chart(
    xs: np.ndarray,
    ys: np.ndarray,
    *,
    title: str,
    unit: str,
    x: Scale,
    y: Scale,
    marks: Iterable[Marker] = (),
    bands: Sequence[Band] = (),
    pieces: np.ndarray | None = None,
) -> Chart:
    """Plot `ys` over ascending `xs`, in a size that does not grow with their number.

    `pieces` has a number for each point, and the line is broken wherever that changes.
    """
    kept = _extremes(ys)
    columns = np.rint((xs[kept] - x.low) / (x.high - x.low) * WIDTH)
    rows = np.rint((y.high - ys[kept]) / (y.high - y.low) * HEIGHT).clip(0, HEIGHT)
    breaks: list[int] = [] if pieces is None else (np.flatnonzero(np.diff(pieces[kept])) + 1).tolist()
    points = np.stack([columns, rows], axis=1).astype(int)
    lines = np.split(np.diff(points, axis=0, prepend=0), breaks)
    path = "".join("m" + " ".join(map(str, steps.ravel().tolist())) for steps in lines)
    dots = "".join(f"M{line[0, 0]} {line[0, 1]}h0" for line in np.split(points, breaks) if len(line) == 1)
    return Chart(title, unit, x, y, path, dots, [mark for mark in marks if x.low <= mark.at <= x.high], bands)


def span_axis(low: float, high: float, *, unit: str = "") -> Scale:
    """An axis from exactly `low` to `high`, with ticks on round numbers."""
    ticks = _multiples(_round_step((high - low) / _MOST_TICKS), low, high)
    return Scale(low, high, [(tick, f"{number(tick)} {unit}".strip()) for tick in ticks])


def value_axis(values: np.ndarray, *, include: Sequence[float] = (0.0,), most_ticks: int = _MOST_TICKS) -> Scale:
    """An axis that ends on round numbers and holds `values`. What it must `include` keeps noise from looking large."""
    low, high = float(min([values.min(), *include])), float(max([values.max(), *include]))
    step = _round_step((high - low or abs(high) or 1.0) / (most_ticks - 1))
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return Scale(first * step, last * step, [(n * step, number(n * step)) for n in range(first, last + 1)])


def time_axis(start: float, end: float) -> Scale:
    """An axis of epoch seconds, labelled in UTC."""
    least = (end - start) / _MOST_TICKS
    step = next((step for step in _TIME_STEPS if step >= least), None) or _DAY * _round_step(max(least / _DAY, 1))
    return Scale(start, end, [(tick, _time_label(tick, step)) for tick in _multiples(step, start, end)])


def _time_label(seconds: float, step: float) -> str:
    if seconds % _DAY == 0:
        pattern = "%d %b" if step < 100 * _DAY else "%b %Y"
    else:
        pattern = "%H:%M" if step >= _MINUTE else "%H:%M:%S"
    return time.strftime(pattern, time.gmtime(seconds))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next((factor * power for factor in (1, 2, 5) if factor * power >= least), 10 * power)


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _extremes(values: np.ndarray) -> np.ndarray:
    """The indices of both ends and of each stretch's lowest and highest value, so that thinning hides no peak."""
    count = len(values)
    if count <= _MOST_POINTS:
        return np.arange(count)
    length = math.ceil(2 * count / _MOST_POINTS)
    stretches = np.pad(values, (0, -count % length), mode="edge").reshape(-1, length)
    starts = np.arange(len(stretches)) * length
    return np.unique(np.r_[0, starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1), count - 1])

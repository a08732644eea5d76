"""The report of `diagnose`: one HTML file that needs nothing else, to send to a maintenance planner."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agent.core.events import Event
from agent.core.view import SensorView
from agent.pages import figures
from agent.pages.chart import Chart
from agent.pages.images import Heatmap, tfcf_pictures
from agent.pages.render import render
from agent.pages.wording import rank, standing
from models.writing import replacing

MOST_SECTIONS = 100  # further items, the least worrying, are only listed
_MOST_ALARMS = 40
_FEWEST_SAMPLES = 16  # that are worth drawing
_WAVEFORM_SECONDS = 0.5  # short enough to tell impacts apart


@dataclass(frozen=True)
class ReportItem:
    """One file, or one sensor of a history. `samples` (n,) is an excerpt of the axis that the verdict names."""

    source: str
    view: SensorView
    events: Sequence[Event]
    samples: np.ndarray
    rate: float
    unit: str


@dataclass(frozen=True)
class _Section:
    item: ReportItem
    trend: figures.TrendFigure | None
    alarms: Sequence[Event]
    alarms_left_out: int
    charts: Sequence[Chart]
    pictures: Sequence[Heatmap]


def write_report(
    path: Path, items: Iterable[ReportItem], *, history: bool = False, refused: Sequence[tuple[str, str]] = ()
) -> None:
    """Write the items, worst first. A `history` also gets its trends and alarms; `refused` holds (source, why)."""
    ranked = sorted(items, key=lambda item: rank(item.view.verdict))
    page = render(
        "report.html",
        items=ranked,
        sections=[_section(item, history=history) for item in ranked[:MOST_SECTIONS]],
        tally=Counter(standing(item.view.verdict) for item in ranked),
        history=history,
        refused=refused,
        written=time.time(),
    )
    with replacing(path) as partial:
        partial.write_bytes(page)


def _section(item: ReportItem, *, history: bool) -> _Section:
    alarms = [event for event in item.events if history and _is_alarm(event)]
    shown = alarms if len(alarms) <= _MOST_ALARMS else alarms[: _MOST_ALARMS // 2] + alarms[-_MOST_ALARMS // 2 :]
    trend = figures.trend(item.view, alarms=[event.time for event in shown]) if history else None
    charts, pictures = [], []
    if len(item.samples) >= _FEWEST_SAMPLES:
        start = item.samples[: max(round(_WAVEFORM_SECONDS * item.rate), _FEWEST_SAMPLES)]
        charts = [
            figures.waveform(start, rate=item.rate, unit=item.unit),
            figures.spectrum(item.samples, rate=item.rate, unit=item.unit),
        ]
        pictures = tfcf_pictures(start, rate=item.rate)
    return _Section(item, trend, shown, len(alarms) - len(shown), charts, pictures)


def _is_alarm(event: Event) -> bool:
    """Whether an alarm was raised, changed or cleared, as against a machine starting or stopping."""
    before, after = event.previous, event.verdict
    changed = (before.fault, before.severity) != (after.fault, after.severity)
    return changed or "sensor_fault" in (before.state, after.state)

"""The report of `diagnose`: one HTML file that needs nothing else, to send to a maintenance planner."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent.core.events import Event
from agent.core.evidence.waveform import Moment, Waveform
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.core.view import SensorView
from agent.diagnosis.machine import Machine
from agent.pages.detail import Detail, describe
from agent.pages.plots.chart import Chart
from agent.pages.plots.images import Heatmap, tfcf_pictures
from agent.pages.plots.moments import FEWEST_SAMPLES, around_peak, axis_of
from agent.pages.plots.spectrum import spectrum
from agent.pages.ranking import place_of
from agent.pages.render import render
from agent.pages.wording import standing
from models.writing import replacing

MOST_SECTIONS = 100  # further items, the least worrying, are only listed
_MOST_ALARMS = 40
_PICTURE_SECONDS = 0.5  # around the largest peak, as the waveform is drawn


@dataclass(frozen=True)
class ReportItem:
    """One recording, or one sensor of a history. `machine` is its machine's last verdict."""

    title: str
    view: SensorView
    events: Sequence[Event] = ()
    waveforms: Mapping[Moment, Waveform] = field(default_factory=dict)
    facts: Machine = field(default_factory=Machine)
    machine: MachineVerdict | None = None


@dataclass(frozen=True)
class _Section:
    title: str
    detail: Detail
    alarms: Sequence[Event]
    alarms_left_out: int
    spectrum: Chart | None
    pictures: Sequence[Heatmap]


def write_report(
    path: Path, items: Iterable[ReportItem], *, history: bool = False, refused: Sequence[tuple[str, str]] = ()
) -> None:
    """Write the items, worst first. A `history` also gets its trends and alarms; `refused` holds (source, why)."""
    ranked = sorted(items, key=lambda item: place_of(item.view.sensor, item.view.verdict, item.machine))
    machines = {item.machine.name: item.machine for item in ranked if item.machine}
    page = render(
        "report.html",
        items=ranked,
        machines=list(machines.values()),
        sections=[_section(item, ranked, history=history) for item in ranked[:MOST_SECTIONS]],
        tally=Counter(standing(item.view.verdict) for item in ranked),
        history=history,
        refused=refused,
        written=time.time(),
    )
    with replacing(path) as partial:
        partial.write_bytes(page)


def _summary(item: ReportItem) -> Summary:
    return Summary(item.view.sensor, item.machine.name if item.machine else None, item.view.verdict)


def _section(item: ReportItem, items: Sequence[ReportItem], *, history: bool) -> _Section:
    view = item.view
    alarms = [event for event in item.events if history and _is_alarm(event)]
    shown = alarms if len(alarms) <= _MOST_ALARMS else alarms[: _MOST_ALARMS // 2] + alarms[-_MOST_ALARMS // 2 :]
    detail = describe(
        _summary(item),
        source="history" if history and len(view.trend) > 1 else "recording",
        facts=item.facts,
        machine=item.machine,
        members=[_summary(other) for other in items if item.machine and other.machine == item.machine],
        view=view,
        waveforms=item.waveforms,
        alarms=[event.time for event in shown],
    )
    whole_band, pictures = None, []
    if (latest := item.waveforms.get("now")) and len(samples := axis_of(latest, view.verdict)) >= FEWEST_SAMPLES:
        whole_band = spectrum(samples, rate=latest.rate, unit=latest.unit)
        pictures = tfcf_pictures(around_peak(samples, round(_PICTURE_SECONDS * latest.rate)), rate=latest.rate)
    return _Section(item.title, detail, shown, len(alarms) - len(shown), whole_band, pictures)


def _is_alarm(event: Event) -> bool:
    """Whether an alarm was raised, changed or cleared, as against a machine starting or stopping."""
    before, after = event.previous, event.verdict
    changed = (before.fault, before.severity) != (after.fault, after.severity)
    return changed or "sensor_fault" in (before.state, after.state)

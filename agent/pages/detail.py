"""One sensor in full, as both the status page and the report show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from agent.core.evidence.waveform import Moment, Waveform
from agent.core.machines.comparison import hear_the_same
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.core.view import SensorView
from agent.diagnosis.machine import Machine
from agent.diagnosis.verdict import Outlook
from agent.pages.advice import Source, advice
from agent.pages.plots.moments import Stack, stacks
from agent.pages.plots.trend import TrendFigure, trends
from agent.pages.wording import is_watched


@dataclass(frozen=True)
class Detail:
    """There are plots only if the sensor is `own`: watched by this agent, or read from files."""

    summary: Summary
    advice: Sequence[str]
    outlook: Outlook | None
    own: bool = False
    stacks: Sequence[Stack] = ()
    trends: Sequence[TrendFigure] = ()


def describe(
    summary: Summary,
    *,
    source: Source,
    facts: Machine,
    machine: MachineVerdict | None,
    members: Sequence[Summary],
    view: SensorView | None,
    waveforms: Mapping[Moment, Waveform],
    alarms: Sequence[float] = (),
) -> Detail:
    """`members` are the sensors of its machine, and `alarms` are the times to mark in the trend."""
    verdict = summary.verdict
    blamed = (one for one in members if machine and one.sensor in machine.damaged_at and one.sensor != summary.sensor)
    hears = next((one.sensor for one in blamed if hear_the_same(one, summary)), None)
    steps = advice(summary.sensor, verdict, source=source, learn=facts.learn, machine=machine, hears=hears)
    outlook = verdict.outlook if is_watched(verdict) and source != "recording" else None
    if view is None:
        return Detail(summary, steps, outlook)
    view = replace(view, verdict=verdict)
    latest = {"stream": "Now" if is_watched(verdict) else "Latest", "history": "Latest", "recording": ""}[source]
    return Detail(
        replace(summary, time=view.time or summary.time),
        steps,
        outlook,
        own=True,
        stacks=stacks(view, waveforms, facts, latest=latest),
        trends=[] if source == "recording" else trends(view, alarms=alarms),
    )

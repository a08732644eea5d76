"""What a report tells of one recording, or of one sensor's history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from agent.core.cutting.cutter import samples_in_look
from agent.core.events import Event
from agent.core.evidence.waveform import Moment, Waveform
from agent.core.frames.frame import Frame
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.core.sensor import Sensor
from agent.core.trend import TrendPoint, trend_point
from agent.core.view import SensorView
from agent.diagnosis.machine import Machine
from agent.diagnosis.verdict import Verdict
from agent.text import printable

if TYPE_CHECKING:
    from agent.pages.report import ReportItem


@dataclass
class Story:
    title: str
    view: SensorView = field(init=False)
    summary: Summary = field(init=False)
    facts: Machine = field(init=False)
    events: list[Event] = field(default_factory=list)
    trend: list[TrendPoint] = field(default_factory=list)
    waveforms: dict[Moment, Waveform] = field(default_factory=dict)

    def add(self, sensor: Sensor, summary: Summary, events: Sequence[Event], end: Frame, *, time: float | None) -> None:
        """Take in a recording that began at `time`, and the `end` of its signal."""
        verdict = summary.verdict
        self.view = replace(sensor.view(), sensor=summary.sensor, verdict=verdict)
        self.summary, self.facts = summary, sensor.machine
        self.events += events
        if time is not None and (point := trend_point(time, verdict)):
            self.trend.append(point)

        waveform = _waveform(end, verdict, time=time or 0.0)
        if verdict.state == "stopped" and self.waveforms:
            return  # a machine at rest shows nothing of its bearing
        self.waveforms["now"] = waveform
        if verdict.severity:
            self.waveforms.setdefault("alarm", waveform)
        else:
            self.waveforms.pop("alarm", None)
        if verdict.state == "healthy" and not verdict.condition:
            self.waveforms.setdefault("healthy", waveform)  # the first, since damage grows before it is noticed

    def report_item(self, machines: Mapping[str, MachineVerdict]) -> "ReportItem":
        from agent.pages.report import ReportItem

        latest = self.waveforms["now"]
        earlier = {moment: waveform for moment, waveform in self.waveforms.items() if waveform is not latest}
        view = replace(self.view, trend=tuple(self.trend))
        machine = machines.get(self.summary.machine or "")
        return ReportItem(printable(self.title), view, self.events, earlier | {"now": latest}, self.facts, machine)


def _waveform(frame: Frame, verdict: Verdict, *, time: float) -> Waveform:
    samples = samples_in_look(frame)
    speeds = None if frame.rpm is None else np.array([[0.0, frame.rpm]])
    return Waveform(time, frame.rate, "raw" if frame.unit == "raw" else "g", frame.axes, samples, speeds, verdict)

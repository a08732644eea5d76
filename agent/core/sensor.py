"""All that is remembered about one sensor, and how its axes' verdicts become one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from agent.config import limits
from agent.core.answers import Answer
from agent.core.cutting.continuity import Continuity
from agent.core.cutting.cutter import Cutter, Mark
from agent.core.events import Event, answer_event, make_event
from agent.core.timeline import Timeline
from agent.core.trend import Trend, trend_point
from agent.core.view import SensorView, picture_of
from agent.diagnosis.conditions.axes import AxisCondition, with_condition, worst_axis
from agent.diagnosis.judge import Judge
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features
from agent.diagnosis.outlook.forecast import most_pressing
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.verdict import STATES_BY_CONCERN, Condition, Levels, Status, Verdict
from models.opinion import Opinion

_SEVERITY = (None, "warning", "critical")
_AXIS_FORGOTTEN = 86400.0  # seconds of the sensor's age after which an axis that is no longer sent has no say


class Scored(NamedTuple):
    """Classified windows, each array (axes, windows, ...)."""

    windows: np.ndarray
    logits: np.ndarray
    embeddings: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        """In new arrays."""
        return cls(*[np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)])


@dataclass
class Axis:
    judge: Judge = field(default_factory=Judge)
    age: float = 0.0  # the sensor's, at this axis's latest look
    looks: int = 0


@dataclass
class Sensor:
    id: str
    machine: Machine
    model: str | None  # digest of the model whose opinions the judges hold
    continuity: Continuity = field(default_factory=Continuity)
    cutter: Cutter = field(default_factory=Cutter)
    vote: list[Scored] = field(default_factory=list)
    axes: dict[str, Axis] = field(default_factory=dict)
    status: Status = field(default_factory=Status)  # as the latest event gave it
    condition: Condition | None = None  # likewise
    trend: Trend = field(default_factory=Trend)
    timeline: Timeline = field(default_factory=Timeline)
    answer: Answer | None = None  # the operator's latest

    @property
    def cadence(self) -> float | None:
        return self.continuity.cadence

    def hear(self, mark: Mark, axes: Sequence[str], opinions: Sequence[Opinion], parameters: Parameters) -> list[Event]:
        for name, opinion in zip(axes, opinions, strict=True):
            self._axis(name).judge.hear(opinion, parameters)
        return self._announce(mark)

    def see(
        self,
        mark: Mark,
        axes: Sequence[str],
        measurements: Sequence[Features],
        age: float,
        parameters: Parameters,
        *,
        uncounted: float = 0.0,
    ) -> list[Event]:
        for name, measurement in zip(axes, measurements, strict=True):
            axis = self._axis(name)
            axis.judge.see(measurement, self.machine, parameters, uncounted=uncounted)
            axis.age = age
            axis.looks += 1
        self.axes = {name: axis for name, axis in self.axes.items() if age - axis.age < _AXIS_FORGOTTEN}
        self.timeline.note_look(mark.time, quiet=all(axis.judge.quiet for axis in self.axes.values()))
        events = self._announce(mark)
        if (events or age >= self.trend.due) and (point := trend_point(mark.time, self.verdict())):
            self.trend.add(point, age)
        return events

    def conclude(self, parameters: Parameters) -> list[Event]:
        """Settle on the best verdict that the evidence supports, since no more will come."""
        for axis in self.axes.values():
            axis.judge.conclude(parameters)
        stretch = self.cutter.stretch
        return self._announce(stretch.mark(stretch.length)) if stretch else []

    def take_answer(self, answer: Answer, parameters: Parameters) -> Event:
        """A dismissal ends the alarm and keeps the baseline. Any other answer ends all that was known of the signal."""
        if answer.kind == "dismissed":
            for axis in self.axes.values():
                axis.judge.dismiss(parameters)
        else:
            self.axes, self.vote = {}, []
            self.timeline.quiet_at = None
            self.cutter.discard()
        self.answer = answer
        before, self.condition = self.condition, None
        previous, self.status = self.status, self._worst_status()
        self.timeline.note_change(answer.time, before=previous, after=self.status, was=before, now=None)
        verdict = replace(self.verdict(), reason=answer.reason)
        return answer_event(self.id, answer, previous=previous, verdict=verdict)

    def reconfigure(self, machine: Machine, model: str | None) -> None:
        """Take up a new configuration, keeping whatever still holds."""
        if model != self.model:
            self.cutter.change_model()
            self.vote = []
        for axis in self.axes.values():
            if model != self.model:
                axis.judge.change_model()
            if machine != self.machine:
                axis.judge.change_machine(self.machine, machine)
        self.machine, self.model = machine, model

    def verdict(self) -> Verdict:
        """That of the worst axis, with the velocity of whichever moves most and the outlook of whichever grows most."""
        if self.answer and not self.axes:
            return replace(Judge().verdict(), reason=self.answer.reason)
        status, axes, worst = self._worst_status(), self._heard_axes(), self._worst_condition()
        verdicts = [
            replace(axis.judge.verdict(rough=worst is not None), axis=name or None)
            for name, axis in axes.items()
            if axis.judge.status == status
        ]
        verdict = max(verdicts, key=_strength) if verdicts else Judge().verdict()
        if verdict.outlook:
            outlook = most_pressing(axis.judge.outlook.outlook for axis in axes.values() if axis.judge.status.severity)
            verdict = replace(verdict, outlook=outlook)
        if worst:
            verdict = with_condition(verdict, worst)
        if verdict.levels and len(axes) > 1:
            levels = [axis.judge.levels for axis in axes.values() if axis.judge.levels]
            return replace(verdict, levels=with_highest_velocity(verdict.levels, levels))
        return verdict

    def view(self) -> SensorView:
        verdict = self.verdict()
        axis = self.axes.get(verdict.axis or "")
        average = axis.judge.lines.average if axis else None
        time = self.cutter.stretch.end if self.cutter.stretch else None
        return SensorView(self.id, verdict, time, self.trend.points(), picture_of(average) if average else None)

    def _heard_axes(self) -> dict[str, Axis]:
        """An axis that has shown itself once, beside others that are established, may be a stray frame's."""
        if all(axis.looks < 2 for axis in self.axes.values()):
            return self.axes
        return {name: axis for name, axis in self.axes.items() if axis.looks >= 2}

    def _axis(self, name: str) -> Axis:
        if name not in self.axes:
            if len(self.axes) == 2 * limits.MOST_AXES:
                del self.axes[min(self.axes, key=lambda other: (self.axes[other].looks >= 2, self.axes[other].age))]
            self.axes[name] = Axis(age=max((axis.age for axis in self.axes.values()), default=0.0))
        return self.axes[name]

    def _worst_status(self) -> Status:
        """Among equally bad axes the one already announced stays, so that two parts do not take turns."""

        def concern(status: Status) -> tuple[bool, int, int, bool]:
            rank = STATES_BY_CONCERN.index(status.state)
            return status.fault is not None, rank, _SEVERITY.index(status.severity), status == self.status

        return max((axis.judge.status for axis in self._heard_axes().values()), key=concern, default=Status())

    def _worst_condition(self) -> AxisCondition | None:
        return worst_axis({name: axis.judge.conditions for name, axis in self._heard_axes().items()}, self.condition)

    def _announce(self, mark: Mark) -> list[Event]:
        previous, self.status = self.status, self._worst_status()
        worst = self._worst_condition()
        before, self.condition = self.condition, worst.condition if worst else None
        self.timeline.note_change(mark.time, before=previous, after=self.status, was=before, now=self.condition)
        if self.status == previous:
            return [] if self.condition == before else [self._condition_changed(mark)]
        return [make_event(self.id, time=mark.time, position=mark.position, previous=previous, verdict=self.verdict())]

    def _condition_changed(self, mark: Mark) -> Event:
        position = mark.position, self.condition
        event = make_event(self.id, time=mark.time, position=position, previous=self.status, verdict=self.verdict())
        return replace(event, type="bearingwatch.condition.changed")


def with_highest_velocity(levels: Levels, of_axes: list[Levels]) -> Levels:
    """ISO 20816-3 judges a machine by the direction in which it moves most."""
    fastest = max(of_axes, key=lambda axis: axis.velocity_mm_s or 0.0)
    lasting_zone = max((axis.lasting_zone for axis in of_axes if axis.lasting_zone), default=None)
    return replace(levels, velocity_mm_s=fastest.velocity_mm_s, iso_zone=fastest.iso_zone, lasting_zone=lasting_zone)


def _strength(verdict: Verdict) -> tuple[float, float, float]:
    """Ranks axes of one status: by the row that was found, then by the rise over the baseline, then by level."""
    row = verdict.defect_lines.row if verdict.defect_lines and verdict.state != "healthy" else None
    rise_db = verdict.baseline.rise_db if verdict.baseline and verdict.severity else None
    return row.strength_db if row else 0.0, rise_db or 0.0, verdict.levels.rms if verdict.levels else 0.0

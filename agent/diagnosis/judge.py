"""Joins the witnesses into one verdict, and holds all that is remembered about one axis of a sensor.

Each witness keeps its own persistence and hysteresis. One that is alarmed outweighs any that hear nothing, since each
is deaf to some faults; where two name different parts, the defect lines prevail, since a person can check them.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features
from agent.diagnosis.parameters import DEFAULTS, Parameters
from agent.diagnosis.reasons import give_reason
from agent.diagnosis.verdict import Levels, Severity, State, Status, Verdict
from agent.diagnosis.witnesses.activity import Activity
from agent.diagnosis.witnesses.baseline import BaselineWitness
from agent.diagnosis.witnesses.classifier import ClassifierWitness
from agent.diagnosis.witnesses.lines import LinesWitness
from agent.diagnosis.witnesses.severity import Escalation

if TYPE_CHECKING:
    from models.opinion import Opinion

_STUB = 0.4  # of the look before: the leftover end of a stretch
_HAMMERING_DB, _SMOOTH_DB = 3.0, 2.0  # of impulsiveness


class Envelope(NamedTuple):
    hz: np.ndarray
    db: np.ndarray


@dataclass
class Judge:
    status: Status = field(default_factory=Status)
    activity: Activity = field(default_factory=Activity)
    classifier: ClassifierWitness = field(default_factory=ClassifierWitness)
    lines: LinesWitness = field(default_factory=LinesWitness)
    baseline: BaselineWitness = field(default_factory=BaselineWitness)
    escalation: Escalation = field(default_factory=Escalation)
    levels: Levels | None = None
    look_seconds: float = 0.0
    impulsiveness_db: float | None = None
    hammering: bool = False
    suspected: bool = False  # a line stands out, but not enough to raise an alarm
    picture: np.ndarray = field(default_factory=lambda: np.empty(0, np.float16))
    picture_hz: float = 0.0

    @property
    def alarmed(self) -> bool:
        return self.classifier.alarmed or self.lines.alarmed or self.baseline.alarmed

    def hear(self, opinion: "Opinion") -> None:
        if self.activity.cause is None:
            finding = self.classifier.finding
            self.classifier.hear(opinion)
            if self.classifier.finding != finding:
                self._decide()

    def see(self, look: Features, machine: Machine, thresholds: Parameters = DEFAULTS) -> None:
        if look.levels is None and look.flaw is None:
            return
        stub, self.look_seconds = look.seconds < _STUB * self.look_seconds, look.seconds
        if stub:
            return
        self.levels = look.levels
        self.activity.see(look, damaged=self.alarmed or self.suspected or self.hammering)
        if self.activity.woke:
            self.baseline = BaselineWitness()
        if self.activity.cause in (None, "saturated") and look.vibration:
            self._see_vibration(look, machine, thresholds)
        else:
            self.baseline.pause()
        self._decide()

    def conclude(self, thresholds: Parameters = DEFAULTS) -> None:
        """Give the best verdict that the evidence supports, since no more will come."""
        if self.activity.cause is None:
            self.classifier.conclude()
        self.lines.conclude(thresholds)
        self.escalation.conclude()
        self._decide()

    def change_model(self) -> None:
        self.classifier = self.classifier.for_new_model()

    def change_machine(self, old: Machine, new: Machine) -> None:
        if new.bearing != old.bearing:
            self.lines = self.lines.for_new_bearing()
            self.baseline.forget_lines()

    def verdict(self) -> Verdict:
        state, fault, severity = self.status
        classifier, lines, baseline = self.classifier.evidence, self.lines.evidence, self.baseline.evidence
        return Verdict(state, fault, severity, give_reason(self), classifier, self.levels, lines, baseline)

    def envelope(self) -> Envelope | None:
        """The envelope spectrum that the lines' evidence was read from, in decibels over its noise."""
        if not (points := len(self.picture)):
            return None
        return Envelope((np.arange(points) + 0.5) * (self.picture_hz / points), self.picture.astype(np.float32))

    def _see_vibration(self, look: Features, machine: Machine, thresholds: Parameters) -> None:
        assert look.vibration
        reading, vouched = look.vibration.lines, self.classifier.finding == "healthy"
        before = reading.impulsiveness_db if self.impulsiveness_db is None else self.impulsiveness_db
        self.impulsiveness_db = before + (reading.impulsiveness_db - before) / 4
        self.hammering = self.impulsiveness_db > (_SMOOTH_DB if self.hammering else _HAMMERING_DB)

        self.lines.see(reading.evidence, vouched=vouched, thresholds=thresholds)
        if self.lines.evidence is reading.evidence:
            self.picture, self.picture_hz = reading.picture, reading.picture_hz
        if self.activity.cause is None:
            disputed = vouched or self.lines.speaks
            self.baseline.see(
                look, learn=machine.learn, lines=self.lines.strengths, disputed=disputed, limits=thresholds
            )
            if self.baseline.suspect and self.status.fault is None:
                self.lines.sharpen(self.baseline.suspect, thresholds)
        self.suspected = self.lines.suspects(thresholds)
        if self.alarmed or self.suspected:
            self.escalation.see(look, over_baseline_db=self.baseline.level_rise_db)

    def _decide(self) -> None:
        if not self.alarmed:
            if self.escalation.onset_db and not self.suspected:
                self.escalation = Escalation()
            self.status = Status(self._state(fault=False))
            return
        fault = self.lines.part or self.classifier.part or self.status.fault
        severity: Severity = "critical" if self.escalation.critical else "warning"
        self.status = Status(self._state(fault=fault is not None), fault, severity)

    def _state(self, *, fault: bool) -> State:
        if self.activity.stopped:
            return "stopped"
        if self.activity.broken and not (self.activity.cause == "saturated" and self.alarmed):
            return "sensor_fault"
        if self.alarmed:
            return "fault" if fault else "anomalous"
        if self.classifier.finding == "healthy":
            return "healthy"
        learnt = self.baseline.learnt
        if self.suspected:
            return "healthy" if self.status.state == "healthy" or learnt else "unknown"
        # Constant impacts may be damage that was there from the start, so it takes two witnesses to vouch for them.
        by_baseline = any(norm.impulsiveness_db < _HAMMERING_DB for norm in learnt)
        by_lines = self.lines.speaks and (not self.hammering or bool(learnt))
        return "healthy" if by_baseline or by_lines else "unknown"

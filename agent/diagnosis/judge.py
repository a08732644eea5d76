"""Joins the witnesses into one verdict, and holds all that is remembered about one axis of a sensor.

One witness that is alarmed outweighs any that hear nothing, since each is deaf to some faults. Where two name different
parts, the defect lines prevail, since a person can check them.
"""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from agent.diagnosis import reasons
from agent.diagnosis.conditions.context import context_of
from agent.diagnosis.conditions.witness import ConditionWitness
from agent.diagnosis.history.baseline import levels_of, resolution_of
from agent.diagnosis.history.dismissal import Dismissal, Symptoms
from agent.diagnosis.history.gain import Gain
from agent.diagnosis.history.speed import Speedometer
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features, Vibration
from agent.diagnosis.parameters import DEFAULTS, Parameters
from agent.diagnosis.persistence import Persistent
from agent.diagnosis.verdict import Levels, Severity, State, Status, Verdict, Zone
from agent.diagnosis.witnesses.activity import Activity, Falls
from agent.diagnosis.witnesses.baseline import BaselineWitness, Others
from agent.diagnosis.witnesses.classifier import ClassifierWitness
from agent.diagnosis.witnesses.lines import LinesWitness
from agent.diagnosis.witnesses.outlook import OutlookWitness
from agent.diagnosis.witnesses.severity import Escalation

if TYPE_CHECKING:
    from models.opinion import Opinion


@dataclass
class Judge:
    status: Status = field(default_factory=Status)
    activity: Activity = field(default_factory=Activity)
    classifier: ClassifierWitness = field(default_factory=ClassifierWitness)
    lines: LinesWitness = field(default_factory=LinesWitness)
    baseline: BaselineWitness = field(default_factory=BaselineWitness)
    escalation: Escalation = field(default_factory=Escalation)
    outlook: OutlookWitness = field(default_factory=OutlookWitness)
    dismissal: Dismissal = field(default_factory=Dismissal)
    conditions: ConditionWitness = field(default_factory=ConditionWitness)
    gain: Gain = field(default_factory=Gain)
    speedometer: Speedometer = field(default_factory=Speedometer)
    levels: Levels | None = None
    zone: Persistent[Zone | None] = field(default_factory=lambda: Persistent.of(None))
    look_seconds: float = 0.0

    @property
    def alarmed(self) -> bool:
        back = self.outlook.dismissed and self.dismissal.grown.on  # needs no witness to find it a second time
        return self.classifier.alarmed or self.lines.alarm.on or self.baseline.alarm.on or back

    @property
    def heading_for_alarm(self) -> bool:
        """Whether the latest looks speak for raising one, or for keeping the one that is open."""
        return self.classifier.alarmed or self.lines.alarm.state.pending or self.baseline.alarm.state.pending

    @property
    def amiss(self) -> bool:
        """Whether there is an alarm or a suspicion, or the start of one."""
        suspect = self.lines.suspect.on or self.lines.suspect.state.pending or self.dismissal.doubt.on
        return self.alarmed or self.heading_for_alarm or suspect

    @property
    def quiet(self) -> bool:
        """A dismissal only passes over what is there."""
        return self.status.state == "healthy" and not self.amiss and self.dismissal.normal is None

    def hear(self, opinion: "Opinion", parameters: Parameters = DEFAULTS) -> None:
        if self.activity.stopped or self.activity.flaw.value:
            return
        finding = self.classifier.finding.value
        self.classifier.hear(opinion, parameters, dismissed=self.dismissal.findings)
        if self.classifier.finding.value != finding:
            self._decide(parameters)

    def see(
        self, look: Features, machine: Machine, parameters: Parameters = DEFAULTS, *, uncounted: float = 0.0
    ) -> None:
        """`uncounted` seconds have passed, in long rests, beyond the look's age."""
        if look.levels is None and look.flaw is None:
            return
        stub = look.seconds < parameters.stub_share * self.look_seconds  # the leftover end of a stretch
        self.look_seconds = look.seconds
        if stub:
            return
        self._see_levels(look.levels, parameters)
        elapsed = look.age + uncounted
        if look.vibration:
            self._see_vibration(look, look.vibration, machine, parameters, elapsed=elapsed)
        else:
            self.activity.see(look, Falls(), parameters)
            self._pause(look.age, elapsed=elapsed)
        self._decide(parameters)

    def conclude(self, parameters: Parameters = DEFAULTS) -> None:
        """Give the best verdict that the evidence supports, since no more will come."""
        if not (self.activity.stopped or self.activity.flaw.value):
            self.classifier.conclude()
        self.lines.conclude(parameters)
        if self.lines.average and self.lines.average.looks < parameters.zone_looks:
            self.conditions.conclude()
        self.escalation.conclude()
        self._decide(parameters)

    def dismiss(self, parameters: Parameters = DEFAULTS) -> None:
        """Take whatever is amiss for normal here."""
        if self.amiss:
            self._make_normal(parameters)
        self.conditions.dismiss(parameters)
        self.status = Status(self.status.state)  # so that it does not pass for a repair
        self._decide(parameters)

    def change_model(self) -> None:
        self.classifier = self.classifier.for_new_model()

    def change_machine(self, old: Machine, new: Machine) -> None:
        """An alarm stands until the signal clears it, and the history is of the signal alone."""
        if old.rpm and new.rpm != old.rpm and not self.speedometer.measured:
            self.speedometer.forget_rpm()
        if old.scale and new.scale:
            self.gain.expected_db += 20 * math.log10(new.scale / old.scale)

    def verdict(self, *, rough: bool = False) -> Verdict:
        """`rough` is for a sensor that has a condition, which may be that of another axis."""
        state, fault, severity = self.status
        testimony = reasons.Testimony(
            self.activity, self.classifier, self.lines, self.baseline, self.escalation, self.dismissal, rough
        )
        reason = reasons.give_reason(self.status, testimony)
        evidence = self.classifier.evidence, self.levels, self.lines.evidence, self.baseline.evidence
        return Verdict(state, fault, severity, reason, *evidence, outlook=self.outlook.outlook if severity else None)

    def _see_levels(self, levels: Levels | None, parameters: Parameters) -> None:
        zone = levels.iso_zone if levels else None
        lasting, pending = self.zone.value or "", self.zone.pending or ""
        if zone and min(zone, pending) > lasting:  # a look in D bears out one in C, and the reverse, as far as C
            zone = self.zone.candidate = min(zone, self.zone.pending or zone)
        self.zone.observe(zone, needed=parameters.zone_looks)
        self.levels = levels and replace(levels, lasting_zone=self.zone.value)

    def _see_vibration(
        self, look: Features, vibration: Vibration, machine: Machine, parameters: Parameters, *, elapsed: float
    ) -> None:
        # 1. Put the look on the scale of the sensor's history.
        assert look.levels
        if not look.flaw:
            self.gain.see(vibration, look.levels.unit, parameters)
        levels = levels_of(vibration, gain_db=self.gain.db)
        speed = self.speedometer.read(vibration, look.running_rpm, parameters)

        # 2. Does the machine run?
        falls = self.baseline.falls(levels, resolution_of(vibration), speed=speed, parameters=parameters)
        self.activity.see(look, falls, parameters)
        if self.activity.stopped or self.activity.flaw.value not in (None, "saturated"):
            self._pause(look.age, elapsed=elapsed)
            return

        # 3. Hear the witnesses. Lines can be read in a saturated signal, and in one that may be of rest.
        surely_running = self.activity.motion == "running"
        learnt = self.baseline.evidence.learnt == 1
        dismissed_unseen = self.dismissal.awaits_look
        running = self.baseline.running
        critical = self.escalation.critical.pending
        dismissed = self.dismissal.see(
            levels, resolution_of(vibration), speed=speed, now=running, critical=critical, parameters=parameters
        )
        risen = self.lines.see(
            look,
            machine,
            speed=speed,
            running=running,
            learnt=learnt,
            may_clear=surely_running,
            dismissal=self.dismissal,
            parameters=parameters,
        )
        others = Others(
            alarmed=self.lines.alarm.on or self.classifier.alarmed,
            suspect=self.lines.forbids_clearing,
            row_risen=risen is not None,
            dismissed=dismissed,
        )
        if surely_running and not self.activity.flaw.value:
            rises = self.baseline.see(
                look, levels, speed=speed, learn=machine.learn, others=others, parameters=parameters
            )
            calm = self.lines.vouches and not self.baseline.alarm.state.pending
            self.classifier.see_others(calm=calm, parameters=parameters)
            context = context_of(
                vibration, self.lines, rises, part_named=bool(self.status.fault), parameters=parameters
            )
            self.conditions.see(look, machine, context, running=self.baseline.running, parameters=parameters)
        else:
            self.baseline.pause()

        # 4. Keep what a dismissal would make normal.
        self.dismissal.shown.note_finding(self.classifier.finding.value)
        if dismissed_unseen:
            self._make_normal(parameters)
        elif not self.amiss:
            self.dismissal.shown = Symptoms()

        # 5. Name and grade what they found.
        if self.alarmed:
            self.lines.name_risen(risen, parameters)
        self.outlook.course.pass_time(elapsed, running=surely_running)
        if surely_running:
            alarmed = self.alarmed or self.heading_for_alarm
            self.outlook.see(look, levels, speed=speed, alarmed=alarmed, parameters=parameters)
        if self.alarmed or self._is_graded_unalarmed:
            self.escalation.see(
                look.levels,
                self.outlook.course.points,
                look_db=levels,
                speed=speed,
                rise_db=self.baseline.level_rise_db or 0.0,
                of_bearing=others.alarmed or (self.outlook.dismissed and self.dismissal.of_bearing),
                parameters=parameters,
            )

    @property
    def _is_graded_unalarmed(self) -> bool:
        """An alarm is graded from its first sign, and under a dismissal, so that it comes back as bad as it is."""
        return self.lines.alarm.state.pending or self.outlook.dismissed

    def _pause(self, age: float, *, elapsed: float) -> None:
        self.baseline.pause()
        self.lines.pause(age)
        self.outlook.course.pass_time(elapsed, running=False)

    def _make_normal(self, parameters: Parameters) -> None:
        for finding in (self.status.fault, self.classifier.finding.value, self.classifier.finding.pending):
            self.dismissal.shown.note_finding(finding)
        of_bearing = self.lines.alarm.on or self.classifier.alarmed
        if self.alarmed:
            self.outlook.dismiss()
        self.dismissal.dismiss(of_bearing=of_bearing, critical=self.escalation.critical.value, parameters=parameters)
        for witness in (self.classifier, self.lines, self.baseline):
            witness.dismiss()

    def _decide(self, parameters: Parameters) -> None:
        if self.alarmed:
            fault = self.lines.part.value or self.classifier.part or self.status.fault
            severity: Severity = "critical" if self.escalation.critical.value else "warning"
            self.status = Status(self._state("fault" if fault else "anomalous"), fault, severity)
            return
        if self.status.severity:  # the alarm has just cleared
            self.baseline.forget_unsound()
            self.lines.part.set(None)
            self.lines.suspect.state.set(False)
        if self.escalation.onset_db and not self._is_graded_unalarmed:
            self.escalation = Escalation()
        self.status = Status(self._state(self._without_alarm(parameters)))

    def _without_alarm(self, parameters: Parameters) -> State:
        if self.lines.suspect.on or self.dismissal.doubt.on:
            return "suspect"
        if self.classifier.vouches:
            return "healthy"
        if self.activity.motion == "unclear":
            return "unknown"
        if self.lines.suspect.state.pending and self.status.state == "healthy":
            return "healthy"
        vouched = self.lines.vouches or self.baseline.vouches(parameters) or self.dismissal.stands
        return "healthy" if vouched else "unknown"

    def _state(self, of_bearing: State) -> State:
        if self.activity.stopped:
            return "stopped"
        flaw = self.activity.flaw.value
        if flaw and not (flaw == "saturated" and self.alarmed):
            return "sensor_fault"
        return of_bearing

"""The condition that has lasted. It follows the witnesses of bearing damage, and has no say in their alarms."""

from dataclasses import dataclass, field

from agent.diagnosis.conditions.causes import Cause, find_cause
from agent.diagnosis.conditions.context import Context
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Alarm, Persistent
from agent.diagnosis.verdict import Condition, ConditionEvidence, Quantity


@dataclass
class ConditionWitness:
    high: Alarm = field(default_factory=Alarm.quiet)
    cause: Persistent[Cause | None] = field(default_factory=lambda: Persistent.of(None))
    latest: ConditionEvidence | None = None  # of the latest look that showed the cause
    allowed_db: dict[Quantity, float] = field(default_factory=dict)  # over the limits, since a dismissal

    @property
    def condition(self) -> Condition | None:
        return self.cause.value if self.high.on and self.cause.value != "unclear" else None

    @property
    def evidence(self) -> ConditionEvidence | None:
        return self.latest if self.high.on else None

    def see(
        self, look: Features, machine: Machine, context: Context, *, running: float, parameters: Parameters
    ) -> None:
        """Take in a look of a machine that has run for `running` seconds."""
        favoured = self.cause.value if self.high.state.pending or self.high.on else None
        found = find_cause(look, machine, context, favoured=favoured, allowed_db=self.allowed_db, parameters=parameters)
        wait = min(running * parameters.share_of_running, parameters.longest_wait)  # sits out a start
        if found:
            if self.high.on:
                self.cause.observe(found.cause, needed=parameters.looks_to_clear, now=running, wait=wait)
            else:
                self.cause.set(found.cause)
            if found.cause == self.cause.value:
                self.latest = found.evidence
        to_raise, to_clear = parameters.zone_looks, parameters.looks_to_clear
        self.high.observe(
            high=bool(found), calm=not found, to_raise=to_raise, to_clear=to_clear, now=running, wait=wait
        )

    def dismiss(self, parameters: Parameters) -> None:
        """Take the present level for normal here."""
        if self.latest and (self.high.on or self.high.state.pending):
            normal_db = max(self.latest.excess_db, 0.0)
            self.allowed_db = self.allowed_db | {self.latest.measure: normal_db + parameters.growth_db}
        self.high = Alarm.quiet()

    def conclude(self) -> None:
        """For a recording of one look, which is judged on that."""
        self.high.state.set(self.high.state.pending)

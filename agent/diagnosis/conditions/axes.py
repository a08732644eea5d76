"""One condition for a sensor, from those of its axes. It need not be of the axis that shows the bearing worst."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from agent.diagnosis.conditions.witness import ConditionWitness
from agent.diagnosis.conditions.wording import describe
from agent.diagnosis.verdict import Condition, ConditionEvidence, Verdict

_LEAD_DB = 6.0  # that an axis needs to displace the condition that was announced


class AxisCondition(NamedTuple):
    axis: str
    condition: Condition | None
    evidence: ConditionEvidence


def worst_axis(witnesses: Mapping[str, ConditionWitness], announced: Condition | None) -> AxisCondition | None:
    """Of those that vibrate too much. One that shows a cause comes first."""

    def concern(one: AxisCondition) -> tuple[bool, float]:
        return one.condition is not None, one.evidence.excess_db + _LEAD_DB * (one.condition == announced)

    high = [AxisCondition(name, one.condition, one.evidence) for name, one in witnesses.items() if one.evidence]
    return max(high, key=concern, default=None)


def with_condition(verdict: Verdict, worst: AxisCondition) -> Verdict:
    """The reason begins with what matters most, since a list may show no more than that."""
    evidence = replace(worst.evidence, axis=worst.axis or None)
    resting = verdict.state in ("stopped", "sensor_fault")
    sentence = describe(worst.condition, evidence, earlier=resting)
    reason = f"{verdict.reason} {sentence}" if verdict.severity or resting else f"{sentence} {verdict.reason}"
    return replace(verdict, reason=reason, condition=worst.condition, condition_evidence=evidence)

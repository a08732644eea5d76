"""The whole fleet as the latest summaries give it, and which of it is worst."""

from collections import defaultdict
from dataclasses import dataclass, field

from agent.core.frames.rejected import Refusal
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis.verdict import STATES_BY_CONCERN, Severity, State, Verdict

_SEVERITIES = (None, "warning", "critical")
_TRENDS = (None, "steady", "growing", "jumped")

Concern = tuple[float, ...]  # the higher, the sooner someone should look


@dataclass(frozen=True)
class Plant:
    """Of all the agents of one group."""

    sensors: dict[str, Summary] = field(default_factory=dict)
    machines: dict[str, MachineVerdict] = field(default_factory=dict)
    written_at: dict[str, float] = field(default_factory=dict)  # the wall time of each sensor's summary
    refusals: dict[str, Refusal] = field(default_factory=dict)  # their sensors need have no summary

    def has_outlived(self, sensor: str, refusal: Refusal) -> bool:
        """Whether the sensor has been heard since, perhaps by a process that knows of no refusal."""
        return self.written_at.get(sensor, 0.0) > refusal.time and self.sensors[sensor].verdict.state != "silent"

    def members(self) -> dict[str | None, list[Summary]]:
        """Each machine's sensors; under None, those that have no machine."""
        members: defaultdict[str | None, list[Summary]] = defaultdict(list)
        for summary in self.sensors.values():
            members[summary.machine].append(summary)
        return dict(members)


def concern(verdict: Verdict) -> Concern:
    """By severity, then by how the damage grows, then by state, then by level."""
    return _standing(verdict.state, verdict.severity, verdict) + _levels(verdict)


def machine_concern(machine: MachineVerdict, sensors: list[Summary]) -> Concern:
    """It compares with a lone sensor's `concern`. A machine goes by the sensors that it blames, if there are any."""
    blamed = [summary for summary in sensors if summary.sensor in machine.damaged_at]
    worst = max((summary.verdict for summary in blamed or sensors), key=concern, default=None)
    if worst is None:
        return _standing(machine.state, machine.severity, None)
    return _standing(machine.state, machine.severity, worst) + _levels(worst)


def _standing(state: State, severity: Severity | None, verdict: Verdict | None) -> Concern:
    trend = verdict.outlook.trend if severity and verdict and verdict.outlook else None
    has_condition = bool(verdict and verdict.condition)
    return _SEVERITIES.index(severity), _TRENDS.index(trend) > 1, has_condition, STATES_BY_CONCERN.index(state)


def _levels(verdict: Verdict) -> Concern:
    levels = verdict.levels
    return (levels.rms_g or 0.0, levels.kurtosis) if levels else (0.0, 0.0)

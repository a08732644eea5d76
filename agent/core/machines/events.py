"""A change of a machine's verdict as a CloudEvent."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from agent.config.fields import format_time
from agent.core.events import CloudEvent, as_subject, event_id
from agent.core.machines.verdict import Damage, MachineVerdict
from agent.diagnosis.verdict import Condition, Part, Severity, State


@dataclass(frozen=True)
class Standing:
    """The part of a machine's verdict whose change is an event."""

    state: State = "unknown"
    severity: Severity | None = None
    damage: tuple[tuple[str, Part | None, Severity], ...] = ()
    candidates: tuple[str, ...] = ()
    condition: Condition | None = None


@dataclass(frozen=True)
class MachineChange:
    """The new verdict, and the state before it."""

    name: str
    state: State
    severity: Severity | None
    reason: str
    damaged_at: tuple[str, ...]
    candidates: tuple[str, ...]
    damage: tuple[Damage, ...]
    condition: Condition | None
    previous: State


class MachineEvent(CloudEvent, kw_only=True):
    """A change in what bearingwatch says about one machine: CloudEvents 1.0, structured JSON."""

    type: Literal["bearingwatch.machine.changed"] = "bearingwatch.machine.changed"  # type: ignore[assignment]
    data: MachineChange  # type: ignore[assignment]


def standing_of(verdict: MachineVerdict) -> Standing:
    damage = tuple((one.sensor, one.fault, one.severity) for one in verdict.damage)
    return Standing(verdict.state, verdict.severity, damage, tuple(sorted(verdict.candidates)), verdict.condition)


def encode_event(verdict: MachineVerdict, *, previous: Standing, number: int, time: float, group: str) -> bytes:
    """`number` counts the machine's events, so that the same change, found twice, has one id."""
    change = MachineChange(
        name=verdict.name,
        state=verdict.state,
        severity=verdict.severity,
        reason=verdict.reason,
        damaged_at=verdict.damaged_at,
        candidates=verdict.candidates,
        damage=verdict.damage,
        condition=verdict.condition,
        previous=previous.state,
    )
    event = MachineEvent(
        id=event_id(["machine", verdict.name, number, verdict.since, previous, standing_of(verdict)]),
        subject=as_subject(verdict.name),
        time=format_time(time),
        group=as_subject(group),
        data=change,
    )
    return msgspec.json.encode(event)

"""A change of verdict as a CloudEvent."""

import re
import uuid
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import quote

import msgspec

from agent.config.fields import format_time
from agent.core.answers import Answer
from agent.diagnosis.verdict import State, Status, Verdict

EventType = Literal[
    "bearingwatch.fault.raised",
    "bearingwatch.fault.changed",
    "bearingwatch.fault.cleared",
    "bearingwatch.state.changed",
    "bearingwatch.condition.changed",
]

_ID_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:bearingwatch:event")
# CloudEvents allows no control character in an attribute, and none of Unicode's noncharacters.
_PLANE_ENDS = "".join(chr(plane << 16 | end) for plane in range(17) for end in (0xFFFE, 0xFFFF))
_DISALLOWED = re.compile(rf"[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef{_PLANE_ENDS}]")


@dataclass(frozen=True, kw_only=True)
class Change(Verdict):
    """The new verdict, the state before it, and the operator's answer if that was the cause."""

    previous: State
    answer: Answer | None = None


class CloudEvent(msgspec.Struct, kw_only=True):
    """A change in what bearingwatch says about one sensor: CloudEvents 1.0, structured JSON."""

    specversion: Literal["1.0"] = "1.0"
    id: str
    source: str = "urn:bearingwatch"
    type: EventType
    subject: str
    time: str
    group: str | msgspec.UnsetType = msgspec.UNSET  # of the agents that sent it; 0.1.0 gave none
    datacontenttype: Literal["application/json"] = "application/json"
    data: Change


@dataclass(frozen=True)
class Event:
    sensor: str
    id: str
    type: EventType
    time: float  # stream time, in epoch seconds
    verdict: Verdict
    previous: Status
    answer: Answer | None = None

    def encode(self, group: str | None = None) -> bytes:
        data = Change(**vars(self.verdict), previous=self.previous.state, answer=self.answer)
        subject = as_subject(self.sensor)
        event = CloudEvent(id=self.id, type=self.type, subject=subject, time=format_time(self.time), data=data)
        if group:
            event.group = as_subject(group)
        return msgspec.json.encode(event)


def as_subject(name: str) -> str:
    """The name, with whatever CloudEvents disallows percent-encoded."""
    return _DISALLOWED.sub(lambda character: quote(character[0]), name)


def event_id(change: list[object]) -> str:
    return str(uuid.uuid5(_ID_NAMESPACE, msgspec.json.encode(change).decode()))


def make_event(sensor: str, *, time: float, position: object, previous: Status, verdict: Verdict) -> Event:
    """`position` names the place in the sensor's stream, so that the same change, found twice, has one id."""
    status = Status(verdict.state, verdict.fault, verdict.severity)
    identity = event_id([sensor, position, previous, status])
    return Event(sensor, identity, _type(previous, status), time, verdict, previous)


def answer_event(sensor: str, answer: Answer, *, previous: Status, verdict: Verdict) -> Event:
    """An answer is announced even if it changes nothing."""
    event = make_event(sensor, time=answer.time, position=answer, previous=previous, verdict=verdict)
    return replace(event, answer=answer)


def _type(before: Status, after: Status) -> EventType:
    if after.fault and not before.fault:
        return "bearingwatch.fault.raised"
    if before.fault and not after.fault:
        return "bearingwatch.fault.cleared"
    if after.fault and (after.fault, after.severity) != (before.fault, before.severity):
        return "bearingwatch.fault.changed"
    return "bearingwatch.state.changed"

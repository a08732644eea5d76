"""An operator's answer as a record on the frames topic, so that it takes effect between the same two frames every time.

All of it is in the headers and the value is empty, so that nothing which does not know it can take it for samples.
"""

from typing import NamedTuple, get_args

from kafka.consumer.fetcher import ConsumerRecord

from agent.config import limits
from agent.core.answers import Answer, AnswerKind
from agent.core.frames.decode import sensor_of
from models.card import Part

_COMMAND, _GROUP, _NOTE, _FOUND = (f"bearingwatch-{name}" for name in ("command", "group", "note", "found"))
_MAYBE_ELSEWHERE = ("bearingwatch-place", b"maybe elsewhere")
_VERBS: dict[AnswerKind, bytes] = {"repaired": b"reset", "dismissed": b"dismiss", "forgotten": b"forget"}
_KINDS = {(_COMMAND, verb): kind for kind, verb in _VERBS.items()}
_PARTS = {part.encode(): part for part in get_args(Part)}


class Command(NamedTuple):
    sensor: str
    answer: Answer
    group: str | None  # the only one that it is for

    def is_for(self, group: str) -> bool:
        return self.group in (None, group)


def command_headers(answer: Answer, group: str) -> list[tuple[str, bytes]]:
    """A repair is a fact of the machine, for every group. Any other answer is to what one group has said."""
    texts = {_GROUP: None if answer.kind == "repaired" else group, _NOTE: answer.note, _FOUND: answer.found}
    headers = [(_COMMAND, _VERBS[answer.kind]), *((name, text.encode()) for name, text in texts.items() if text)]
    return [*headers, _MAYBE_ELSEWHERE] if answer.maybe_elsewhere else headers


def is_command(record: ConsumerRecord) -> bool:
    return not _KINDS.keys().isdisjoint(record.headers)


def read_command(record: ConsumerRecord) -> Command:
    """Of a record that `is_command`. Any program may have written it, so what makes no sense is left out."""
    kind = next(_KINDS[header] for header in record.headers if header in _KINDS)
    headers = {name: value for name, value in record.headers if value}
    note = headers.get(_NOTE, b"").decode(errors="replace")[: limits.LONGEST_NOTE]
    found = _PARTS.get(headers.get(_FOUND, b"")) if kind == "repaired" else None
    time = min(max(record.timestamp / 1000, 0), limits.LATEST_TIME - 1)
    group = headers.get(_GROUP, b"").decode(errors="replace")
    answer = Answer(kind, time, note or None, found, maybe_elsewhere=_MAYBE_ELSEWHERE in record.headers)
    return Command(sensor_of(record.key) or "", answer, group or None)

"""The records of the machines topic. It is compacted, and holds the latest for each sensor, refusal and machine."""

from typing import Literal

import msgspec

from agent.config.kafka import KafkaSettings
from agent.core.frames.rejected import Refusal
from agent.core.machines.events import Standing
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.service.transport.writer import Record


class Key(msgspec.Struct, frozen=True, omit_defaults=True):
    machine: str | None
    sensor: str | None  # null for the machine's own record
    group: str
    refused: bool = False  # the record is of the sensor's rejected frames, and lies beside its summary


class SensorRecord(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    written_at: float  # wall time
    rank: tuple[int, int]  # that of the sensor's place in its stream
    summary: Summary

    @property
    def is_last(self) -> bool:
        return self.summary.answer is not None and self.summary.answer.kind == "forgotten"

    def repeats(self, held: "SensorRecord") -> bool:
        """Whether it is from before `held` in the same stream, as when frames are judged again after a crash."""
        return self.rank[0] == held.rank[0] and self.rank[1] < held.rank[1]


class MachineRecord(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    revision: int = 0
    events: int = 0  # how many it has had
    announced: Standing = Standing()  # by the latest of them
    verdict: MachineVerdict


class RefusalRecord(msgspec.Struct, frozen=True, kw_only=True):
    """The fields of a `Refusal`."""

    format: Literal[1] = 1
    why: str
    frames: int
    time: float
    lapses: float


def refusal_record(kafka: KafkaSettings, sensor: str, refusal: Refusal | None) -> Record:
    """Without a refusal, it deletes the sensor's."""
    key = msgspec.json.encode(Key(None, sensor, kafka.group, refused=True))
    value = None if refusal is None else msgspec.json.encode(RefusalRecord(**refusal._asdict()))
    return Record(kafka.machines_topic, value, key)


def record_for(
    kafka: KafkaSettings, *, machine: str | None, sensor: str | None, value: SensorRecord | MachineRecord | None
) -> Record:
    """Without a value, it deletes what the topic holds under that key."""
    key = msgspec.json.encode(Key(machine, sensor, kafka.group))
    return Record(kafka.machines_topic, None if value is None else msgspec.json.encode(value), key)

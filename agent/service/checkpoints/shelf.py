"""The records that one owner keeps of one sensor: its checkpoint, and the parts that this refers to."""

import uuid
from itertools import count
from typing import NamedTuple

from agent.config.kafka import KafkaSettings
from agent.core.sensor import Sensor
from agent.service.checkpoints.store import Slot
from agent.service.checkpoints.trail import Trail
from agent.service.transport.writer import Record
from agent.state.checkpoint import encode_checkpoint
from agent.state.head import PART_BYTES, Head
from agent.state.place import Place, store_place
from agent.state.record import Key, encode_key, encode_value


class Stocked(NamedTuple):
    parts: list[Record]  # to be written before the checkpoint
    checkpoint: Record
    superseded: list[Slot]  # to be deleted after it


class Shelf:
    def __init__(self, kafka: KafkaSettings, sensor: str, partition: int) -> None:
        self._topic = kafka.state_topic
        self._slot = Slot(Key(kafka.group, sensor, owner=uuid.uuid4().hex[-16:]), partition)
        self._numbers = count()  # none is used twice, so that a part is never replaced under a checkpoint's feet
        self._parts: tuple[int, ...] = ()  # that the latest checkpoint refers to

    def slots(self) -> list[Slot]:
        return [self._slot, *map(self._slot.part, self._parts)]

    def stock(self, sensor: Sensor, place: Place, trail: Trail) -> Stocked:
        """The records that bring the shelf up to date."""
        parts = []

        def add_part(value: bytes) -> int:
            number = next(self._numbers)
            parts.append(state_record(self._topic, self._slot.part(number), value))
            return number

        checkpoint = encode_checkpoint(sensor, samples=False)
        first, *others = (checkpoint[start : start + PART_BYTES] for start in range(0, len(checkpoint), PART_BYTES))
        head = Head(
            place=store_place(place),
            overflow=tuple(add_part(other) for other in others),
            open_look=trail.store(sensor.cutter.stretch, add_part),
        )
        superseded = [self._slot.part(number) for number in set(self._parts) - set(head.parts)]
        self._parts = head.parts
        return Stocked(parts, state_record(self._topic, self._slot, encode_value(head, first)), superseded)


def state_record(topic: str, slot: Slot, value: bytes | None) -> Record:
    return Record(topic, value, encode_key(slot.key), partition=slot.partition)

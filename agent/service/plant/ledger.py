"""What the machines topic says, taken in record by record."""

import logging
from collections import defaultdict
from typing import NamedTuple

import msgspec
from kafka.consumer.fetcher import ConsumerRecord

from agent.config.kafka import KafkaSettings
from agent.core.frames.rejected import Refusal
from agent.core.machines.plant import Plant
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.service.plant.records import Key, MachineRecord, RefusalRecord, SensorRecord
from agent.service.transport.writer import Record

log = logging.getLogger(__name__)

_decode_key = msgspec.json.Decoder(Key).decode
_decode_sensor = msgspec.json.Decoder(SensorRecord).decode
_decode_refusal = msgspec.json.Decoder(RefusalRecord).decode
_decode_machine = msgspec.json.Decoder(MachineRecord).decode


class _Slot(NamedTuple):
    """What compaction keeps one record of."""

    key: bytes
    partition: int


class Ledger:
    def __init__(self, kafka: KafkaSettings) -> None:
        self._kafka = kafka
        self._slots: defaultdict[str, dict[_Slot, SensorRecord]] = defaultdict(dict)  # several after a sensor's move
        self._untidy: set[str] = set()  # sensors with records that should be deleted
        self._summaries: dict[str, Summary] = {}
        self._written_at: dict[str, float] = {}
        self._members: defaultdict[str, dict[str, Summary]] = defaultdict(dict)
        self._refusals: dict[_Slot, tuple[str, Refusal]] = {}  # each with its sensor
        self.machines: dict[str, MachineRecord] = {}
        self.changed: set[str] = set()  # machines with a summary that has yet to be judged

    def note(self, record: ConsumerRecord) -> None:
        try:
            key = _decode_key(record.key or b"")
            if key.group != self._kafka.group:
                return
            if key.sensor is not None and key.refused:
                self._note_refusal(key.sensor, _Slot(record.key, record.partition), record.value)
            elif key.sensor is not None:
                value = None if record.value is None else _decode_sensor(record.value)
                if value and value.summary.sensor != key.sensor:
                    raise msgspec.DecodeError("its key names another sensor")
                self._note_sensor(key.sensor, _Slot(record.key, record.partition), value)
            elif key.machine is not None:
                self._note_machine(key.machine, None if record.value is None else _decode_machine(record.value))
        except msgspec.DecodeError as error:
            where = f"{record.topic} partition {record.partition} offset {record.offset}"
            log.warning("passed over the record at %s: %s", where, error, extra={"kind": "summary"})

    def names(self) -> set[str]:
        """Of the machines that have a sensor or a verdict."""
        return self._members.keys() | self.machines.keys()

    def members(self, machine: str) -> list[Summary]:
        return list(self._members.get(machine, {}).values())

    def record_of(self, machine: str) -> MachineRecord:
        return self.machines.get(machine) or MachineRecord(verdict=MachineVerdict(machine))

    def plant(self) -> Plant:
        """A copy, which any thread may keep."""
        machines = {name: self.record_of(name).verdict for name in self._members}
        refusals = dict(sorted(self._refusals.values(), key=lambda entry: entry[1].time))
        return Plant(self._summaries.copy(), machines, self._written_at.copy(), refusals)

    def take_ended_refusals(self, plant: Plant, *, now: float) -> list[Record]:
        """Their tombstones. The agent that wrote one may be long gone, and its id may never come again."""
        ended = [
            slot
            for slot, (sensor, refusal) in self._refusals.items()
            if refusal.lapses < now or plant.has_outlived(sensor, refusal)
        ]
        for slot in ended:
            del self._refusals[slot]
        return self._deleting(ended)

    def tombstones(self) -> list[Record]:
        """For what sensors left under another machine or partition, and for all of those that are forgotten.

        A forgotten sensor's last record goes only once the others have, or one of them would be taken for its newest.
        """
        stale = []
        for sensor in self._untidy:
            slots = _oldest_first(self._slots[sensor])
            stale += slots[:-1] or slots
        self._untidy = set()
        return self._deleting(stale)

    def _deleting(self, slots: list[_Slot]) -> list[Record]:
        return [Record(self._kafka.machines_topic, None, slot.key, partition=slot.partition) for slot in slots]

    def _note_refusal(self, sensor: str, slot: _Slot, value: bytes | None) -> None:
        if value is None:
            self._refusals.pop(slot, None)
        else:
            stored = _decode_refusal(value)
            self._refusals[slot] = sensor, Refusal(stored.why, stored.frames, stored.time, stored.lapses)

    def _note_sensor(self, sensor: str, slot: _Slot, value: SensorRecord | None) -> None:
        slots = self._slots[sensor]
        if value is None:
            slots.pop(slot, None)
        elif slot in slots and value.repeats(slots[slot]):
            return
        else:
            slots[slot] = value

        if before := self._summaries.get(sensor):
            self._leave(before)
        self._untidy.discard(sensor)
        if not slots:
            del self._slots[sensor]
            return
        newest = slots[_oldest_first(slots)[-1]]
        if not newest.is_last:
            self._enter(newest)
        if newest.is_last or len(slots) > 1:
            self._untidy.add(sensor)

    def _leave(self, summary: Summary) -> None:
        del self._summaries[summary.sensor], self._written_at[summary.sensor]
        if summary.machine is not None:
            self.changed.add(summary.machine)
            del self._members[summary.machine][summary.sensor]
            if not self._members[summary.machine]:
                del self._members[summary.machine]

    def _enter(self, record: SensorRecord) -> None:
        summary = record.summary
        self._summaries[summary.sensor], self._written_at[summary.sensor] = summary, record.written_at
        if summary.machine is not None:
            self.changed.add(summary.machine)
            self._members[summary.machine][summary.sensor] = summary

    def _note_machine(self, machine: str, value: MachineRecord | None) -> None:
        """An agent reads its own records too, by which time it may have written later ones."""
        if value is None:
            if machine not in self._members:
                self.machines.pop(machine, None)
        elif value.revision > self.record_of(machine).revision:
            self.machines[machine] = value
            self.changed.add(machine)


def _oldest_first(slots: dict[_Slot, SensorRecord]) -> list[_Slot]:
    return sorted(slots, key=lambda slot: slots[slot].written_at)

"""The sensors that this agent owns: taken up from their checkpoints, followed through the input, saved, let go."""

import logging
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from kafka.consumer.fetcher import ConsumerRecord

from agent.config.kafka import KafkaSettings
from agent.core.fleet import Fleet
from agent.service.checkpoints.store import Entry, Slot, Store
from agent.service.transport.outbox import Letter
from agent.state.checkpoint import decode_checkpoint, encode_checkpoint
from agent.state.record import Key, Place, decode_place, encode_key, encode_value
from agent.state.schema import CheckpointError

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Owned:
    place: Place
    slot: Slot | None = None  # where this agent stores it, once it has
    superseded: list[Slot] = field(default_factory=list)


class Roster:
    def __init__(self, kafka: KafkaSettings, store: Store, fleet: Fleet) -> None:
        self._kafka, self._store, self._fleet = kafka, store, fleet
        self._owned: dict[str, _Owned] = {}
        self._unsaved: set[str] = set()
        self._superseded: list[Slot] = []
        self._elsewhere = store.partitions  # state partitions that other agents may write
        self.partitions: frozenset[int] = frozenset()
        self.places: dict[str, Place] = {}
        self.unreadable: set[str] = set()

    def assign(self, partitions: frozenset[int]) -> None:
        """Let go of the sensors of every other partition, and take up those of the new ones."""
        self.partitions = partitions
        for sensor in [sensor for sensor, place in self.places.items() if place.home not in partitions]:
            self.drop(sensor)
        self.unreadable &= self.places.keys()
        if not partitions:
            return
        store = self._store
        mine = {store.partition_for(partition) for partition in partitions}
        others = {store.partition_for(partition) for partition in store.frame_partitions() - partitions}
        self._elsewhere = (store.partitions - mine) | others
        store.catch_up(mine)
        self._take_up([sensor for sensor in store.sensors() if sensor not in self.places and self._belongs(sensor)])

    def find(self, sensors: set[str]) -> None:
        """Take up these sensors wherever they were, since frames change partition when partitions are added."""
        self._store.catch_up(self._elsewhere)
        self._take_up(sensors)

    def admit(self, sensor: str, record: ConsumerRecord, *, keyed: bool) -> bool:
        """Note that the record is taken in; false if the sensor's checkpoint held it already."""
        partition, offset, timestamp = record.partition, record.offset, record.timestamp
        if sensor not in self.places:
            # A fresh start must not outrank a checkpoint that a later release will be able to read again.
            self._own(sensor, _Owned(Place(record.topic, partition, 0 if sensor in self.unreadable else timestamp)))
        place = self.places[sensor]
        self._unsaved.add(sensor)
        fresh = not place.holds(partition, offset, timestamp)
        if place.home not in self.partitions or (partition != place.home and keyed and fresh):
            self._move(sensor, partition, timestamp)
        if fresh:
            place.advance(partition, offset, timestamp)
            place.scattered = not keyed and len(place.offsets) > 1
        return fresh

    def touch(self, sensor: str) -> None:
        self._unsaved.add(sensor)

    def drop(self, sensor: str) -> None:
        del self._owned[sensor], self.places[sensor]
        self._unsaved.discard(sensor)
        self._fleet.drop(sensor)

    def drop_departed(self, sensors: list[str]) -> list[str]:
        """Those that have not turned up on another agent's partition."""
        self._store.catch_up(self._elsewhere)
        for sensor in sensors:
            rank = self.places[sensor].rank
            if any(entry.rank > rank and entry.home not in self.partitions for entry in self._store.entries(sensor)):
                log.info("sensor %r has moved to another agent", sensor)
                owned = self._owned[sensor]
                self._superseded += [*owned.superseded, owned.slot] if owned.slot else owned.superseded
                self.drop(sensor)
        return [sensor for sensor in sensors if sensor in self.places]

    def discard_unreadable(self, sensor: str) -> None:
        self.unreadable.discard(sensor)
        self._superseded += [entry.slot for entry in self._store.entries(sensor) if entry.error]

    def checkpoints(self, only: set[str] | None = None) -> Iterator[Letter]:
        """One for each sensor that has changed, made as they are asked for."""
        for sensor in self._unsaved.copy() if only is None else self._unsaved & only:
            self._unsaved.remove(sensor)
            owned = self._owned[sensor]
            if not owned.slot:
                key = Key(self._kafka.group, sensor, owner=uuid.uuid4().hex[-16:])
                owned.slot = Slot(key, self._store.partition_for(owned.place.home))
            self._superseded += owned.superseded
            owned.superseded = []
            yield self._letter(owned.slot, encode_value(owned.place, encode_checkpoint(self._fleet.sensors[sensor])))

    def tombstones(self) -> list[Letter]:
        """For the records that the checkpoints so far have superseded."""
        slots, self._superseded = self._superseded, []
        return [self._letter(slot, None) for slot in slots]

    def _letter(self, slot: Slot, value: bytes | None) -> Letter:
        return Letter(self._kafka.state_topic, value, encode_key(slot.key), partition=slot.partition)

    def _own(self, sensor: str, owned: _Owned) -> None:
        self._owned[sensor], self.places[sensor] = owned, owned.place

    def _move(self, sensor: str, partition: int, timestamp: int) -> None:
        owned = self._owned[sensor]
        owned.place.home, owned.place.since = partition, timestamp
        if owned.slot:
            owned.superseded.append(owned.slot)
            owned.slot = None

    def _belongs(self, sensor: str) -> bool:
        entries = self._store.entries(sensor)
        if entries and entries[0].home is None:  # unreadable, so the state partition has to tell
            return entries[0].slot.partition in map(self._store.partition_for, self.partitions)
        return bool(entries) and entries[0].home in self.partitions

    def _take_up(self, sensors: Iterable[str]) -> None:
        """Each from its best checkpoint that can be read."""
        waiting = list(sensors)
        while wanted := {sensor: entry for sensor in waiting if (entry := self._best_readable(sensor))}:
            vanished, ends = dict(wanted), self._store.frame_ends(self.partitions)
            for entry, value in self._store.load(wanted.values()):
                del vanished[entry.slot.key.sensor]
                self._restore(entry, value, ends)
            for entry in vanished.values():
                self._store.forget(entry)
            self._store.catch_up({entry.slot.partition for entry in vanished.values()})
            waiting = [sensor for sensor in wanted if sensor not in self.places]

    def _best_readable(self, sensor: str) -> Entry | None:
        entries = self._store.entries(sensor)
        if sensor not in self.unreadable and (bad := next((entry for entry in entries if entry.error), None)):
            self.unreadable.add(sensor)
            log.error(
                "cannot use the checkpoint of sensor %r at %s[%d] offset %d: %s. It is left as it is, and the sensor "
                "is watched without it until the cause is mended or `bearingwatch reset` discards it",
                *(sensor, self._kafka.state_topic, bad.slot.partition, bad.offset, bad.error),
            )
        return next((entry for entry in entries if not entry.error), None)

    def _restore(self, entry: Entry, value: bytes, ends: dict[int, int]) -> None:
        sensor = entry.slot.key.sensor
        place, start = decode_place(value)
        try:
            self._fleet.adopt(decode_checkpoint(value[start:]))
        except CheckpointError as error:
            entry.error = str(error)
            return
        # Offsets mean nothing on another topic, or on one that was made anew.
        ahead = any(place.offsets.get(partition, 0) > end for partition, end in ends.items())
        if ahead or place.topic != self._kafka.frames_topic:
            place.topic, place.offsets = self._kafka.frames_topic, {}
        self._own(sensor, _Owned(place, superseded=[e.slot for e in self._store.entries(sensor) if not e.error]))

"""The sensors that this agent owns: taken up from their checkpoints, followed through the input, saved, let go."""

import logging
import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from kafka.consumer.fetcher import ConsumerRecord

from agent.config.kafka import KafkaSettings
from agent.core.fleet import Fleet
from agent.core.frames.decode import Decoder
from agent.core.sensor import Sensor
from agent.diagnosis.machine import Machine
from agent.service.checkpoints.refill import Unfilled, refill
from agent.service.checkpoints.shelf import Shelf, state_record
from agent.service.checkpoints.store import Listing, Slot, Store
from agent.service.checkpoints.trail import Trail
from agent.service.transport.writer import Record
from agent.state.checkpoint import decode_checkpoint
from agent.state.place import Place, load_place
from agent.state.record import decode_head
from agent.state.schema import CheckpointError

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Owned:
    place: Place
    superseded: list[Slot]  # to be deleted once this agent has stored the sensor
    trail: Trail = field(default_factory=Trail)
    shelf: Shelf | None = None  # where this agent stores it, once it has

    def give_up_shelf(self) -> None:
        if self.shelf:
            self.superseded += self.shelf.slots()
            self.shelf = None


class Roster:
    def __init__(self, kafka: KafkaSettings, store: Store, fleet: Fleet, decoder: Decoder) -> None:
        self._kafka, self._store, self._fleet, self._decoder = kafka, store, fleet, decoder
        self._owned: dict[str, _Owned] = {}
        self._unsaved: set[str] = set()
        self._to_erase: dict[str, bool] = {}  # forgotten sensors, and whether the input is known to be read past that
        self._superseded: list[Slot] = []
        self._elsewhere = store.partitions  # state partitions that other agents may write
        self.partitions: frozenset[int] = frozenset()
        self.places: dict[str, Place] = {}  # of those that are owned and not forgotten
        self.unreadable: set[str] = set()

    def assign(self, partitions: frozenset[int]) -> None:
        """Let go of the sensors of every other partition, and take up those of the new ones."""
        self.partitions = partitions
        for sensor in [sensor for sensor, owned in self._owned.items() if owned.place.home not in partitions]:
            self.drop(sensor)
        self.unreadable &= self.places.keys()
        if not partitions:
            return
        store = self._store
        mine = {store.partition_for(partition) for partition in partitions}
        others = {store.partition_for(partition) for partition in store.frame_partitions() - partitions}
        self._elsewhere = (store.partitions - mine) | others
        store.catch_up(mine)
        self._take_up([sensor for sensor in store.sensors() if sensor not in self._owned and self._belongs(sensor)])

    def find(self, sensors: set[str]) -> None:
        """Take up these sensors wherever they were, since frames change partition when partitions are added."""
        self._store.catch_up(self._elsewhere)
        for sensor in sensors & self._owned.keys() - self.places.keys():
            if self._has_departed(sensor):  # it was forgotten here, and has since spoken to another agent
                self._let_depart(sensor)
        self._take_up(sensors - self._owned.keys())

    def admit(self, sensor: str, record: ConsumerRecord, *, keyed: bool) -> bool:
        """Note that the record is taken in; false if the sensor's checkpoint held it already."""
        partition, offset, timestamp = record.partition, record.offset, record.timestamp
        if sensor not in self._owned:
            # A fresh start must not outrank a checkpoint that a later release will be able to read again.
            since = 0 if sensor in self.unreadable else timestamp
            self._own(sensor, Place(record.topic, partition, since))
        place = self._owned[sensor].place
        fresh = not place.holds(partition, offset, timestamp)
        if place.forgotten:
            if not fresh:
                return False
            place.forgotten, self.places[sensor] = False, place
            self._to_erase.pop(sensor, None)
        self._unsaved.add(sensor)
        if place.home not in self.partitions or (partition != place.home and keyed and fresh):
            self._move(sensor, partition, timestamp)
        if fresh:
            place.advance(partition, offset, timestamp)
            place.scattered = not keyed and len(place.offsets) > 1
        return fresh

    def follow(self, sensor: str, record: ConsumerRecord, *, regular: bool) -> None:
        """Note that the core has had the record. It is `regular` if it was used, and has the sensor's id as its key."""
        self._owned[sensor].trail.follow(record, self._fleet.sensors[sensor].cutter.stretch, regular=regular)

    @property
    def needs_later_save(self) -> bool:
        """Whether a forgotten sensor has yet to be erased, or an open look's samples lie only on the frames topic."""
        return bool(self._to_erase) or any(owned.trail.frames for owned in self._owned.values())

    def touch(self, sensor: str) -> None:
        self._unsaved.add(sensor)

    def drop(self, sensor: str) -> None:
        del self._owned[sensor]
        self.places.pop(sensor, None)
        self._to_erase.pop(sensor, None)
        self._unsaved.discard(sensor)
        self._fleet.drop(sensor)

    def forget(self, sensor: str) -> None:
        """Its bare place is stored until the offsets are committed, or a crash would bring it back by its frames."""
        self.places.pop(sensor).forgotten = True
        self._owned[sensor].trail = Trail()
        self._fleet.drop(sensor)
        self._unsaved.add(sensor)
        self._to_erase[sensor] = True

    def note_caught_up(self, partitions: Collection[int]) -> None:
        """These have been read to an end since they were assigned, and so past whatever a former owner forgot."""
        self._to_erase |= {sensor: True for sensor in self._to_erase if self._owned[sensor].place.home in partitions}

    def drop_departed(self, sensors: list[str]) -> list[str]:
        """Those that have not turned up on another agent's partition."""
        self._store.catch_up(self._elsewhere)
        for sensor in filter(self._has_departed, sensors):
            log.info("sensor %r has moved to another agent", sensor)
            self._let_depart(sensor)
        return [sensor for sensor in sensors if sensor in self.places]

    def discard_unreadable(self, sensor: str) -> None:
        self.unreadable.discard(sensor)
        self._superseded += self._slots(sensor, readable=False)

    def checkpoints(self, only: set[str] | None = None) -> Iterator[tuple[list[Record], Record]]:
        """For each sensor that has changed, its new parts and its checkpoint, made as they are asked for."""
        if only is None:
            now = time.time()
            self._unsaved |= {sensor for sensor, owned in self._owned.items() if owned.trail.overdue(now)}
        for sensor in self._unsaved.copy() if only is None else self._unsaved & only:
            self._unsaved.remove(sensor)
            owned = self._owned[sensor]
            owned.shelf = owned.shelf or Shelf(self._kafka, sensor, self._store.partition_for(owned.place.home))
            state = Sensor(sensor, Machine(), None) if owned.place.forgotten else self._fleet.sensors[sensor]
            parts, checkpoint, spent = owned.shelf.stock(state, owned.place, owned.trail)
            self._superseded += owned.superseded + spent
            owned.superseded = []
            yield parts, checkpoint

    def tombstones(self) -> list[Record]:
        """For the records that the checkpoints so far have superseded, and for all of the forgotten sensors'."""
        for sensor in [sensor for sensor, read_past in self._to_erase.items() if read_past]:
            self._give_up_records(sensor)
            del self._to_erase[sensor]
        slots, self._superseded = self._superseded, []
        return [state_record(self._kafka.state_topic, slot, None) for slot in slots]

    def _own(self, sensor: str, place: Place) -> None:
        self._owned[sensor] = _Owned(place, superseded=self._slots(sensor, readable=True))
        if place.forgotten:
            self._to_erase[sensor] = False
        else:
            self.places[sensor] = place

    def _has_departed(self, sensor: str) -> bool:
        rank = self._owned[sensor].place.rank
        return any(other.rank > rank and other.home not in self.partitions for other in self._store.listings(sensor))

    def _let_depart(self, sensor: str) -> None:
        self._give_up_records(sensor)
        self.drop(sensor)

    def _give_up_records(self, sensor: str) -> None:
        owned = self._owned[sensor]
        owned.give_up_shelf()
        self._superseded += owned.superseded
        owned.superseded = []

    def _slots(self, sensor: str, *, readable: bool) -> list[Slot]:
        """The sensor's records on the state topic. A part is as readable as its owner's checkpoint."""
        checkpoints = self._store.listings(sensor)
        unreadable = {listing.slot.key.owner for listing in checkpoints if listing.error}
        slots = [listing.slot for listing in checkpoints + self._store.parts(sensor)]
        return [slot for slot in slots if (slot.key.owner not in unreadable) == readable]

    def _move(self, sensor: str, partition: int, timestamp: int) -> None:
        owned = self._owned[sensor]
        owned.place.home = partition
        owned.place.since = max(timestamp, owned.place.since)  # the sender's clock may have been set back
        owned.give_up_shelf()
        owned.trail = Trail.taken_over(self._fleet.sensor(sensor).cutter.stretch, None)

    def _belongs(self, sensor: str) -> bool:
        listings = self._store.listings(sensor)
        if listings and listings[0].home is None:  # unreadable, so the state partition has to tell
            return listings[0].slot.partition in map(self._store.partition_for, self.partitions)
        return bool(listings) and listings[0].home in self.partitions

    def _take_up(self, sensors: Iterable[str]) -> None:
        """Each from its best checkpoint that can be read."""
        waiting = list(sensors)
        unfilled: dict[str, Unfilled] = {}
        while wanted := {sensor: listing for sensor in waiting if (listing := self._best_readable(sensor))}:
            vanished, ends = dict(wanted), self._store.frame_ends(self.partitions)
            parts = self._load_parts(wanted)
            for listing, value in self._store.load(wanted.values()):
                sensor = listing.slot.key.sensor
                # A former owner's late checkpoint may refer to parts that its successor has deleted.
                if len(parts[sensor]) < len(listing.parts) and len(self._store.listings(sensor)) > 1:
                    continue
                del vanished[sensor]
                try:
                    unfilled |= self._restore(sensor, value, parts[sensor], ends)
                except CheckpointError as error:
                    listing.error = str(error)
            for listing in vanished.values():
                self._store.forget(listing)
            self._store.catch_up({listing.slot.partition for listing in vanished.values()})
            waiting = [sensor for sensor in wanted if sensor not in self._owned]
        refill(unfilled, self._store, self._decoder)

    def _load_parts(self, checkpoints: dict[str, Listing]) -> dict[str, dict[int | None, bytes]]:
        """For each sensor, by their numbers, the parts of its checkpoint that are there."""
        needed = {listing.slot.part(number) for listing in checkpoints.values() for number in listing.parts}
        listings = [part for sensor in checkpoints for part in self._store.parts(sensor) if part.slot in needed]
        parts: dict[str, dict[int | None, bytes]] = {sensor: {} for sensor in checkpoints}
        for listing, value in self._store.load(listings):
            parts[listing.slot.key.sensor][listing.slot.key.part] = value
        return parts

    def _best_readable(self, sensor: str) -> Listing | None:
        listings = self._store.listings(sensor)
        if sensor not in self.unreadable and (bad := next((listing for listing in listings if listing.error), None)):
            self.unreadable.add(sensor)
            log.error(
                "cannot use the checkpoint of sensor %r at %s[%d] offset %d: %s. It is left as it is, and the sensor "
                "is watched without it until the cause is mended or `bearingwatch reset` discards it",
                *(sensor, self._kafka.state_topic, bad.slot.partition, bad.offset, bad.error),
            )
        return next((listing for listing in listings if not listing.error), None)

    def _restore(
        self, name: str, value: bytes, parts: dict[int | None, bytes], ends: dict[int, int]
    ) -> dict[str, Unfilled]:
        """Own the sensor. Returns its open look, if that has yet to get its samples."""
        head, start = decode_head(value)
        sensor = decode_checkpoint(b"".join([value[start:], *(parts.get(number, b"") for number in head.overflow)]))
        place = load_place(head.place)
        if not place.forgotten:
            self._fleet.adopt(sensor)
        # Offsets mean nothing on another topic, or on one that was made anew.
        ahead = any(place.offsets.get(partition, 0) > end for partition, end in ends.items())
        if ahead or place.topic != self._kafka.frames_topic:
            place.topic, place.offsets = self._kafka.frames_topic, {}
        self._own(name, place)

        stretch, look = sensor.cutter.stretch, head.open_look
        self._owned[name].trail = Trail.taken_over(stretch, look)
        if stretch is None or look is None or not stretch.buffered:
            return {}
        return {name: Unfilled(stretch, look, [parts.get(number, b"") for number in look.parts])}

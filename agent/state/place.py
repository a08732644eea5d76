"""How far a sensor's stream has been read from Kafka."""

import math
from dataclasses import dataclass, field

from agent.state.schema import Stored


@dataclass(slots=True)
class Place:
    topic: str
    home: int  # the partition that the sensor's state follows
    since: int  # timestamp of its first record there
    records: int = 0
    offsets: dict[int, int] = field(default_factory=dict)  # partition: the offset after the sensor's latest record
    newest: int = 0  # the highest timestamp among its records
    overdue: float = math.inf  # wall time by which its next frame should have come
    silent: bool = False
    scattered: bool = False  # its latest record had no key to keep it on one partition
    forgotten: bool = False  # all that is left of the sensor is this place, so that its old frames are passed over

    @property
    def rank(self) -> tuple[int, int]:
        """Judging is deterministic, so the checkpoint that has seen the most is right, whoever wrote it."""
        return self.since, self.records

    def holds(self, partition: int, offset: int, timestamp: int) -> bool:
        """Whether this record is taken in already. Its timestamp gives away a topic that was made anew."""
        return offset < self.offsets.get(partition, 0) and timestamp <= self.newest

    def advance(self, partition: int, offset: int, timestamp: int) -> None:
        self.records += 1
        self.offsets[partition] = offset + 1
        self.newest = max(self.newest, timestamp)


class StoredPlace(Stored, frozen=True):
    topic: str
    home: int
    since: int
    records: int
    offsets: dict[int, int]
    newest: int
    overdue: float
    silent: bool
    scattered: bool
    forgotten: bool


def store_place(place: Place) -> StoredPlace:
    return StoredPlace(
        topic=place.topic,
        home=place.home,
        since=place.since,
        records=place.records,
        offsets=dict(place.offsets),
        newest=place.newest,
        overdue=place.overdue,
        silent=place.silent,
        scattered=place.scattered,
        forgotten=place.forgotten,
    )


def load_place(stored: StoredPlace) -> Place:
    return Place(
        topic=stored.topic,
        home=stored.home,
        since=stored.since,
        records=stored.records,
        offsets=dict(stored.offsets),
        newest=stored.newest,
        overdue=stored.overdue,
        silent=stored.silent,
        scattered=stored.scattered,
        forgotten=stored.forgotten,
    )

"""Reading the state topic: an index of where each sensor's checkpoints lie, and the checkpoints on demand."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import RetriableError

from agent.config.kafka import KafkaSettings
from agent.service.clients import make_consumer, partitions_of
from agent.state.checkpoint import CheckpointError
from agent.state.place import load_place
from agent.state.record import Key, decode_head, decode_key

_OPTIONS = {"fetch_max_wait_ms": 5, "max_partition_fetch_bytes": 4 * 2**20, "fetch_max_bytes": 16 * 2**20}
_NEAR = 100


class Slot(NamedTuple):
    """What compaction keeps one record of."""

    key: Key
    partition: int

    def part(self, number: int) -> "Slot":
        """The slot of one of this checkpoint's parts."""
        return Slot(self.key._replace(part=number), self.partition)


@dataclass(slots=True)
class Listing:
    """What the index knows of a record."""

    slot: Slot
    offset: int
    home: int | None = None
    rank: tuple[int, int] = (0, 0)
    parts: tuple[int, ...] = ()  # that it refers to
    forgotten: bool = False
    error: str | None = None  # why this release cannot take it up


class Store:
    """Checkpoints lie on the state partition of their frames' partition, so a takeover reads only its own share.

    `waiting` is called all the while that it waits for the broker, and may raise to end the wait. `progress` is
    called whenever records have come.
    """

    def __init__(
        self, kafka: KafkaSettings, waiting: Callable[[], None], progress: Callable[[], None] = lambda: None
    ) -> None:
        self._kafka, self._waiting, self._progress = kafka, waiting, progress
        self._consumer = make_consumer(kafka, **_OPTIONS)
        self.partitions = frozenset(at.partition for at in partitions_of(self._consumer, kafka.state_topic))
        self._indexed: dict[int, int] = {}  # state partition: the next offset to read
        self._index: defaultdict[str, dict[Slot, Listing]] = defaultdict(dict)

    def close(self) -> None:
        self._consumer.close(timeout_ms=0)

    def partition_for(self, home: int) -> int:
        return home % len(self.partitions)

    def frame_partitions(self) -> set[int]:
        self._consumer.topics()  # refreshes what is known of their number
        return {at.partition for at in partitions_of(self._consumer, self._kafka.frames_topic)}

    def frame_ends(self, partitions: Iterable[int]) -> dict[int, int]:
        return self._ends(self._kafka.frames_topic, partitions)

    def sensors(self) -> list[str]:
        return list(self._index)

    def listings(self, sensor: str) -> list[Listing]:
        """Its checkpoints as of the latest `catch_up`, best first."""
        checkpoints = [listing for slot, listing in self._index.get(sensor, {}).items() if slot.key.part is None]
        return sorted(checkpoints, key=lambda listing: listing.rank, reverse=True)

    def is_watched(self, sensor: str) -> bool:
        """Whether it has a checkpoint, and has not been forgotten since."""
        listings = self.listings(sensor)
        return bool(listings) and not listings[0].forgotten

    def parts(self, sensor: str) -> list[Listing]:
        """Of all its owners, whether or not a checkpoint refers to them."""
        return [listing for slot, listing in self._index.get(sensor, {}).items() if slot.key.part is not None]

    def catch_up(self, partitions: Iterable[int]) -> None:
        """Index whatever these state partitions have gained."""
        ends = self._ends(self._kafka.state_topic, partitions)
        spans = {partition: (self._indexed.get(partition, 0), end) for partition, end in ends.items()}
        for record in self._read(self._kafka.state_topic, spans):
            self._note(record)
        self._indexed |= ends

    def load(self, listings: Iterable[Listing]) -> Iterator[tuple[Listing, bytes]]:
        """Their values, one at a time. A listing whose record has since been compacted away is left out."""
        wanted: defaultdict[int, deque[Listing]] = defaultdict(deque)
        for listing in sorted(listings, key=lambda listing: listing.offset):
            wanted[listing.slot.partition].append(listing)
        for partition, queue in wanted.items():
            while queue:
                # Reading on is cheaper than seeking over a few records.
                last = next((one for one, other in pairwise(queue) if other.offset > one.offset + _NEAR), queue[-1])
                for record in self._read(self._kafka.state_topic, {partition: (queue[0].offset, last.offset + 1)}):
                    while queue and queue[0].offset <= record.offset:
                        if (listing := queue.popleft()).offset == record.offset:
                            yield listing, record.value
                while queue and queue[0].offset <= last.offset:
                    queue.popleft()

    def frames(self, spans: dict[int, list[tuple[int, int]]]) -> Iterator[ConsumerRecord]:
        """What the frames topic still holds of each partition's ranges of offsets."""
        existing = spans.keys() & self.frame_partitions() if spans else set()
        for partition, end in self.frame_ends(existing).items():
            for first, last in spans[partition]:
                yield from self._read(self._kafka.frames_topic, {partition: (first, min(last, end))})

    def forget(self, listing: Listing) -> None:
        self._index[listing.slot.key.sensor].pop(listing.slot, None)

    def _note(self, record: ConsumerRecord) -> None:
        key = decode_key(record.key)
        if not key or key.group != self._kafka.group:
            return
        listing = Listing(Slot(key, record.partition), record.offset)
        if record.value is None:
            self.forget(listing)
            return
        if key.part is None:
            try:
                head, _ = decode_head(record.value)
                listing.home, listing.rank, listing.parts = head.place.home, load_place(head.place).rank, head.parts
                listing.forgotten = head.place.forgotten
            except CheckpointError as error:
                listing.error = str(error)
        self._index[key.sensor][listing.slot] = listing

    def _ends(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        asked = [TopicPartition(topic, partition) for partition in partitions]
        while asked:
            self._waiting()
            try:
                return {at.partition: end for at, end in self._consumer.end_offsets(asked, timeout_ms=2_000).items()}
            except RetriableError:
                time.sleep(0.1)
        return {}

    def _read(self, topic: str, spans: dict[int, tuple[int, int]]) -> Iterator[ConsumerRecord]:
        """The records from each partition's first offset up to its second."""
        ends = {TopicPartition(topic, partition): end for partition, (first, end) in spans.items() if first < end}
        if not ends:
            return
        self._consumer.assign(list(ends))
        for source in ends:
            self._consumer.seek(source, spans[source.partition][0])
        while any((self._consumer.position(source, timeout_ms=0) or 0) < end for source, end in ends.items()):
            self._waiting()
            for source, records in self._consumer.poll(500).items():
                self._progress()
                yield from (record for record in records if record.offset < ends[source])

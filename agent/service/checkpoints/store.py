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
from agent.state.record import Key, decode_key, decode_place

_OPTIONS = {"fetch_max_wait_ms": 5, "max_partition_fetch_bytes": 4 * 2**20, "fetch_max_bytes": 16 * 2**20}
_NEAR = 100


class Slot(NamedTuple):
    """What compaction keeps one record of."""

    key: Key
    partition: int


@dataclass(slots=True)
class Entry:
    slot: Slot
    offset: int
    home: int | None = None
    rank: tuple[int, int] = (0, 0)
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
        self._index: defaultdict[str, dict[Slot, Entry]] = defaultdict(dict)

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

    def entries(self, sensor: str) -> list[Entry]:
        """As of the latest `catch_up`, best first."""
        return sorted(self._index.get(sensor, {}).values(), key=lambda entry: entry.rank, reverse=True)

    def catch_up(self, partitions: Iterable[int]) -> None:
        """Index whatever these state partitions have gained."""
        ends = self._ends(self._kafka.state_topic, partitions)
        spans = {partition: (self._indexed.get(partition, 0), end) for partition, end in ends.items()}
        for record in self._read({partition: span for partition, span in spans.items() if span[0] < span[1]}):
            self._note(record)
        self._indexed |= ends

    def load(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, bytes]]:
        """Their values, one at a time. An entry whose record has since been compacted away is left out."""
        wanted: defaultdict[int, deque[Entry]] = defaultdict(deque)
        for entry in sorted(entries, key=lambda entry: entry.offset):
            wanted[entry.slot.partition].append(entry)
        for partition, queue in wanted.items():
            while queue:
                # Reading on is cheaper than seeking over a few records.
                last = next((one for one, other in pairwise(queue) if other.offset > one.offset + _NEAR), queue[-1])
                for record in self._read({partition: (queue[0].offset, last.offset + 1)}):
                    while queue and queue[0].offset <= record.offset:
                        if (entry := queue.popleft()).offset == record.offset:
                            yield entry, record.value
                while queue and queue[0].offset <= last.offset:
                    queue.popleft()

    def forget(self, entry: Entry) -> None:
        self._index[entry.slot.key.sensor].pop(entry.slot, None)

    def _note(self, record: ConsumerRecord) -> None:
        key = decode_key(record.key)
        if not key or key.group != self._kafka.group:
            return
        entry = Entry(Slot(key, record.partition), record.offset)
        if record.value is None:
            self.forget(entry)
            return
        try:
            place, _ = decode_place(record.value)
            entry.home, entry.rank = place.home, place.rank
        except CheckpointError as error:
            entry.error = str(error)
        self._index[key.sensor][entry.slot] = entry

    def _ends(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        asked = [TopicPartition(topic, partition) for partition in partitions]
        while asked:
            self._waiting()
            try:
                return {at.partition: end for at, end in self._consumer.end_offsets(asked, timeout_ms=2_000).items()}
            except RetriableError:
                time.sleep(0.1)
        return {}

    def _read(self, spans: dict[int, tuple[int, int]]) -> Iterator[ConsumerRecord]:
        """The records from each partition's first offset up to its second."""
        ends = {TopicPartition(self._kafka.state_topic, partition): end for partition, (_, end) in spans.items()}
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

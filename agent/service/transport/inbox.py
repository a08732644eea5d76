"""The bounded queue between the reader and the worker."""

import heapq
import math
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord

from agent.service.transport.internals.records import unpacked_size

CAPACITY = 64 * 2**20  # unpacked bytes over all of the agent's partitions; past its share a partition is paused
_LEAST_CAPACITY = 16 * 2**20  # for one process

_BATCH = 2 * 2**20  # bytes: about 1,000 windows
_RECORD_OVERHEAD = 1024  # bytes of Python objects, so that empty records are bounded too
_FETCH_PATIENCE = 1.0  # seconds for which a partition with more to fetch may hold up the others


class Arrival(NamedTuple):
    record: ConsumerRecord
    turn: float  # the record's timestamp, but never in the future
    size: int
    at: float  # monotonic seconds


class Assign(NamedTuple):
    """From now on, records come from these partitions."""

    partitions: frozenset[int]


class HandOver(NamedTuple):
    """Save all state, since partitions are about to move."""

    saved: threading.Event


@dataclass
class _Lane:
    """One partition's waiting records, and how far it has been read."""

    arrivals: deque[Arrival] = field(default_factory=deque)
    size: int = 0
    fetched: int | None = None  # the next offset to be fetched
    in_hand: int | None = None  # the first offset of the batch that the worker is busy with
    awaited_until: float = field(default_factory=lambda: time.monotonic() + _FETCH_PATIENCE)

    @property
    def position(self) -> int | None:
        return self.arrivals[0].record.offset if self.arrivals else self.fetched

    @property
    def unfinished(self) -> int | None:
        return self.position if self.in_hand is None else self.in_hand


class Inbox:
    """Hands out orders first, then records in the order of their timestamps across partitions.

    That order keeps a sensor's frames in sequence when they lie on several: without a key, or after partitions grew.
    """

    def __init__(self, processes: int = 1) -> None:
        self._capacity = max(CAPACITY / processes, _LEAST_CAPACITY)
        self._changed = threading.Condition()
        self._lanes: dict[int, _Lane] = {}
        self._orders: deque[Assign | HandOver] = deque()
        self._held = False

    def assign(self, partitions: frozenset[int]) -> None:
        with self._changed:
            self._lanes = {partition: self._lanes.get(partition) or _Lane() for partition in partitions}
            self._orders.append(Assign(partitions))
            self._held = False
            self._changed.notify()

    def hand_over(self) -> threading.Event:
        """Hold back all records until the next assignment. The event is set once the state is stored."""
        order = HandOver(threading.Event())
        with self._changed:
            self._orders.append(order)
            self._held = True
            self._changed.notify()
        return order.saved

    def put(self, partition: int, records: list[ConsumerRecord], *, fetched: int, more: bool, at: float) -> None:
        now_ms = time.time() * 1000
        arrivals = [
            Arrival(record, min(record.timestamp, now_ms), unpacked_size(record) + _RECORD_OVERHEAD, at)
            for record in records
        ]
        with self._changed:
            lane = self._lanes[partition]
            lane.arrivals += arrivals
            lane.size += sum(arrival.size for arrival in arrivals)
            lane.fetched = fetched
            if not more:
                lane.awaited_until = 0.0
            elif arrivals:
                lane.awaited_until = math.inf

    def announce(self) -> None:
        """Wake the worker, once all of a poll's records are in."""
        with self._changed:
            self._changed.notify()

    def take(self, timeout: float) -> Assign | HandOver | list[Arrival]:
        """The next order, or whatever records are ready: an empty list if none came in time.

        Asking for more says that the batch before is finished.
        """
        with self._changed:
            for lane in self._lanes.values():
                lane.in_hand = None
            return self._changed.wait_for(self._next, timeout)

    def is_behind(self) -> bool:
        """Whether more than a batch is waiting, or some partition has not been read to its end."""
        lanes = self._lanes.values()
        return any(lane.awaited_until for lane in lanes) or sum(lane.size for lane in lanes) > _BATCH

    def full(self) -> set[int]:
        lanes = self._lanes
        return {partition for partition, lane in lanes.items() if lane.size > self._capacity / len(lanes)}

    def fetched(self) -> dict[int, int]:
        """How far each partition that has room for more has been read."""
        full = self.full()
        return {partition: lane.fetched or 0 for partition, lane in self._lanes.items() if partition not in full}

    def positions(self) -> dict[int, int | None]:
        """For each partition, the first offset that the worker has not taken, if known."""
        with self._changed:
            return {partition: lane.position for partition, lane in self._lanes.items()}

    def unfinished(self) -> dict[int, int | None]:
        """For each partition, the first offset that the worker has not finished with, if known."""
        with self._changed:
            return {partition: lane.unfinished for partition, lane in self._lanes.items()}

    def _next(self) -> Assign | HandOver | list[Arrival]:
        if self._orders:
            return self._orders.popleft()
        now = time.monotonic()
        if self._held or any(not lane.arrivals and now < lane.awaited_until for lane in self._lanes.values()):
            return []
        heads = [(lane.arrivals[0].turn, partition) for partition, lane in self._lanes.items() if lane.arrivals]
        heapq.heapify(heads)
        batch, size = [], 0
        while heads and size < _BATCH:
            _, partition = heapq.heappop(heads)
            lane = self._lanes[partition]
            lane.in_hand = lane.unfinished
            arrival = lane.arrivals.popleft()
            batch.append(arrival)
            lane.size -= arrival.size
            size += arrival.size
            if lane.arrivals:
                heapq.heappush(heads, (lane.arrivals[0].turn, partition))
            elif lane.awaited_until:
                lane.awaited_until = now + _FETCH_PATIENCE
                break
        return batch

"""The messages that are received and not yet acknowledged, in order."""

import zlib
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from paho.mqtt.client import MQTTMessage

from agent.service.transport.writer import Record

CAPACITY = 32 * 2**20  # bytes; past this, messages are left in the broker

_BATCH = 64  # messages. A kill repeats a batch, and the agent knows a repeat among a sensor's last 128 frames
_OVERHEAD = 512  # bytes of Python objects, so that empty messages are bounded too


class _Delivery(NamedTuple):
    record: Record | None  # None if it needs only its acknowledgement
    number: int | None  # MQTT's packet identifier; None at QoS 0
    connection: int

    @property
    def size(self) -> int:
        return _OVERHEAD + (self.record.size if self.record else 0)


class Waiting:
    def __init__(self) -> None:
        self._deliveries: deque[_Delivery] = deque()
        self._size = 0
        self._in_batch = 0
        self._checksums: dict[int, int] = {}  # of the latest message under each of the 65,535 packet identifiers

    def __len__(self) -> int:
        return len(self._deliveries)

    @property
    def full(self) -> bool:
        return self._size > CAPACITY

    def add(self, message: MQTTMessage, record: Record | None, *, connection: int) -> None:
        """After a reconnection the broker sends again what it has seen no acknowledgement of. That is copied once."""
        if message.qos:
            checksum = zlib.crc32(message.payload, zlib.crc32(message.topic.encode()))
            if message.dup and self._checksums.get(message.mid) == checksum:
                record = None
            self._checksums[message.mid] = checksum
        self._deliveries.append(delivery := _Delivery(record, message.mid if message.qos else None, connection))
        self._size += delivery.size

    def begin_batch(self) -> list[Record]:
        batch = list(islice(self._deliveries, _BATCH))
        self._in_batch = len(batch)
        return [delivery.record for delivery in batch if delivery.record]

    def end_batch(self, acknowledge: Callable[[int, int], None]) -> None:
        """Kafka has the batch. `acknowledge` takes a packet identifier and its connection."""
        for _ in range(self._in_batch):
            delivery = self._deliveries.popleft()
            self._size -= delivery.size
            if delivery.number is not None:
                acknowledge(delivery.number, delivery.connection)
        self._in_batch = 0

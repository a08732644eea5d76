"""Reading the evidence topic. The ledgers have a partition to themselves, and say where each waveform's parts lie.

So finding a sensor's waveforms takes the small ledgers, read once and then followed, and a fetch for each part.
"""

import time
import zlib
from collections.abc import Iterator

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaTimeoutError, UnknownTopicOrPartitionError

from agent.config.kafka import KafkaSettings
from agent.core.evidence.waveform import Waveform
from agent.service.clients import make_consumer, partitions_of
from agent.state.evidence import Key, Ledger, Listed, decode_key, decode_ledger, decode_waveform

LEDGERS = 0  # their partition

_OPTIONS = {"fetch_max_wait_ms": 5, "max_partition_fetch_bytes": 2**20}


class Vault:
    """The evidence of one group, for one thread. It raises KafkaError after `patience` seconds without an answer."""

    def __init__(self, kafka: KafkaSettings, *, patience: float) -> None:
        self._kafka, self._patience = kafka, patience
        self._consumer = make_consumer(kafka, request_timeout_ms=round(patience * 1000), **_OPTIONS)
        self._ledgers: dict[str, bytes] = {}  # as they are stored, which takes the least memory
        self._read_up_to = 0
        self._partitions = 0

    def close(self) -> None:
        self._consumer.close(timeout_ms=0)

    def catch_up(self) -> None:
        """Take in the ledgers that have changed."""
        topic = self._kafka.evidence_topic
        self._partitions = self._partitions or len(partitions_of(self._consumer, topic))
        if not self._partitions:
            raise UnknownTopicOrPartitionError(f"there is no topic {topic}, or it may not be read")
        end = self._end(LEDGERS)
        if end < self._read_up_to:  # the topic was made anew
            self._ledgers, self._read_up_to = {}, 0
        for record in self._read(LEDGERS, self._read_up_to, end):
            self._note(record)
            self._read_up_to = record.offset + 1
        self._read_up_to = end

    def sensors(self) -> list[str]:
        return list(self._ledgers)

    def ledger(self, sensor: str) -> Ledger | None:
        """As of the latest `catch_up`. Raises CheckpointError for one that this release cannot read."""
        stored = self._ledgers.get(sensor)
        return None if stored is None else decode_ledger(stored)

    def partition_for(self, sensor: str) -> int:
        """That of its waveforms."""
        others = self._partitions - 1
        return 1 + zlib.crc32(sensor.encode()) % others if others else LEDGERS

    def load(self, sensor: str, listed: Listed) -> Waveform | None:
        """None if the topic no longer has all of it. Raises CheckpointError if this release cannot read it."""
        if listed.partition >= self._partitions:
            return None
        first, last = min(listed.offsets), max(listed.offsets)
        records = self._read(listed.partition, first, min(last + 1, self._end(listed.partition)))
        found = {decode_key(record.key): record.value for record in records if record.offset in listed.offsets}
        parts = [found.get(Key(self._kafka.group, sensor, listed.number, part)) for part in range(len(listed.offsets))]
        return decode_waveform(b"".join(filter(None, parts))) if all(parts) else None

    def _note(self, record: ConsumerRecord) -> None:
        key = decode_key(record.key)
        if not key or key.group != self._kafka.group or key.sensor is None or key.waveform is not None:
            return
        if record.value is None:
            self._ledgers.pop(key.sensor, None)
        else:
            self._ledgers[key.sensor] = record.value

    def _end(self, partition: int) -> int:
        source = TopicPartition(self._kafka.evidence_topic, partition)
        return self._consumer.end_offsets([source], timeout_ms=self._patience * 1000)[source]

    def _read(self, partition: int, first: int, end: int) -> Iterator[ConsumerRecord]:
        if first >= end:
            return
        source = TopicPartition(self._kafka.evidence_topic, partition)
        self._consumer.assign([source])
        self._consumer.seek(source, first)
        heard = time.monotonic()
        while (self._consumer.position(source, timeout_ms=0) or 0) < end:
            if time.monotonic() - heard > self._patience:
                raise KafkaTimeoutError(f"{source.topic} could not be read in {self._patience:.0f} s")
            for record in self._consumer.poll(200).get(source, []):
                if first <= record.offset < end:
                    yield record
                heard = time.monotonic()

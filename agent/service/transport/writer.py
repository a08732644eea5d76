"""Writing records until Kafka has acknowledged them all."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from kafka.errors import KafkaError, KafkaTimeoutError

from agent.config.kafka import KafkaSettings
from agent.service.clients import LARGEST_REQUEST, BrokerError, make_producer
from agent.service.health import Health

log = logging.getLogger(__name__)

_BATCH = LARGEST_REQUEST  # bytes in flight
_RECORD_OVERHEAD = 256  # bytes, in a request or in memory
_SLOW = 5.0  # seconds without an acknowledgement after which the agent is not ready
_LOST = 150.0  # past the producer's own delivery timeout, which a frozen broker can defeat
_OPTIONS = {"batch_size": 2**19, "max_block_ms": 5_000, "max_request_size": LARGEST_REQUEST}


class Record(NamedTuple):
    """The arguments of `KafkaProducer.send`."""

    topic: str
    value: bytes | None
    key: bytes | None
    headers: list[tuple[str, bytes]] | None = None
    partition: int | None = None
    timestamp_ms: int | None = None

    @property
    def size(self) -> int:
        headers = sum(len(name) + len(value) for name, value in self.headers or ())
        return len(self.key or b"") + len(self.value or b"") + headers + _RECORD_OVERHEAD


SecondTry = Callable[[Record, KafkaError], Record | None]  # what to send for a record that failed, if anything


class Closed(Exception):
    """The session ended before the records were written. They are found again from the uncommitted frames."""


class Writer:
    """A producer for one thread, whose heartbeat and troubles go by `name`."""

    def __init__(self, name: str, kafka: KafkaSettings, health: Health, closed: threading.Event) -> None:
        self._name, self._kafka, self._health, self._closed = name, kafka, health, closed
        self._producer = make_producer(kafka, **_OPTIONS)

    def write(self, records: Iterable[Record], second_try: SecondTry | None = None) -> None:
        """Returns once Kafka has them all, in any order. Raises Closed."""
        for batch in _batches(records):
            self._deliver(batch, second_try or self.insist)

    def insist(self, record: Record, error: KafkaError) -> Record:
        """The usual second try: the same record, with the agent not ready meanwhile."""
        self._health.report(self._name, trouble := f"cannot write to {record.topic}: {error}")
        log.warning("%s; offsets are held until it works", trouble)
        return record

    def close(self) -> None:
        with suppress(KafkaError):
            self._producer.close(timeout=0)

    def _deliver(self, batch: list[Record], second_try: SecondTry) -> None:
        while failures := self._send(batch):
            if self._closed.is_set():
                raise Closed
            batch = [retry for record, error in failures if (retry := second_try(record, error))]
            if self._name in self._health.troubles:
                self._closed.wait(1.0)
            # After a failed write, the producer's sequence numbers are no longer to be trusted.
            with suppress(BrokerError):
                fresh = make_producer(self._kafka, **_OPTIONS)
                self.close()
                self._producer = fresh
        if self._health.clear(self._name):
            log.info("Kafka takes writes again")

    def _send(self, batch: list[Record]) -> list[tuple[Record, KafkaError]]:
        """Those that failed."""
        self._health.beat(self._name)
        sent = []
        unsent: list[tuple[Record, KafkaError]] = []
        for index, record in enumerate(batch):
            try:
                sent.append((record, self._producer.send(*record)))
            except KafkaTimeoutError as error:  # the topic cannot be found, and each record would wait as long
                unsent += [(later, error) for later in batch[index:]]
                break
            except KafkaError as error:
                unsent.append((record, error))
        started = time.monotonic()
        refused = [(record, cause) for record, future in sent if (cause := self._await(record, future, started))]
        return refused + unsent

    def _await(self, record: Record, future: Any, started: float) -> KafkaError | None:
        while not future.is_done:
            self._health.beat(self._name)
            waited = time.monotonic() - started
            if self._closed.is_set() or waited > _LOST:
                return KafkaTimeoutError("no acknowledgement")
            if waited > _SLOW:
                self._health.report(self._name, f"writes to {record.topic} are not being acknowledged")
            with suppress(KafkaError):
                future.get(0.5)
        return future.exception


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        if batch and size + record.size > _BATCH:
            yield batch
            batch, size = [], 0
        batch.append(record)
        size += record.size
    if batch:
        yield batch

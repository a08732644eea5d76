"""The thread that owns the producer. Whatever is posted reaches Kafka in that order, or holds up all behind it."""

import logging
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaError, KafkaTimeoutError

from agent.config.kafka import KafkaSettings
from agent.core.events import Event
from agent.service.clients import BrokerError, make_producer
from agent.service.health import Health
from agent.service.metrics import Meters

log = logging.getLogger(__name__)

_CAPACITY = 64 * 2**20  # bytes; past this the worker waits, and so the reader pauses
_PARCEL = 4 * 2**20
_LETTER_OVERHEAD = 1024
_EXCERPT = 1024  # bytes that are kept of a rejected frame which its topic will not take whole
_SLOW = 5.0  # seconds without an acknowledgement after which the agent is not ready
_LOST = 150.0  # past the producer's own delivery timeout, which a frozen broker can defeat
_OPTIONS = {"batch_size": 2**19, "max_block_ms": 5_000}


class Letter(NamedTuple):
    """The arguments of `KafkaProducer.send`."""

    topic: str
    value: bytes | None
    key: bytes | None
    headers: list[tuple[str, bytes]] | None = None
    partition: int | None = None

    @property
    def size(self) -> int:
        headers = sum(len(name) + len(value) for name, value in self.headers or ())
        return len(self.key or b"") + len(self.value or b"") + headers + _LETTER_OVERHEAD


class Reject(NamedTuple):
    record: ConsumerRecord
    reason: str
    message: str


class _Parcel(NamedTuple):
    letters: list[Letter]
    then: Callable[[], None]


class Outbox:
    """Sends parcels first in, first out, and starts none before Kafka has acknowledged all of the one before."""

    def __init__(self, kafka: KafkaSettings, health: Health, meters: Meters) -> None:
        self._kafka, self._health, self._meters = kafka, health, meters
        self._producer = make_producer(kafka, **_OPTIONS)
        self._changed = threading.Condition()
        self._parcels: deque[_Parcel] = deque()
        self._size = 0
        self._closed = threading.Event()

    def send_events(self, events: list[Event]) -> None:
        """A parcel holds one event for each sensor, so that a retry cannot change their order."""
        rounds: defaultdict[int, list[Letter]] = defaultdict(list)
        earlier: Counter[str] = Counter()
        headers = [("content-type", b"application/cloudevents+json")]
        for event in events:
            letter = Letter(self._kafka.events_topic, event.encode(), event.sensor.encode(), headers)
            rounds[earlier[event.sensor]].append(letter)
            earlier[event.sensor] += 1
        for letters in rounds.values():
            self._post(letters, partial(self._meters.events.inc, len(letters)))

    def send_rejected(self, rejects: list[Reject]) -> None:
        if rejects:
            self._post([_dead_letter(self._kafka.rejected_topic, *reject) for reject in rejects])

    def save(self, checkpoints: Iterable[Letter]) -> None:
        """They go out once every event so far is acknowledged."""
        letters, size = [], 0
        for letter in checkpoints:
            letters.append(letter)
            if (size := size + letter.size) > _PARCEL:
                self._post(letters)
                letters, size = [], 0
        self._post(letters)

    def when_stored(self, commit: Callable[[], None]) -> None:
        """Calls it once every event and checkpoint so far is acknowledged."""
        self._post([], commit)

    def delete(self, tombstones: list[Letter]) -> None:
        """Never waits, so the reader may call it."""
        self._post(tombstones, wait=False)

    def run(self) -> None:
        try:
            while not self._closed.is_set():
                self._health.beat("writer")
                with self._changed:
                    if not self._changed.wait_for(lambda: self._parcels or self._closed.is_set(), 1.0):
                        continue
                if self._parcels and self._deliver((parcel := self._parcels[0]).letters):
                    parcel.then()
                    with self._changed:
                        self._size -= sum(letter.size for letter in self._parcels.popleft().letters)
                        self._changed.notify_all()
        finally:
            self._discard_producer()

    def close(self, timeout: float) -> None:
        """Give what is waiting this long to go out. What does not is found again from the uncommitted frames."""
        with self._changed:
            self._changed.wait_for(lambda: not self._parcels, timeout)
            self._closed.set()
            self._changed.notify_all()

    def _post(self, letters: list[Letter], then: Callable[[], None] = lambda: None, *, wait: bool = True) -> None:
        with self._changed:
            while wait and self._size > _CAPACITY and not self._closed.is_set():
                self._changed.wait(1.0)
            if wait:
                self._health.beat("worker")
            self._parcels.append(_Parcel(letters, then))
            self._size += sum(letter.size for letter in letters)
            self._changed.notify_all()

    def _deliver(self, letters: list[Letter]) -> bool:
        """Try until Kafka has them all; false only if the outbox is closed first."""
        while failures := self._send(letters):
            if self._closed.is_set():
                return False
            letters = [retry for letter, error in failures if (retry := self._second_try(letter, error))]
            if "writes" in self._health.troubles:
                self._closed.wait(1.0)
            # After a failed write, the producer's sequence numbers are no longer to be trusted.
            with suppress(BrokerError):
                fresh = make_producer(self._kafka, **_OPTIONS)
                self._discard_producer()
                self._producer = fresh
        if self._health.clear("writes"):
            log.info("Kafka takes writes again")
        return True

    def _second_try(self, letter: Letter, error: KafkaError) -> Letter | None:
        if letter.topic != self._kafka.rejected_topic or "broker" in self._health.troubles:
            self._health.report("writes", trouble := f"cannot write to {letter.topic}: {error}")
            log.warning("%s; offsets are held until it works", trouble)
            return letter
        # A bad frame must not hold up the good ones, and it is still on the frames topic.
        if letter.value and len(letter.value) > _EXCERPT:
            return letter._replace(value=letter.value[:_EXCERPT])
        log.warning("cannot write a rejected frame to %s: %s", letter.topic, error)
        return None

    def _send(self, letters: list[Letter]) -> list[tuple[Letter, KafkaError]]:
        """Those that failed."""
        self._health.beat("writer")
        sent = []
        failures: list[tuple[Letter, KafkaError]] = []
        for index, letter in enumerate(letters):
            try:
                sent.append((letter, self._producer.send(*letter)))
            except KafkaTimeoutError as error:  # the topic cannot be found, and each letter would wait as long
                failures += [(unsent, error) for unsent in letters[index:]]
                break
            except KafkaError as error:
                failures.append((letter, error))
        started = time.monotonic()
        return [
            (letter, cause) for letter, future in sent if (cause := self._await(letter, future, started))
        ] + failures

    def _await(self, letter: Letter, future: Any, started: float) -> KafkaError | None:
        while not future.is_done:
            self._health.beat("writer")
            waited = time.monotonic() - started
            if self._closed.is_set() or waited > _LOST:
                return KafkaTimeoutError("no acknowledgement")
            if waited > _SLOW:
                self._health.report("writes", f"writes to {letter.topic} are not being acknowledged")
            with suppress(KafkaError):
                future.get(0.5)
        return future.exception

    def _discard_producer(self) -> None:
        with suppress(KafkaError):
            self._producer.close(timeout=0)


def _dead_letter(topic: str, record: ConsumerRecord, reason: str, message: str) -> Letter:
    """The record as it came, with headers that say where it was and what is wrong."""
    notes = {
        "reason": reason,
        "error": message,
        "topic": record.topic,
        "partition": record.partition,
        "offset": record.offset,
    }
    headers = [(name, value or b"") for name, value in record.headers]
    headers += [(f"bearingwatch-{name}", str(note).encode(errors="replace")) for name, note in notes.items()]
    return Letter(topic, record.value or b"", record.key, headers)

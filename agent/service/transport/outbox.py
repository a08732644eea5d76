"""The thread that sends events and rejected frames. They never wait for a checkpoint."""

import logging
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaError

from agent.config.kafka import KafkaSettings
from agent.core.events import Event
from agent.service.health import Health
from agent.service.metrics import Meters
from agent.service.transport.backlog import Backlog
from agent.service.transport.extras import Extras
from agent.service.transport.writer import Closed, Record, Writer

log = logging.getLogger(__name__)

_EXCERPT = 1024  # bytes that are kept of a rejected frame which its topic will not take whole
_NOTES = ("reason", "error", "topic", "partition", "offset")
_RESPITE = 60.0  # seconds for which rejected frames are only logged, once their topic has refused even an excerpt


class Reject(NamedTuple):
    record: ConsumerRecord
    reason: str
    message: str


class Outbox:
    """Starts no batch before Kafka has acknowledged all of the one before."""

    def __init__(self, kafka: KafkaSettings, health: Health, meters: Meters) -> None:
        self._kafka, self._health, self._meters = kafka, health, meters
        self.batches: Backlog[list[Record]] = Backlog()
        self.writer = Writer("writer", kafka, health, self.batches.closed)
        self.extras = Extras(kafka, health)
        self._rejects_resume_at = 0.0

    def send_events(self, events: list[Event]) -> None:
        """A batch holds one event for each sensor, so that a retry cannot change their order."""
        batches: defaultdict[int, list[Record]] = defaultdict(list)
        earlier: Counter[str] = Counter()
        for event in events:
            record = event_record(self._kafka, event.sensor, event.encode(self._kafka.group))
            batches[earlier[event.sensor]].append(record)
            earlier[event.sensor] += 1
        for batch in batches.values():
            self._post(batch)

    def send_rejected(self, rejects: list[Reject]) -> None:
        if rejects:
            self._post([_rejected_record(self._kafka.rejected_topic, *reject) for reject in rejects])

    def run(self) -> None:
        with closing(self.writer), suppress(Closed):
            for batch in self.batches.jobs(partial(self._health.beat, "writer")):
                if batch[0].topic == self._kafka.events_topic:
                    self.writer.write(batch)
                    self._meters.events.inc(len(batch))
                else:
                    wanted = (record for record in batch if time.monotonic() > self._rejects_resume_at)
                    self.writer.write(wanted, self._shorten_or_give_up)

    def close(self, timeout: float) -> None:
        """Give what is waiting this long to go out."""
        self.batches.close(timeout)
        self.extras.batches.close(timeout)

    def _shorten_or_give_up(self, record: Record, error: KafkaError) -> Record | None:
        """A bad frame must not hold up the good ones, and it is still on the frames topic."""
        if "broker" in self._health.troubles:
            return self.writer.insist(record, error)
        if (excerpt := _excerpt(record)) != record:
            return excerpt
        log.warning("cannot write rejected frames to %s, so for a minute they are only logged: %s", record.topic, error)
        self._rejects_resume_at = time.monotonic() + _RESPITE
        return None

    def _post(self, batch: list[Record]) -> None:
        self.batches.post(batch, size=sum(record.size for record in batch))


def event_record(kafka: KafkaSettings, subject: str, event: bytes) -> Record:
    return Record(kafka.events_topic, event, subject.encode(), [("content-type", b"application/cloudevents+json")])


def _rejected_record(topic: str, record: ConsumerRecord, reason: str, message: str) -> Record:
    """The record as it came, with headers that say where it was and what is wrong."""
    notes = (reason, message, record.topic, record.partition, record.offset)
    headers = [(name, value or b"") for name, value in record.headers]
    for name, note in zip(_NOTES, notes, strict=True):
        headers.append((f"bearingwatch-{name}", str(note).encode(errors="replace")))
    return Record(topic, record.value or b"", record.key, headers)


def _excerpt(rejected: Record) -> Record:
    """The start of its value and key. Its own headers stay only if they are small."""
    headers = rejected.headers or []
    own, notes = headers[: -len(_NOTES)], headers[-len(_NOTES) :]
    small = sum(len(name) + len(value) for name, value in own) <= _EXCERPT
    return rejected._replace(
        value=rejected.value and rejected.value[:_EXCERPT],
        key=rejected.key and rejected.key[:_EXCERPT],
        headers=headers if small else notes,
    )

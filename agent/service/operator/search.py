"""Read frames and events back from Kafka, in no consumer group, so that the agent's offsets stay as they are."""

import math
import time
from collections.abc import Callable, Generator
from contextlib import closing
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import msgspec

from agent.config.fields import parse_time
from agent.config.kafka import KafkaSettings
from agent.core.frames.decode import sensor_of
from agent.service.clients import BrokerError, broker_errors, make_consumer, partitions_of
from models.errors import UserError

_PATIENCE = 30.0  # seconds without a record, while some are known to remain


class _Heading(msgspec.Struct):
    id: str
    type: str
    subject: str
    time: str


def read_records(kafka: KafkaSettings, topic: str, *, since: float = -math.inf) -> Generator[Any, None, None]:
    """The records that the topic holds now, from the first in each partition that was sent at or after `since`."""
    consumer = make_consumer(kafka, fetch_max_wait_ms=100, max_partition_fetch_bytes=2**22, max_poll_records=2000)
    with broker_errors(kafka), closing(consumer):
        partitions = partitions_of(consumer, topic)
        if not partitions:
            raise UserError(f"Kafka at {kafka.bootstrap} has no topic {topic}")
        consumer.assign(partitions)
        ends, starts = consumer.end_offsets(partitions), consumer.beginning_offsets(partitions)
        if since > 0:
            found = consumer.offsets_for_times(dict.fromkeys(partitions, int(since * 1000)))
            starts = {partition: at.offset if at else ends[partition] for partition, at in found.items()}
        for partition, offset in starts.items():
            consumer.seek(partition, offset)

        heard = time.monotonic()
        while unread := {partition for partition in partitions if consumer.position(partition) < ends[partition]}:
            consumer.pause(*set(partitions) - unread)
            for partition, records in consumer.poll(500).items():
                yield from (record for record in records if record.offset < ends[partition])
                heard = time.monotonic()
            if time.monotonic() - heard > _PATIENCE:
                raise BrokerError(f"Kafka at {kafka.bootstrap} stopped answering before the end of {topic}")


def matcher(patterns: list[str]) -> Callable[[str], list[str]]:
    """Finds the patterns that fit a sensor id. An id is a pattern for itself, whatever brackets it has."""
    return lru_cache(2**16)(lambda sensor: [p for p in patterns if sensor == p or fnmatchcase(sensor, p)])


def find_event(kafka: KafkaSettings, event: str, patterns: list[str]) -> tuple[str, float]:
    """The sensor and time of the event with this id or, for `latest`, of the last fault raised on these sensors."""
    fits, found = matcher(patterns or ["*"]), []
    for record in read_records(kafka, kafka.events_topic):
        try:
            heading = msgspec.json.decode(record.value or b"", type=_Heading)
        except msgspec.DecodeError:
            continue
        sensor = sensor_of(record.key) or heading.subject  # the key spells every id exactly
        if heading.id == event or (event == "latest" and heading.type.endswith("fault.raised") and fits(sensor)):
            found.append((record.timestamp, sensor, parse_time(heading.time)))
    if not found:
        what = "no fault raised on those sensors" if event == "latest" else f"no event with the id {event!r}"
        raise UserError(f"{kafka.events_topic} holds {what}")
    return max(found)[1:]

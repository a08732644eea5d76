"""The thread that writes to a topic which an agent can do without, so that no event waits for it."""

import logging
import math
import time
from contextlib import closing, suppress
from functools import partial

from kafka.errors import KafkaError

from agent.config.kafka import KafkaSettings
from agent.service.health import Health
from agent.service.transport.backlog import Backlog
from agent.service.transport.topics import how_to_provide
from agent.service.transport.writer import Closed, Record, Writer

log = logging.getLogger(__name__)

_RESPITE = 60.0  # seconds for which a topic that has refused a record gets no more


class Extras:
    """Starts no batch before Kafka has acknowledged, or refused, all of the one before."""

    def __init__(self, kafka: KafkaSettings, health: Health) -> None:
        self._kafka, self._health = kafka, health
        self.batches: Backlog[list[Record]] = Backlog()
        self.writer = Writer("extras", kafka, health, self.batches.closed)
        self._refused_at: dict[str, float] = {}

    def send(self, records: list[Record]) -> None:
        if records:
            self.batches.post(records, size=sum(record.size for record in records))

    def refuses(self, topic: str) -> bool:
        """Whether records for the topic have lately been lost, and would be now."""
        return time.monotonic() < self._refused_at.get(topic, -math.inf) + _RESPITE

    def run(self) -> None:
        with closing(self.writer), suppress(Closed):
            for batch in self.batches.jobs(partial(self._health.beat, "extras")):
                wanted = (record for record in batch if not self.refuses(record.topic))
                self.writer.write(wanted, self._insist_or_give_up)

    def _insist_or_give_up(self, record: Record, error: KafkaError) -> Record | None:
        if "broker" in self._health.troubles:
            return self.writer.insist(record, error)
        if record.topic not in self._refused_at:
            remedy = how_to_provide(self._kafka, record.topic)
            log.warning("cannot write to %s (%s). Sensors are watched all the same. %s", record.topic, error, remedy)
        self._refused_at[record.topic] = time.monotonic()
        return None

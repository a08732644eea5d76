"""The bridge's Kafka side: it writes a batch until Kafka has it, however long that takes."""

import logging
import threading

from kafka.errors import KafkaError, MessageSizeTooLargeError

from agent.config.kafka import KafkaSettings
from agent.service.clients import BrokerError
from agent.service.health import Health
from agent.service.transport.writer import Closed, Record, Writer

log = logging.getLogger(__name__)

_NAME = "bridge"
_RETRY = 1.0  # seconds


class Copier:
    """For one thread. Once `closed` is set, it raises Closed rather than wait."""

    def __init__(self, kafka: KafkaSettings, closed: threading.Event) -> None:
        self._kafka, self._closed = kafka, closed
        self._health = Health()
        self._writer: Writer | None = None

    def connect(self) -> Writer:
        while not self._writer:
            try:
                self._writer = Writer(_NAME, self._kafka, self._health, self._closed)
                log.info("copying to %s on Kafka at %s", self._kafka.frames_topic, self._kafka.bootstrap)
            except BrokerError as error:
                log.warning("%s. Messages wait meanwhile", error)
                if self._closed.wait(_RETRY):
                    raise Closed from None
        return self._writer

    def copy(self, records: list[Record]) -> None:
        # Kafka refuses a batch as a whole, so only a record that fails alone is known to be too large.
        for record in self._write(records):
            if self._write([record]):
                log.error(
                    "left out a message of %d bytes from sensor %r, which is too large for Kafka: send shorter frames, "
                    "or raise both max_request_size in [kafka.client] and the topic's max.message.bytes",
                    *(len(record.value or b""), (record.key or b"").decode()),
                )

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _write(self, records: list[Record]) -> list[Record]:
        """Returns those that were refused as too large."""
        writer, too_large = self.connect(), []

        def second_try(record: Record, error: KafkaError) -> Record | None:
            if isinstance(error, MessageSizeTooLargeError):
                too_large.append(record)
                return None
            self._health.report(_NAME, trouble := f"cannot write to {record.topic}: {error}")  # paces the writer
            log.warning("%s. Messages wait meanwhile", trouble)
            return record

        writer.write(records, second_try)
        return too_large

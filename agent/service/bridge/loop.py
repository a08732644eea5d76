"""The bridge's loop: one thread talks MQTT, while another writes a batch to Kafka."""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any

from paho.mqtt.client import MQTTMessage

from agent.config.settings import Settings
from agent.core.frames.decode import Decoder
from agent.service.bridge.copier import Copier
from agent.service.bridge.overlap import Overlap
from agent.service.bridge.records import record_of
from agent.service.bridge.subscriber import Subscriber
from agent.service.bridge.waiting import Waiting

log = logging.getLogger(__name__)

_BUSY_POLL = 0.002  # seconds
_IDLE_POLL = 0.2
_SLOW = 5.0  # seconds without Kafka's acknowledgement, after which the log says so
_LAST_BATCH = 3.0  # seconds that a stop waits for the batch that is being written


class Bridge:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._decoder = Decoder.of(settings)
        self._subscriber = Subscriber(settings.mqtt, self._take)
        self._waiting = Waiting()
        self._overlap = Overlap()
        self._stopping = False
        self._heard = False
        self._warned_of_qos = False

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def run(self) -> None:
        closed = threading.Event()
        copier = Copier(self._settings.kafka, closed)
        with closing(copier), ThreadPoolExecutor(1, "copier") as thread, closing(self._subscriber):
            try:
                self._finish(thread.submit(copier.connect))
                while not self._stopping:
                    if self._waiting:
                        self._finish(thread.submit(copier.copy, self._waiting.begin_batch()))
                    else:
                        self._subscriber.receive(_IDLE_POLL)
            finally:
                closed.set()

    def _finish(self, writing: Future[Any]) -> None:
        """Go on receiving until Kafka has the batch, and then acknowledge it."""
        started, slow = time.monotonic(), False
        while not writing.done() and not self._stopping:
            if not slow and self._waiting and time.monotonic() - started > _SLOW:
                slow = True
                log.warning("Kafka is not taking messages; they stay unacknowledged until it does")
            if self._waiting.full:
                # The broker may hang up on a client that reads nothing, and keeps its messages all the same.
                wait([writing], _IDLE_POLL)
            else:
                self._subscriber.receive(_IDLE_POLL if slow else _BUSY_POLL)
        if wait([writing], _LAST_BATCH).done:
            writing.result()
            self._waiting.end_batch(self._subscriber.acknowledge)
            if slow:
                log.info("Kafka takes messages again; %d are waiting here", len(self._waiting))

    def _take(self, message: MQTTMessage) -> None:
        record = record_of(message, self._settings, self._decoder)
        if record and self._overlap.is_echo(message):
            record = None
        if record and not self._heard:
            self._heard = True
            log.info("the first message is on %r, from sensor %r", message.topic, (record.key or b"").decode())
        if record and not message.qos and not self._warned_of_qos:
            self._warned_of_qos = True
            log.warning("%r is published at QoS 0, so an outage loses its messages: publish at QoS 1", message.topic)
        self._waiting.add(message, record, connection=self._subscriber.connection)

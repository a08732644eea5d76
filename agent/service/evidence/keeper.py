"""The thread that keeps waveforms. Events never wait for it, and an agent that may not use its topic goes on without."""

import logging
import time
from collections import deque
from contextlib import suppress

from kafka.errors import KafkaError

from agent.config.kafka import KafkaSettings
from agent.core.evidence.sighting import Forgotten, Sighting
from agent.service.clients import BrokerError
from agent.service.evidence.clerk import Clerk, News
from agent.service.health import Health
from agent.service.transport.backlog import Backlog
from agent.service.transport.topics import how_to_provide

log = logging.getLogger(__name__)

_RESPITE = 60.0  # seconds until a topic that has failed is tried again


class Keeper:
    """What is missed while the topic fails is made good by the next looks, since the ledgers show what they lack."""

    def __init__(self, kafka: KafkaSettings, health: Health) -> None:
        self._kafka, self._health = kafka, health
        self._news: deque[News] = deque()
        self._clerk: Clerk | None = None
        self._retry_at: float | None = None  # set while the topic fails
        self._unforgotten: set[Forgotten] = set()
        self.rounds: Backlog[None] = Backlog()  # each files whatever news has come by then

    def offer(self, news: list[News]) -> None:
        """For the worker."""
        if self._retry_at is not None:
            news = [one for one in news if isinstance(one, Forgotten)]
        if news:
            self._news.extend(news)
            waveforms = [one.waveform for one in news if isinstance(one, Sighting) and one.waveform]
            self.rounds.post(None, size=sum(waveform.samples.nbytes for waveform in waveforms))

    def run(self) -> None:
        try:
            for _ in self.rounds.jobs(self._retry_if_due):
                news = [self._news.popleft() for _ in range(len(self._news))]
                if news and not (self._retry_at is None and self._file(news)):
                    self._unforgotten |= {one for one in news if isinstance(one, Forgotten)}
        finally:
            self._hang_up()

    def close(self, timeout: float) -> None:
        """Give what is waiting this long to be stored."""
        self.rounds.close(timeout)

    def _retry_if_due(self) -> None:
        if self._retry_at is not None and time.monotonic() > self._retry_at and self._file(list(self._unforgotten)):
            log.info("waveforms are kept again")
            self._retry_at, self._unforgotten = None, set()

    def _file(self, news: list[News]) -> bool:
        """Whether it worked. An outage of all Kafka is sat out, since no frames come meanwhile."""
        while not self.rounds.closed.is_set():
            connected = self._clerk is not None
            try:
                self._clerk = self._clerk or Clerk(self._kafka)
                self._clerk.file(news)
                return True
            except (BrokerError, KafkaError) as error:
                self._hang_up()
                if not connected and "broker" not in self._health.troubles:
                    self._pause(error)
                    return False
            self.rounds.closed.wait(1.0)
        return False

    def _pause(self, error: Exception) -> None:
        if self._retry_at is None:
            topic = self._kafka.evidence_topic
            log.warning("cannot use %s (%s). %s", topic, error, how_to_provide(self._kafka, topic))
        self._retry_at = time.monotonic() + _RESPITE

    def _hang_up(self) -> None:
        clerk, self._clerk = self._clerk, None
        if clerk:
            with suppress(KafkaError):
                clerk.close()

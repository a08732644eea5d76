"""The thread that keeps waveforms. An agent that cannot use their topic goes on without them."""

import logging
import math
import time
from collections import deque
from contextlib import suppress

from kafka.errors import KafkaError

from agent.config.kafka import KafkaSettings
from agent.core.evidence.sighting import Forgotten, News, Sighting
from agent.service.clients import BrokerError
from agent.service.evidence.clerk import Clerk
from agent.service.health import Health
from agent.service.transport.backlog import Backlog
from agent.service.transport.topics import how_to_provide

log = logging.getLogger(__name__)

_RESPITE = 60.0  # seconds until a topic that has failed is tried again
_CAPACITY = 64 * 2**20  # bytes of samples that wait to be filed
_PACE = 0.25  # seconds between rounds, unless much is waiting
_SLOW = 5.0  # seconds of one round, after which the worker lets go of samples rather than wait for room


class Keeper:
    """What is missed while the topic fails is made good by the next looks, since the ledgers show what they lack."""

    def __init__(self, kafka: KafkaSettings, health: Health) -> None:
        self._kafka, self._health = kafka, health
        self._news: deque[News] = deque()
        self._clerk: Clerk | None = None
        self._retry_at: float | None = None  # set while the topic fails
        self._unforgotten: set[Forgotten] = set()
        self._offered = self._filed = 0  # bytes so far, each counted by one thread
        self._round_began = 0.0
        self.rounds: Backlog[None] = Backlog()  # each files whatever news has come by then

    def offer(self, news: list[News]) -> None:
        """For the worker."""
        waiting = self._wait_for_room() if news else 0
        news = [one for one in news if waiting <= _room_for(one)]
        if news:
            self._offered += sum(map(_size, news))
            self._news.extend(news)
            self.rounds.post(None, size=0)

    def run(self) -> None:
        covered = 0  # rounds whose news an earlier one has taken
        try:
            for _ in self.rounds.jobs(self._retry_if_due):
                if self.rounds.finished < covered:
                    continue
                self._gather()
                covered = self.rounds.posted
                self._round_began = time.monotonic()
                news = [self._news.popleft() for _ in range(len(self._news))]
                if news and not (self._retry_at is None and self._file(news)):
                    self._unforgotten |= {one for one in news if isinstance(one, Forgotten)}
                if self.rounds.closed.is_set():
                    return  # with the round unfinished, so that no checkpoint is stored ahead of it
                self._filed += sum(map(_size, news))
        finally:
            self._hang_up()

    def close(self) -> None:
        """What is still waiting is in no checkpoint either, so the next owner finds it again."""
        self.rounds.close(0.0)

    def _gather(self) -> None:
        """A round takes several trips to Kafka, which cost far more than one waveform does."""
        if self._news and self._offered - self._filed < _CAPACITY / 16:
            self.rounds.closed.wait(self._round_began + _PACE - time.monotonic())

    def _wait_for_room(self) -> float:
        """The bytes that still wait."""
        if self._retry_at is not None:
            return math.inf
        if self._offered - self._filed > _CAPACITY:
            self.rounds.wait_finished(self.rounds.posted, self._round_began + _SLOW - time.monotonic())
        return self._offered - self._filed

    def _retry_if_due(self) -> None:
        if self._retry_at is not None and time.monotonic() > self._retry_at and self._file(list(self._unforgotten)):
            log.info("waveforms are kept again")
            self._retry_at, self._unforgotten = None, set()

    def _file(self, news: list[News]) -> bool:
        """Whether it worked. It gives up only when a new clerk fails while the rest of Kafka is up."""
        while not self.rounds.closed.is_set():
            may_pass = self._clerk is not None or "broker" in self._health.troubles
            try:
                self._clerk = self._clerk or Clerk(self._kafka)
                self._clerk.file(news)
                return True
            except (BrokerError, KafkaError) as error:
                self._hang_up()
                if not may_pass and "broker" not in self._health.troubles:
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


def _room_for(news: News) -> float:
    """The bytes behind which it is still queued. Another healthy look will come, but an alarm's first does not."""
    if isinstance(news, Forgotten) or not news.waveform:
        return math.inf
    return 2 * _CAPACITY if news.status.severity else _CAPACITY


def _size(news: News) -> int:
    return news.waveform.samples.nbytes if isinstance(news, Sighting) and news.waveform else 0

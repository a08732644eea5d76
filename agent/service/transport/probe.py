"""The thread that asks where the partitions end. A consumer says nothing while its broker is away; this notices."""

import logging
import math
import threading
import time
from contextlib import closing

from kafka import TopicPartition
from kafka.errors import KafkaError

from agent.config.kafka import KafkaSettings
from agent.service.clients import make_consumer
from agent.service.health import Health
from agent.service.transport.inbox import Inbox

log = logging.getLogger(__name__)

_INTERVAL = 2.0
_TIMEOUT_MS = 5_000


class Probe:
    def __init__(self, kafka: KafkaSettings, inbox: Inbox, health: Health) -> None:
        self._kafka, self._inbox, self._health = kafka, inbox, health
        self._consumer = make_consumer(kafka)
        self._ends: dict[int, tuple[int, float]] = {}  # partition: its end offset, and the wall time of asking
        self._goals: dict[int, tuple[int, float]] = {}  # an earlier end, which the worker has yet to reach
        self._caught_up: dict[int, float] = {}
        self._fetched: dict[int, int] = {}
        self.up_since = math.inf  # wall time since which the broker has answered

    def run(self, stopping: threading.Event) -> None:
        with closing(self):
            while not stopping.is_set():
                self._health.beat("probe")
                self._ask()
                if not self._fetching_has_stopped():
                    self._health.beat("consumer")
                stopping.wait(_INTERVAL)

    def close(self) -> None:
        self._consumer.close(timeout_ms=0)

    def lag(self) -> dict[int, int]:
        """For each partition, the records that the worker has not taken, or is still busy with."""
        ends = self._ends
        return {
            partition: max(ends[partition][0] - position, 0)
            for partition, position in self._inbox.unfinished().items()
            if partition in ends and position is not None
        }

    def caught_up(self) -> dict[int, float]:
        """For each partition, a wall time by which all that it held has been taken. For the worker, between batches."""
        for partition, position in self._inbox.positions().items():
            goal = self._goals.pop(partition, None) or self._ends.get(partition)
            if goal and position is not None and position >= goal[0]:
                self._caught_up[partition] = goal[1]
            elif goal:
                self._goals[partition] = goal
        return self._caught_up

    def _fetching_has_stopped(self) -> bool:
        """Whether a partition has not moved since the last time, though it has records and the broker answers."""
        before, self._fetched = self._fetched, self._inbox.fetched()
        still = dict(before.items() & self._fetched.items())
        return self.up_since < math.inf and any(still.get(at, end) < end for at, (end, _) in self._ends.items())

    def _ask(self) -> None:
        asked = time.time()
        owned = [TopicPartition(self._kafka.frames_topic, partition) for partition in self._inbox.positions()]
        try:
            ends = self._consumer.end_offsets(owned or [TopicPartition(self._kafka.state_topic, 0)], _TIMEOUT_MS)
        except KafkaError as error:
            self.up_since = math.inf
            self._health.note_outage()
            self._health.report("broker", trouble := f"Kafka at {self._kafka.bootstrap} does not answer")
            log.warning("%s: %s", trouble, error)
            return
        self._ends = {partition.partition: (ends[partition], asked) for partition in owned}
        self.up_since = min(self.up_since, time.time())
        if self._health.clear("broker"):
            log.info("connected to Kafka at %s", self._kafka.bootstrap)

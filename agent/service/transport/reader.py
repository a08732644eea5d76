"""The thread that owns the group's consumer. It keeps polling however slow the worker is."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition
from kafka.errors import (
    AuthorizationError,
    InconsistentGroupProtocolError,
    InvalidRequestError,
    InvalidSessionTimeoutError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
    RetriableError,
)

from agent.config.kafka import KafkaSettings
from agent.service.clients import WATCHFUL, make_consumer, partitions_of
from agent.service.health import Health
from agent.service.metrics import Meters
from agent.service.transport.inbox import Inbox
from agent.service.transport.internals.dozing import Dozing
from agent.service.transport.internals.patches import keep_joining, known_partitions
from models.errors import UserError

log = logging.getLogger(__name__)

_OPTIONS = WATCHFUL | {
    "auto_offset_reset": "none",  # so that expired frames are noticed
    "session_timeout_ms": 10_000,
    "fetch_max_wait_ms": 200,
    "fetch_max_bytes": 16 * 2**20,
    "max_poll_records": 5_000,
}
_LINGER = 0.01  # seconds between polls once caught up: a poll costs as much as several frames
_RETRY = 0.1
_HAND_OVER = 6.0  # seconds to wait for checkpoints before partitions go; the next owner can do without


class Commit(NamedTuple):
    offsets: dict[int, int]
    then: Callable[[], None]  # called if the group accepts it, which proves that this agent still owns the partitions


class Reader(ConsumerRebalanceListener):
    """The `on_partitions_` methods run on the consumer's I/O thread, while this one waits inside `poll`."""

    def __init__(self, kafka: KafkaSettings, inbox: Inbox, health: Health, meters: Meters) -> None:
        self._kafka, self._inbox, self._health, self._meters = kafka, inbox, health, meters
        self._from_latest = kafka.client.get("auto_offset_reset") == "latest"
        # By a heartbeat the others learn that an agent has left.
        session_ms = kafka.client.get("session_timeout_ms", 10_000)
        options = _OPTIONS | {"group_id": kafka.group, "heartbeat_interval_ms": min(1_000, session_ms // 3)}
        self._consumer = make_consumer(kafka, **options)
        self._dozing = Dozing(self._consumer)
        self._consumer.subscribe([kafka.frames_topic], listener=self)
        # Asked for now, or the first join would hand out none.
        self.topic_partitions = len(partitions_of(self._consumer, kafka.frames_topic))
        self.member_id: str | None = None
        self._owned: frozenset[int] = frozenset()
        self._fetched: dict[TopicPartition, int] = {}
        self._commits: deque[Commit] = deque()
        self._committing = False
        self._leaving = False

    def commit(self, commit: Commit) -> None:
        """From any thread. The commit is tried until it succeeds or its partitions go."""
        self._commits.append(commit)

    def run(self, stopping: threading.Event, failed: threading.Event) -> None:
        try:
            while not stopping.is_set():
                self._health.beat("reader")
                self._step(stopping)
            if not failed.is_set() and self._inbox.hand_over().wait(_HAND_OVER) and (due := list(self._commits)):
                self._consumer.commit(self._offsets(due), timeout_ms=1_500)
                self._committed(due, None, None)
        finally:
            self.close()

    def close(self) -> None:
        self._leaving = True
        self._consumer.close(timeout_ms=1_500)

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        if revoked and not self._leaving and self._inbox.hand_over().wait(_HAND_OVER):
            self._send_commits()

    def on_partitions_lost(self, lost: Iterable[TopicPartition]) -> None:
        if not self._leaving:
            log.warning("the group went on without this agent; it will take up its sensors from their checkpoints")
            self._own(frozenset())

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        # The group is dealt out anew whenever the topic gains partitions.
        self.topic_partitions = len(known_partitions(self._consumer, self._kafka.frames_topic))
        self._own(frozenset(partition.partition for partition in assigned))
        if self._owned:
            log.info("reading partitions %s of %s", sorted(self._owned), self._kafka.frames_topic)
        else:
            log.info("waiting: %s does not exist yet, or has no partition to spare", self._kafka.frames_topic)

    def _own(self, partitions: frozenset[int]) -> None:
        self._owned = partitions
        self._fetched.clear()
        self._dozing.stir()
        self._health.report("state", "reading checkpoints")
        self._inbox.assign(partitions)

    def _step(self, stopping: threading.Event) -> None:
        membership = self._consumer.group_metadata()
        joined, self.member_id = membership.state == "<stable>", membership.member_id
        lingered = 0.0
        if joined:
            self._health.clear("group")
            self._pause_full_partitions()
            if self._commits and not self._committing:
                self._send_commits()
            if all(self._consumer.highwater(partition) == at for partition, at in self._fetched.items()):
                time.sleep(lingered := _LINGER)
        else:
            self._health.report("group", f"joining the group {self._kafka.group}")
            self._dozing.stir()
            keep_joining(self._consumer)
        # A join that completes between two polls is thrown away, so poll long and back to back until it has.
        polled = self._poll(250 if joined else 1_000, stopping)
        arrived = time.monotonic() - lingered
        for partition in self._consumer.assignment():
            end, records = self._consumer.highwater(partition), polled.get(partition, [])
            if end is not None and (records or end != self._fetched.get(partition)):
                fetched = records[-1].offset + 1 if records else None
                # Transaction markers take up offsets too, so only the consumer knows how far it is.
                fetched = end if fetched == end else self._position(partition) or fetched or 0
                self._fetched[partition] = fetched
                self._inbox.put(partition.partition, records, fetched=fetched, more=fetched < end, at=arrived)
        if polled:
            self._inbox.announce()

    def _position(self, partition: TopicPartition) -> int | None:
        """Null while any partition has yet to get its first offset, which the next poll sees to."""
        with suppress(NoOffsetForPartitionError):
            return self._consumer.position(partition, timeout_ms=0)
        return None

    def _poll(self, timeout_ms: int, stopping: threading.Event) -> dict:
        try:
            return self._dozing.poll(timeout_ms, needed=lambda: self._commits or stopping.is_set())
        except NoOffsetForPartitionError as error:
            (self._consumer.seek_to_end if self._from_latest else self._consumer.seek_to_beginning)(*error.args[0])
        except OffsetOutOfRangeError as error:
            self._skip_expired(error.args[0])
        except (RetriableError, InvalidRequestError) as error:  # the embedded broker sends the latter in a rebalance
            log.debug("a poll failed: %s", error)
            time.sleep(_RETRY)
        except (AuthorizationError, InconsistentGroupProtocolError, InvalidSessionTimeoutError) as error:
            kafka = self._kafka
            raise UserError(
                f"Kafka refuses to let the group {kafka.group} read {kafka.frames_topic}: {error}"
            ) from None
        return {}

    def _skip_expired(self, wanted: dict[TopicPartition, int]) -> None:
        for partition, first in self._consumer.beginning_offsets(list(wanted), timeout_ms=5_000).items():
            log.warning("%s[%d] no longer holds offset %d; going on from %d", *partition, wanted[partition], first)
            self._meters.expired.inc(max(first - wanted[partition], 0))
            self._consumer.seek(partition, first)

    def _pause_full_partitions(self) -> None:
        full = {TopicPartition(self._kafka.frames_topic, partition) for partition in self._inbox.full()}
        paused = self._consumer.paused()
        self._consumer.pause(*(full - paused))
        self._consumer.resume(*(paused - full))
        if full:
            self._dozing.stir()

    def _send_commits(self) -> None:
        due = list(self._commits)
        if offsets := self._offsets(due):
            self._committing = True
            self._consumer.commit_async(offsets, partial(self._committed, due))
        else:
            self._committed(due, None, None)

    def _offsets(self, commits: list[Commit]) -> dict[TopicPartition, OffsetAndMetadata]:
        return {
            TopicPartition(self._kafka.frames_topic, partition): OffsetAndMetadata(offset, "", -1)
            for commit in commits
            for partition, offset in commit.offsets.items()
            if partition in self._owned
        }

    def _committed(self, commits: list[Commit], _: object, outcome: object) -> None:
        self._committing = False
        if isinstance(outcome, Exception):
            log.debug("a commit failed and will be tried again: %s", outcome)
            return
        for commit in commits:
            if self._commits and self._commits[0] is commit:
                self._commits.popleft()
                if commit.offsets.keys() <= self._owned:
                    commit.then()

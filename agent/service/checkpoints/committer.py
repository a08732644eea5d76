"""The thread that makes the worker's progress last, in an order that a crash at any point leaves sound."""

import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from agent.config.kafka import KafkaSettings
from agent.service.evidence.keeper import Keeper
from agent.service.health import Health
from agent.service.transport.backlog import Backlog
from agent.service.transport.outbox import Outbox
from agent.service.transport.reader import Commit, Reader
from agent.service.transport.writer import Closed, Record, Writer

_ACCEPTANCE = 2.0  # seconds to wait for the group; a rebalance may be waiting for the next save meanwhile


@dataclass
class Save:
    """Some sensors' checkpoints. The last save of a round also has the offsets that the round covers."""

    parts: list[Record] = field(default_factory=list)
    checkpoints: list[Record] = field(default_factory=list)
    offsets: dict[int, int] | None = None
    tombstones: list[Record] = field(default_factory=list)  # for the records that the round has superseded
    stored: threading.Event = field(default_factory=threading.Event)  # set once the reader has the offsets


class Committer:
    def __init__(self, kafka: KafkaSettings, outbox: Outbox, keeper: Keeper, reader: Reader, health: Health) -> None:
        self._reader = reader
        self._outgoing: list[Backlog[Any]] = [outbox.batches, outbox.extras.batches, keeper.rounds]
        self._beat = partial(health.beat, "committer")
        self._saves: Backlog[tuple[Save, list[int]]] = Backlog()
        self._writer = Writer("committer", kafka, health, self._saves.closed)
        self._tombstones: list[Record] = []

    @property
    def busy(self) -> bool:
        return self._saves.finished < self._saves.posted

    def submit(self, save: Save) -> None:
        """Every event of the state in it must be in the outbox already."""
        size = sum(record.size for record in save.parts + save.checkpoints)
        self._saves.post((save, [backlog.posted for backlog in self._outgoing]), size=size)

    def run(self) -> None:
        with closing(self._writer), suppress(Closed):
            for save, posted in self._saves.jobs(self._beat):
                self._commit(save, posted)

    def close(self, timeout: float) -> None:
        """Give what is waiting this long to be stored."""
        self._saves.close(timeout)

    def _commit(self, save: Save, posted: list[int]) -> None:
        """The commit order. Kafka has acknowledged each step before the next begins."""
        # 1. Events, summaries and evidence: an agent that starts from a checkpoint does not find those before it again.
        for backlog, batches in zip(self._outgoing, posted, strict=True):
            self._wait_for(backlog, batches)

        # 2. Parts, which the checkpoints refer to.
        self._writer.write(save.parts)

        # 3. Checkpoints.
        self._writer.write(save.checkpoints)
        if save.offsets is None:
            return

        # 4. Offsets: the frames before them are not judged again.
        accepted = threading.Event()
        self._reader.commit(Commit(save.offsets, then=accepted.set))
        save.stored.set()

        # 5. Delete what is superseded, if the group shows this agent still to be the owner. Else that waits a round.
        self._tombstones += save.tombstones
        if self._tombstones and accepted.wait(_ACCEPTANCE):
            self._writer.write(self._tombstones)
            self._tombstones = []

    def _wait_for(self, backlog: Backlog[Any], batches: int) -> None:
        while not backlog.wait_finished(batches, timeout=0.5):
            if self._saves.closed.is_set():
                raise Closed
            self._beat()  # the outbox answers for itself

"""One membership of the consumer group: its threads and their queues. After an error, the agent starts another."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from agent.config.settings import Settings
from agent.service.checkpoints.committer import Committer
from agent.service.checkpoints.store import Store
from agent.service.clients import BrokerError
from agent.service.evidence.keeper import Keeper
from agent.service.health import Health
from agent.service.metrics import Meters
from agent.service.plant.publisher import Publisher
from agent.service.processes.share import Share
from agent.service.transport.inbox import Inbox
from agent.service.transport.outbox import Outbox
from agent.service.transport.probe import Probe
from agent.service.transport.reader import Reader
from agent.service.transport.topics import ensure_topics
from agent.service.worker.loop import Worker
from agent.service.worker.suspicion import Suspicion
from agent.service.worker.watch import Watch
from models.inference import Classifier


class _Closed(Exception):
    """Ends a worker that is waiting for the state topic."""


class Session:
    def __init__(
        self,
        settings: Settings,
        classifier_for: Callable[[str], Classifier],
        suspicion: Suspicion,
        health: Health,
        meters: Meters,
        share: Share,
    ) -> None:
        kafka, inbox = settings.kafka, Inbox(share.processes)
        self._health = health
        self._leaving, self._failed, self._closed = threading.Event(), threading.Event(), threading.Event()
        self.errors: dict[str, BaseException] = {}
        ensure_topics(kafka)
        with ExitStack() as clients:
            self._store = clients.enter_context(closing(Store(kafka, self._keep_waiting, self._beat_for_worker)))
            if not self._store.partitions:
                raise BrokerError(f"the topic {kafka.state_topic} is not there yet")
            self.probe = clients.enter_context(closing(Probe(kafka, inbox, health)))
            self.reader = clients.enter_context(closing(Reader(kafka, inbox, health, meters)))
            self._outbox = Outbox(kafka, health, meters)
            clients.callback(self._outbox.writer.close)
            clients.callback(self._outbox.extras.writer.close)
            self._keeper = Keeper(kafka, health)
            self._committer = Committer(kafka, self._outbox, self._keeper, self.reader, health)
            clients.pop_all()  # from here on, each is closed by its own thread
        spare = (settings.worker.threads or 1) - 1  # the worker needs a core to itself to answer promptly
        self._pool = ThreadPoolExecutor(spare, "look") if spare else None
        self.watch = Watch(settings, self._store, classifier_for, self._pool, suspicion, share)
        publisher = Publisher(settings, self.watch, self._outbox.extras)
        self.worker = Worker(
            settings.worker,
            self.watch,
            inbox,
            self._outbox,
            self._keeper,
            publisher,
            self._committer,
            self.probe,
            health,
            meters,
        )

    def run(self, stopping: threading.Event) -> None:
        """Until `stopping` is set or a thread raises; then saves what it can and leaves the group."""
        reader = self._start("reader", lambda: self.reader.run(self._leaving, self._failed))
        others = [
            self._start("worker", self._work),
            self._start("writer", self._outbox.run),
            self._start("extras", self._outbox.extras.run),
            self._start("keeper", self._keeper.run),
            self._start("committer", self._committer.run),
            self._start("probe", lambda: self.probe.run(self._closed)),
        ]
        while not stopping.wait(0.2) and not self._failed.is_set():
            pass
        self._leaving.set()
        reader.join(9.0)
        grace = 0.0 if self._failed.is_set() else 0.5
        self._committer.close(grace)
        self._outbox.close(grace)
        self._keeper.close()
        self._closed.set()
        deadline = time.monotonic() + 1.0
        for thread in others:
            thread.join(max(deadline - time.monotonic(), 0))

    def _work(self) -> None:
        try:
            with closing(self._store):
                self.worker.run(self._closed)
        finally:
            if self._pool:
                self._pool.shutdown(wait=False, cancel_futures=True)

    def _keep_waiting(self) -> None:
        if self._closed.is_set():
            raise _Closed

    def _beat_for_worker(self) -> None:
        self._health.beat("worker")

    def _start(self, name: str, loop: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                loop()
            except BaseException as error:
                if not self._leaving.is_set():
                    self.errors[name] = error
                self._failed.set()

        # A daemon, since kafka-python can wait on a frozen broker for longer than a stop may take.
        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread

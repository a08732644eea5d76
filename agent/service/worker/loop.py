"""The thread that takes records from the inbox, has them judged, and decides when to publish and to save."""

import logging
import math
import threading
import time
from collections import deque

from agent.config.settings import WorkerSettings
from agent.service.checkpoints.committer import Committer, Save
from agent.service.evidence.keeper import Keeper
from agent.service.health import Health
from agent.service.metrics import Meters
from agent.service.plant.publisher import Publisher
from agent.service.transport.inbox import Arrival, Assign, HandOver, Inbox
from agent.service.transport.outbox import Outbox
from agent.service.transport.probe import Probe
from agent.service.worker.watch import Watch

log = logging.getLogger(__name__)

_PUBLISH = 1.0  # seconds between updates of the metrics and the page, while frames keep coming
_SOON = 3.0  # seconds until a save that should not wait: the input has paused, or a sensor is new or has an event
_TURN = 0.004  # seconds of other work, after which the worker looks for frames again
_SAVE_BYTES = 4 * 2**20  # of checkpoints, that are handed on while the next are made


class Worker:
    def __init__(
        self,
        settings: WorkerSettings,
        watch: Watch,
        inbox: Inbox,
        outbox: Outbox,
        keeper: Keeper,
        publisher: Publisher,
        committer: Committer,
        probe: Probe,
        health: Health,
        meters: Meters,
    ) -> None:
        self._settings, self._watch, self._inbox, self._outbox = settings, watch, inbox, outbox
        self._keeper, self._publisher = keeper, publisher
        self._committer, self._probe, self._health, self._meters = committer, probe, health, meters
        self._publish_at = self._save_at = self._paused_at = self._urgent_at = self._assigned = math.inf
        self._silence_at = 0.0
        self._urgent: set[str] = set()
        self._unscored: deque[tuple[int, list[float]]] = deque()  # a count of batches, and when their frames arrived
        self.uncommitted: dict[int, int] = {}  # partition: the offset after the latest record taken
        watch.fleet.on_batch = lambda model, windows: meters.batch.labels(model).observe(windows)

    def run(self, closed: threading.Event) -> None:
        while not closed.is_set():
            self._health.beat("worker")
            match self._inbox.take(self._patience()):
                case Assign(partitions):
                    self._assign(partitions)
                case HandOver(saved):
                    self._save_all(saved)
                case [] if self._unscored:
                    self._watch.await_scores()
                    self._send(wait=False)
                case [] if self._watch.fleet.has_looks_to_measure:
                    self._measure_looks(_TURN)
                case [] if self._publish_at < math.inf:
                    self._publish(wait=True)
                case [_, *_] as arrivals:
                    self._take_in(arrivals)
            self._save_if_due()
            now = time.monotonic()
            if now >= self._publish_at:
                self._publish(wait=False)
            if now >= self._silence_at:
                self._end_bursts()
                self._find_silent()
                self._publisher.publish_changed(every=False)
                self._publisher.publish_refusals()

    def _patience(self) -> float:
        """Seconds to wait for records. With none at hand, a batch that is away on the GPU is waited for instead."""
        if self._unscored or self._watch.fleet.has_looks_to_measure:
            return 0.0
        return 0.5 if self._publish_at == math.inf else 0.15

    def _assign(self, partitions: frozenset[int]) -> None:
        self._publish(wait=True)
        self.uncommitted = {partition: at for partition, at in self.uncommitted.items() if partition in partitions}
        before, started = len(self._watch.verdicts), time.monotonic()
        self._watch.assign(partitions)
        self._assigned = time.time()
        self._plan_copies()
        self._health.clear("state")
        if (sensors := len(self._watch.verdicts)) != before:
            log.info("watching %d sensors, after %.1f s of reading checkpoints", sensors, time.monotonic() - started)

    def _take_in(self, arrivals: list[Arrival]) -> None:
        self.uncommitted |= {arrival.record.partition: arrival.record.offset + 1 for arrival in arrivals}
        longest_frame = self._watch.take_in([arrival.record for arrival in arrivals])
        now = time.monotonic()
        self._unscored.append((self._watch.fleet.voting.started, [arrival.at for arrival in arrivals]))
        self._observe_latency()
        # Frames come first, since many sensors' looks may end together. Putting looks off is no use when behind anyway.
        self._measure_looks(math.inf if self._inbox.is_behind() else _TURN)
        self._publish_at = min(self._publish_at, now + _PUBLISH)
        self._save_at = min(self._save_at, now + self._settings.checkpoint_interval)
        # The wait between two long frames is no pause.
        self._paused_at = time.monotonic() + longest_frame + _SOON

    def _measure_looks(self, seconds: float) -> None:
        self._watch.measure_looks(until=time.monotonic() + seconds)
        self._send(wait=False)

    def _observe_latency(self) -> None:
        now = time.monotonic()
        while self._unscored and self._unscored[0][0] <= self._watch.fleet.voting.finished:
            for arrived in self._unscored.popleft()[1]:
                self._meters.latency.observe(now - arrived)

    def _send(self, *, wait: bool) -> None:
        outcome = self._watch.collect(wait=wait)
        self._observe_latency()
        self._outbox.send_events(outcome.events)
        for event in outcome.events:
            if event.answer and event.answer.kind == "forgotten":
                self._publisher.withdraw(event)
        self._publisher.publish({event.sensor for event in outcome.events})
        self._outbox.send_rejected(outcome.rejects)
        self._keeper.offer(outcome.sightings)
        for event in outcome.events:
            level = logging.DEBUG if event.previous.state == "unknown" and not event.verdict.severity else logging.INFO
            log.log(level, "sensor %r: %s. %s", event.sensor, event.verdict.state, event.verdict.reason)
        for record, reason, message in outcome.rejects:
            self._meters.rejected.labels(reason).inc()
            where = f"{record.topic} partition {record.partition} offset {record.offset}"
            log.warning("rejected the frame at %s (%s): %s", where, reason, message, extra={"kind": reason})
        if outcome.urgent:
            self._urgent |= outcome.urgent
            self._urgent_at = min(self._urgent_at, time.monotonic() + _SOON)

    def _publish(self, *, wait: bool) -> None:
        self._send(wait=wait)
        self._meters.count(self._watch.publish())
        self._publish_at = time.monotonic() + _PUBLISH if self._watch.fleet.backlog else math.inf

    def _save_if_due(self) -> None:
        if self._committer.busy:
            return  # judging goes on meanwhile, however long the state topic takes
        # Saving must first judge every look that waits, so it prefers a moment without any.
        now = time.monotonic() - (_SOON if self._watch.fleet.backlog else 0.0)
        if now >= min(self._save_at, self._paused_at):
            self._save_all()
        elif now >= self._urgent_at:
            self._save_urgent()

    def _save_all(self, saved: threading.Event | None = None) -> None:
        last = self._make_checkpoints(only=None)
        last.offsets = self.uncommitted
        last.tombstones = self._watch.roster.tombstones()
        last.stored = saved or last.stored
        self._committer.submit(last)
        self.uncommitted = {}
        self._save_at = self._paused_at = math.inf
        self._plan_copies()

    def _save_urgent(self) -> None:
        """If partitions are added, another agent takes a sensor up from its checkpoint without a hand-over."""
        self._committer.submit(self._make_checkpoints(only=self._urgent))

    def _make_checkpoints(self, *, only: set[str] | None) -> Save:
        """Submits them a few at a time, so that they are never all in memory. Returns the last few, not submitted."""
        self._publish(wait=True)
        self._publisher.publish_changed(every=only is None)
        save, size = Save(), 0
        for parts, checkpoint in self._watch.roster.checkpoints(only):
            save.parts += parts
            save.checkpoints.append(checkpoint)
            size += checkpoint.size + sum(part.size for part in parts)
            if size > _SAVE_BYTES:
                self._committer.submit(save)
                self._health.beat("worker")
                save, size = Save(), 0
        self._urgent, self._urgent_at = set(), math.inf
        return save

    def _plan_copies(self) -> None:
        """A sensor that stops within a look needs a later save, as a forgotten one does, though no frame may come."""
        if self._watch.roster.needs_later_save:
            self._save_at = min(self._save_at, time.monotonic() + self._settings.checkpoint_interval)

    def _end_bursts(self) -> None:
        up_since = self._probe.up_since
        had_outage = up_since > self._assigned
        since = up_since + self._settings.silent_after if had_outage else self._assigned
        if self._watch.end_bursts(self._probe.caught_up(), since=since):
            self._publish(wait=True)
            self._save_at = min(self._save_at, time.monotonic() + _SOON)

    def _find_silent(self) -> None:
        self._silence_at = time.monotonic() + _PUBLISH
        # After an outage the sensors get time to come back, since they could not send either.
        steady = max(self._probe.up_since, self._assigned) + self._settings.silent_after
        caught_up = {partition: at for partition, at in self._probe.caught_up().items() if at > steady}
        self._watch.find_silent(caught_up)
        self._send(wait=False)

"""Records in, events out: the core as the worker drives it, with what Kafka adds to it."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from kafka.consumer.fetcher import ConsumerRecord

from agent.config.settings import Settings
from agent.core.events import Event
from agent.core.evidence.sighting import News
from agent.core.evidence.waveform import Waveform
from agent.core.fleet import Fleet
from agent.core.frames.decode import Decoder, sensor_of
from agent.core.frames.frame import Frame
from agent.core.frames.rejected import Refusal
from agent.core.view import SensorView
from agent.diagnosis.verdict import Verdict
from agent.service.checkpoints.roster import Roster
from agent.service.checkpoints.store import Store
from agent.service.evidence.latest import Latest
from agent.service.operator.commands import is_command
from agent.service.processes.share import Share
from agent.service.transport.outbox import Reject
from agent.service.worker.endings import Endings
from agent.service.worker.gate import Gate
from agent.service.worker.obeying import obey
from agent.service.worker.silence import Silences, silenced
from agent.service.worker.suspicion import Suspicion, try_on_a_copy
from models.inference import Classifier

log = logging.getLogger(__name__)

_BACKLOG = 2**24  # samples waiting to be measured, past which the worker waits for them


class _Taken(NamedTuple):
    record: ConsumerRecord
    frame: Frame


@dataclass
class Outcome:
    events: list[Event] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    sightings: list[News] = field(default_factory=list)
    urgent: set[str] = field(default_factory=set)  # sensors with a change that another agent may need soon


class Watch:
    """Driven by the worker alone; `verdicts`, `view`, `waveform` and `refusals` are for any thread."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        classifier_for: Callable[[str], Classifier],
        executor: Executor | None,
        suspicion: Suspicion,
        share: Share | None = None,
    ) -> None:
        self._share = share or Share.whole(settings.worker.max_sensors)
        self._room = 0  # for sensors, as last granted
        self._settings, self._classifier_for, self._suspicion = settings, classifier_for, suspicion
        self._config_for = settings.config_for
        self._judging = threading.Lock()
        self._heard: set[str] = set()  # since the latest `publish`
        self._outcome = Outcome()
        self._endings = Endings()
        self._latest = Latest()
        self.fleet = Fleet(self._config_for, classifier_for, executor)
        self.fleet.sightings.wanted = True
        decoder = Decoder.of(settings, log_unused=True)
        self.roster = Roster(settings.kafka, store, self.fleet, decoder)
        self._silences = Silences(self.fleet, self.roster, least=settings.worker.silent_after)
        self._gate = Gate(decoder, self._silences.patience_for)
        self.verdicts: dict[str, Verdict] = {}

    def view(self, name: str) -> SensorView | None:
        with self._judging:
            sensor, verdict = self.fleet.sensors.get(name), self.verdicts.get(name)
            return replace(sensor.view(), verdict=verdict) if sensor and verdict else None

    def waveform(self, name: str) -> Waveform | None:
        """The sensor's latest look or, if that is no longer at hand, what there is of the next."""
        with self._judging:
            if not (sensor := self.fleet.sensors.get(name)):
                return None
            return self._latest.get(name) or Waveform.so_far(sensor.cutter.stretch, sensor.verdict())

    def refusals(self) -> dict[str, Refusal]:
        return self._gate.refusals.current()

    def assign(self, partitions: frozenset[int]) -> None:
        self._gate.refusals.keep_only(partitions)
        self.roster.assign(partitions)
        self._share.room(len(self.roster.places), 0)
        self._endings.assign(set(self.roster.places))
        self._silences.note_assigned()
        self.verdicts = {name: self.verdicts.get(name) or self._verdict(name) for name in self.roster.places}

    def take_in(self, records: list[ConsumerRecord]) -> float:
        """Classify the frames' windows, and queue their looks. Returns the seconds in the longest frame."""
        decoded = [(record, self._gate.decode(record)) for record in records]
        places = self.roster.places
        if any(frame and sensor_of(record.key) != frame.sensor for record, frame in decoded):
            self._share.note_unkeyed()
        strangers = {frame.sensor for _, frame in decoded if frame and frame.sensor not in places}
        self._room = self._share.room(len(places), len(strangers))
        if strangers and len(places) < self._room:
            self.roster.find(strangers)
            self._outcome.urgent |= strangers
        with self._judging:
            batch: list[_Taken] = []
            for record, frame in decoded:
                if frame and self._admit(record, frame):
                    if self._suspicion.covers(record, frame.sensor):
                        self._feed(batch)
                        self._feed_alone(record, frame)
                    else:
                        batch.append(_Taken(record, frame))
                elif not frame and is_command(record):
                    self._feed(batch)
                    self._obey(record)
            self._feed(batch)
        return max((frame.duration for _, frame in decoded if frame), default=0.0)

    def await_scores(self) -> None:
        with self._judging:
            self.fleet.voting.finish(wait=True)

    def measure_looks(self, *, until: float) -> None:
        """Judge the looks that wait for this thread, until one ends after that monotonic time."""
        while self.fleet.has_looks_to_measure:
            with self._judging:
                self._outcome.events += self.fleet.collect(looks=1)
            if time.monotonic() > until:
                return

    def collect(self, *, wait: bool) -> Outcome:
        """What has come of the records so far; with `wait`, all that will."""
        with self._judging:
            self._outcome.events += self.fleet.collect(wait=wait or self.fleet.backlog > _BACKLOG)
            self._outcome.sightings = self.fleet.sightings.take()
            self._latest.follow(self._outcome.sightings)
        outcome, self._outcome = self._outcome, Outcome()
        outcome.rejects = self._gate.take_rejects()
        for name in {event.sensor for event in outcome.events}:
            outcome.urgent.add(name)
            if name in self.roster.places:
                self.verdicts[name] = self._verdict(name)
                self.roster.touch(name)
            else:  # it is forgotten
                self.verdicts.pop(name, None)
        return outcome

    def publish(self) -> Counter[str]:
        """Bring `verdicts` up to date. Returns what the core has counted since the last time."""
        places = self.roster.places
        self._silences.note_heard(self._heard & places.keys())
        for name in (self._heard | self.fleet.judged) & places.keys():
            self.verdicts[name] = self._verdict(name)
        self._heard.clear()
        self.fleet.judged.clear()
        counts, self.fleet.counts = self.fleet.counts, Counter()
        return counts

    def end_bursts(self, caught_up: dict[int, float], *, since: float) -> bool:
        """Judge what is left of the bursts that are plainly over. Returns whether there were any."""
        ended = self._endings.take_ended(self.fleet.sensors, self.roster.places, caught_up, since=since)
        for name in self.roster.drop_departed(ended) if ended else []:
            with self._judging:
                self._end_burst(name)
        if ended:
            self._drop_departed_verdicts()
        return bool(ended)

    def find_silent(self, caught_up: dict[int, float]) -> None:
        """`caught_up` is the wall time up to which each partition has been read: a sensor is overdue only by that."""
        self.roster.note_caught_up(caught_up)
        self._outcome.events += self._silences.find(caught_up, heard=self._heard)
        self._drop_departed_verdicts()

    def _drop_departed_verdicts(self) -> None:
        places = self.roster.places
        if not self.verdicts.keys() <= places.keys():
            self.verdicts = {name: verdict for name, verdict in self.verdicts.items() if name in places}

    def _verdict(self, name: str) -> Verdict:
        verdict = self.fleet.sensors[name].verdict()
        return silenced(verdict) if self.roster.places[name].silent else verdict

    def _admit(self, record: ConsumerRecord, frame: Frame) -> bool:
        name, places, most = frame.sensor, self.roster.places, self._settings.worker.max_sensors
        if name not in places and len(places) >= self._room:
            self._gate.reject(record, "too_many_sensors", f"this agent has {most} sensors: worker.max_sensors")
            return False
        self._heard.add(name)
        self._gate.refusals.clear(name)
        if not self.roster.admit(name, record, keyed=sensor_of(record.key) == name):
            return False
        self._endings.hear(frame, sent=record.timestamp / 1000)
        if places[name].silent:
            self._outcome.events.append(self._silences.speak_again(name, at=frame.time))
        return True

    def _feed(self, batch: list[_Taken]) -> None:
        """Empties the list."""
        # Frames without a key scatter over the partitions, and timestamps are too coarse to put them all back in order.
        places = self.roster.places
        in_order = [frame for _, frame in batch if not places[frame.sensor].scattered]
        scattered = [frame for _, frame in batch if places[frame.sensor].scattered]
        self.fleet.feed(in_order + sorted(scattered, key=lambda frame: frame.time))
        for record, frame in batch:
            regular = sensor_of(record.key) == frame.sensor and frame.sensor not in self.fleet.passed_over
            self.roster.follow(frame.sensor, record, regular=regular)
        batch.clear()

    def _obey(self, record: ConsumerRecord) -> None:
        for event in obey(record, group=self._settings.kafka.group, fleet=self.fleet, roster=self.roster):
            self._outcome.events.append(event)
            if event.answer and event.answer.kind == "repaired":
                self._heard.add(event.sensor)  # its time to speak starts again

    def _try(self, name: str, step: Callable[[Fleet], None]) -> list[Event] | Exception:
        return try_on_a_copy(step, name, self.fleet, partial(Fleet, self._config_for, self._classifier_for))

    def _end_burst(self, name: str) -> None:
        """On a copy, since there is no frame to reject if the core raises."""
        self._outcome.events += self.fleet.collect(wait=True)
        outcome = self._try(name, partial(Fleet.flush, sensor=name))
        if isinstance(outcome, Exception):
            log.error("the core raised on the end of a burst of sensor %r", name, exc_info=outcome)
            return
        self._outcome.events += outcome
        if outcome and self.roster.places[name].silent:  # the latest event must still say so
            self._outcome.events.append(self._silences.fall_silent(name))
        self.roster.touch(name)
        self.fleet.judged.add(name)

    def _feed_alone(self, record: ConsumerRecord, frame: Frame) -> None:
        self._outcome.events += self.fleet.collect(wait=True)
        outcome = self._try(frame.sensor, partial(Fleet.feed, frames=[frame]))
        self.roster.follow(frame.sensor, record, regular=False)
        if not isinstance(outcome, Exception):
            self._outcome.events += outcome
            return
        # If the network fails on zeros too, the machine is at fault and not the frame: let that end the agent.
        classifier = self._classifier_for(self._config_for(frame.sensor).model)
        classifier.classify(np.zeros((1, classifier.model.card.window), np.float32))
        log.error("the core raised on a frame of sensor %r", frame.sensor, exc_info=outcome)
        self._suspicion.sensors.add(frame.sensor)
        self._gate.reject(record, "internal_error", repr(outcome))

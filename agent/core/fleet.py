"""The core: frames of any number of sensors in, events out.

Work is shared across sensors, but each sensor's results are judged in the order of its own stream,
so the events depend on neither batching nor timing.
"""

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

from agent.config.sensors import SensorConfig
from agent.core.answers import Answer
from agent.core.cutting.cutter import Looks, Piece
from agent.core.events import Event
from agent.core.evidence.sighting import Sightings
from agent.core.frames.frame import Frame
from agent.core.sensor import Sensor
from agent.core.voting import Ballot, Voting
from agent.diagnosis.look import Look
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features, measure
from agent.diagnosis.parameters import DEFAULTS, Parameters
from models.inference import Classifier

log = logging.getLogger(__name__)

Measure = Callable[[Look, Machine], Features]

_COUNTED_AS = {"gap": "gaps", "repeat": "repeats", "out_of_order": "out_of_order", "restart": "restarts"}


class _Sight(NamedTuple):
    sensor: Sensor
    piece: Looks
    machine: Machine
    measuring: Future[list[Features]] | None  # null where the fleet's own thread is to measure it


class Fleet:
    """Driven by one thread. Storing, adopting and answering for a sensor need `collect(wait=True)` first."""

    def __init__(
        self,
        config_for: Callable[[str], SensorConfig],
        classifier_for: Callable[[str], Classifier | None],
        executor: Executor | None = None,
        *,
        parameters: Parameters = DEFAULTS,
        measure: Measure = measure,
    ) -> None:
        """Without an `executor`, looks are measured as they are collected: on one core, threads only cost.

        An evaluation may try other `parameters`, with a `measure` that remembers its results.
        """
        self.sensors: dict[str, Sensor] = {}
        self.counts: Counter[str] = Counter()
        self.voting = Voting(self._note_batch)
        self.sightings = Sightings(parameters)
        self.passed_over: set[str] = set()  # sensors of which the latest `feed` left out a frame
        self.judged: set[str] = set()  # sensors that have had a vote or a look, until the caller clears it
        self.on_batch: Callable[[str, int], None] = lambda model, windows: None
        self.on_looks: Callable[[Sensor, Sequence[str], Sequence[Features]], None] = lambda sensor, axes, looks: None
        self._parameters = parameters
        self._measure = measure
        self._config_for = config_for
        self._classifier_for = classifier_for
        self._executor = executor
        self._classifiers: dict[str, Classifier | None] = {}
        self._unjudged: deque[Ballot | _Sight] = deque()
        self._ballots: list[Ballot] = []  # for the next batch
        self._unseen = 0  # samples in looks that are not yet judged

    @property
    def backlog(self) -> int:
        """Samples in the looks and the windows that are not yet judged."""
        return self._unseen + self.voting.backlog

    @property
    def has_looks_to_measure(self) -> bool:
        """Whether `collect` can get on with one now. A vote that is away on the GPU holds up what comes after it."""
        if self._executor or not self._unseen:
            return False
        first = self._unjudged[0]
        return isinstance(first, _Sight) or bool(first.opinions)

    def sensor(self, name: str) -> Sensor:
        """The sensor of that id, which starts afresh if it is new."""
        return self.sensors.get(name) or self._admit(name)

    def process(self, frames: Iterable[Frame]) -> list[Event]:
        self.feed(frames)
        return self.collect(wait=True)

    def feed(self, frames: Iterable[Frame]) -> None:
        """Cut the frames, start to classify their windows, and queue their looks."""
        self.passed_over = set()
        for frame in frames:
            sensor = self.sensor(frame.sensor)
            step = sensor.continuity.place(frame)
            if step == "next" and not sensor.cutter.fits(frame):
                step = "restart"
            self.counts["frames"] += 1
            if step in _COUNTED_AS:
                self.counts[_COUNTED_AS[step]] += 1
            if step in ("repeat", "out_of_order"):
                self.passed_over.add(sensor.id)
                continue
            classifier = self._classifiers[sensor.id]
            card = classifier.model.card if classifier else None
            pieces = sensor.cutter.cut(
                frame,
                card,
                continues=step == "next",
                rpm=sensor.machine.middle_rpm,
                await_opinions=self._await_opinions,
            )
            self._examine(sensor, pieces)
        self._start_batch()

    def flush(self, sensor: str) -> None:
        """Examine what the sensor's last frames left over, for a caller who knows that its burst has ended."""
        self._examine(self.sensors[sensor], self.sensors[sensor].cutter.flush())
        self._start_batch()

    def collect(self, *, wait: bool = False, looks: int = 0) -> list[Event]:
        """Judge the results that are ready, or with `wait` all of them. It may measure so many `looks` itself."""
        events: list[Event] = []
        self.voting.finish(wait=wait)
        while self._unjudged:
            result = self._unjudged[0]
            if isinstance(result, Ballot):
                if not result.opinions:
                    break
                events += self._hear(result)
            else:
                is_ready = result.measuring.done() if result.measuring else looks > 0
                if not (is_ready or wait):
                    break
                events += self._see(result)
                looks -= 1
            self.judged.add(result.sensor.id)
            self._unjudged.popleft()
        return events

    def conclude(self, sensor: str) -> list[Event]:
        """Settle on the best verdict that the evidence supports, for a caller who knows that no more will come."""
        return self.sensors[sensor].conclude(self._parameters)

    def adopt(self, sensor: Sensor) -> None:
        """Go on with a sensor that was stored."""
        self._admit(sensor.id, sensor)

    def answer(self, sensor: str, answer: Answer) -> Event:
        """Act on what an operator has said of the sensor."""
        event = self.sensors[sensor].take_answer(answer, self._parameters)
        self.sightings.note_answer(self.sensors[sensor])
        return event

    def drop(self, sensor: str) -> None:
        self.sensors.pop(sensor, None)
        self._classifiers.pop(sensor, None)

    def _admit(self, name: str, restored: Sensor | None = None) -> Sensor:
        config = self._config_for(name)
        classifier = self._classifiers[name] = self._classifier_for(config.model)
        model = classifier.model.digest if classifier else None
        sensor = self.sensors[name] = restored or Sensor(name, config.machine_facts, model)
        sensor.reconfigure(config.machine_facts, model)
        return sensor

    def _examine(self, sensor: Sensor, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if isinstance(piece, Looks):
                self._unjudged.append(self._start_looks(sensor, piece))
            elif classifier := self._classifiers[sensor.id]:
                self._ballots.append(ballot := Ballot(sensor, classifier, piece))
                if piece.ends_vote:
                    self._unjudged.append(ballot)

    def _start_batch(self) -> None:
        ballots, self._ballots = self._ballots, []
        self.voting.start(ballots)

    def _await_opinions(self) -> None:
        self._start_batch()
        self.voting.finish(wait=True)

    def _note_batch(self, model: str, windows: int) -> None:
        self.counts["windows"] += windows
        self.on_batch(model, windows)

    def _start_looks(self, sensor: Sensor, piece: Looks) -> _Sight:
        self._unseen += piece.samples.size
        measuring = self._executor.submit(self._measure_axes, piece, sensor.machine) if self._executor else None
        return _Sight(sensor, piece, sensor.machine, measuring)

    def _measure_axes(self, piece: Looks, machine: Machine) -> list[Features]:
        return [self._measure(look, machine) for look in piece.looks]

    def _hear(self, ballot: Ballot) -> list[Event]:
        assert ballot.opinions
        events = ballot.sensor.hear(ballot.piece.mark, ballot.piece.axes, ballot.opinions, self._parameters)
        if events:
            self.sightings.note_vote(ballot.sensor, ballot.piece.mark)
        return events

    def _see(self, sight: _Sight) -> list[Event]:
        sensor, piece, machine, measuring = sight
        mark, axes, samples, looks, uncounted = piece
        self._unseen -= samples.size
        try:
            measured = measuring.result() if measuring else self._measure_axes(piece, machine)
        except Exception:
            # Measuring is pure, so a restart would fail on the same look: one odd signal must not stop the fleet.
            self.counts["look_errors"] += 1
            if self.counts["look_errors"].bit_count() == 1:  # ever more rarely
                log.exception("a look of sensor %r could not be measured and is skipped", sensor.id)
            return []
        self.counts["looks"] += len(looks)
        events = sensor.see(mark, axes, measured, looks[0].age, self._parameters, uncounted=uncounted)
        self.sightings.note_look(sensor, piece)
        self.on_looks(sensor, axes, measured)
        return events

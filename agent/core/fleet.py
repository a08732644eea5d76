"""The core: frames of any number of sensors in, events out.

Work is shared across sensors, but each sensor's results are judged in the order of its own stream,
so the events depend on neither batching nor timing.
"""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from agent.config.sensors import SensorConfig
from agent.core.cutter import Looks, Mark, Piece, Windows
from agent.core.events import Event
from agent.core.frames.frame import Frame
from agent.core.sensor import Scored, Sensor
from agent.diagnosis.look import Look
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features, measure
from agent.diagnosis.parameters import DEFAULTS, Parameters
from models.opinion import Opinion, form_opinion

if TYPE_CHECKING:
    from models.inference import Classifier

log = logging.getLogger(__name__)

Measure = Callable[[Look, Machine], Features]

_COUNTED_AS = {"gap": "gaps", "repeat": "repeats", "out_of_order": "out_of_order", "restart": "restarts"}


class _Vote(NamedTuple):
    sensor: Sensor
    mark: Mark
    axes: tuple[str, ...]
    opinions: list[Opinion]


class _Sight(NamedTuple):
    sensor: Sensor
    piece: Looks
    measuring: Future[list[Features]]


class Fleet:
    """Driven by one thread. Storing, adopting and resetting a sensor need `collect(wait=True)` first."""

    def __init__(
        self,
        config_for: Callable[[str], SensorConfig],
        classifier_for: Callable[[str], "Classifier | None"],
        executor: Executor | None = None,
        *,
        parameters: Parameters = DEFAULTS,
        measure: Measure = measure,
    ) -> None:
        """An evaluation may try other `parameters`, with a `measure` that remembers its results."""
        self.sensors: dict[str, Sensor] = {}
        self.counts: Counter[str] = Counter()
        self.backlog = 0  # samples in looks that are not yet judged
        self.passed_over: set[str] = set()  # sensors of which the latest `feed` left out a frame
        self.on_batch: Callable[[str, int], None] = lambda model, windows: None
        self.on_looks: Callable[[Sensor, Sequence[str], Sequence[Features]], None] = lambda sensor, axes, looks: None
        self._parameters = parameters
        self._measure = measure
        self._config_for = config_for
        self._classifier_for = classifier_for
        self._executor = executor or ThreadPoolExecutor(1)
        self._classifiers: dict[str, Classifier | None] = {}
        self._unjudged: deque[_Vote | _Sight] = deque()

    def sensor(self, name: str) -> Sensor:
        """The sensor of that id, which starts afresh if it is new."""
        return self.sensors.get(name) or self._admit(name)

    def process(self, frames: Iterable[Frame]) -> list[Event]:
        self.feed(frames)
        return self.collect(wait=True)

    def feed(self, frames: Iterable[Frame]) -> None:
        """Cut the frames, classify their windows, and set their looks measuring."""
        pieces: list[tuple[Sensor, Piece]] = []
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
            cut = sensor.cutter.cut(frame, card, continues=step == "next", rpm=sensor.machine.middle_rpm)
            pieces += [(sensor, piece) for piece in cut]
        self._examine(pieces)

    def flush(self, sensor: str) -> None:
        """Examine what the sensor's last frames left over, for a caller who knows that its burst has ended."""
        self._examine([(self.sensors[sensor], piece) for piece in self.sensors[sensor].cutter.flush()])

    def collect(self, *, wait: bool = False) -> list[Event]:
        """Judge the results that are ready, or with `wait` all of them."""
        events: list[Event] = []
        while self._unjudged:
            result = self._unjudged[0]
            if isinstance(result, _Vote):
                events += result.sensor.hear(result.mark, result.axes, result.opinions, self._parameters)
            elif wait or result.measuring.done():
                events += self._see(result)
            else:
                break
            self._unjudged.popleft()
        return events

    def conclude(self, sensor: str) -> list[Event]:
        """Settle on the best verdict that the evidence supports, for a caller who knows that no more will come."""
        return self.sensors[sensor].conclude(self._parameters)

    def adopt(self, sensor: Sensor) -> None:
        """Go on with a sensor that was stored."""
        self._admit(sensor.id, sensor)

    def reset(self, sensor: str, time: float) -> list[Event]:
        return self.sensors[sensor].reset(time) if sensor in self.sensors else []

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

    def _examine(self, pieces: Sequence[tuple[Sensor, Piece]]) -> None:
        # Looks start first, so that they are measured while the networks run.
        sights = deque(self._start_looks(sensor, piece) for sensor, piece in pieces if isinstance(piece, Looks))
        scores = self._classify(pieces)
        for index, (sensor, piece) in enumerate(pieces):
            if isinstance(piece, Looks):
                self._unjudged.append(sights.popleft())
            elif not piece.ends_vote:
                # Copied, or a sensor that falls silent would keep its whole batch in memory.
                sensor.vote.append(Scored(*(array.copy() for array in scores[index])))
            elif classifier := self._classifiers[sensor.id]:
                parts, sensor.vote = [*sensor.vote, scores[index]] if index in scores else sensor.vote, []
                vote = [np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)]
                opinions = [form_opinion(classifier.model, *axis) for axis in zip(*vote, strict=True)]
                self._unjudged.append(_Vote(sensor, piece.mark, piece.axes, opinions))

    def _classify(self, pieces: Sequence[tuple[Sensor, Piece]]) -> dict[int, Scored]:
        """One batch for each model, across sensors. The result is keyed by the pieces' indices."""
        batches: defaultdict[Classifier, dict[int, np.ndarray]] = defaultdict(dict)
        for index, (sensor, piece) in enumerate(pieces):
            if isinstance(piece, Windows) and piece.samples.size and (classifier := self._classifiers[sensor.id]):
                batches[classifier][index] = piece.samples
        scores = {}
        for classifier, batch in batches.items():
            card = classifier.model.card
            windows = np.concatenate([samples.reshape(-1, card.window) for samples in batch.values()])
            logits, embeddings = classifier.classify(windows)
            self.counts["windows"] += len(windows)
            self.on_batch(card.name, len(windows))
            start = 0
            for index, samples in batch.items():
                axes, count, _ = samples.shape
                rows, start = slice(start, start + axes * count), start + axes * count
                shape = (axes, count, -1)
                scores[index] = Scored(samples, logits[rows].reshape(shape), embeddings[rows].reshape(shape))
        return scores

    def _start_looks(self, sensor: Sensor, piece: Looks) -> _Sight:
        self.backlog += sum(look.samples.size for look in piece.looks)
        return _Sight(sensor, piece, self._executor.submit(_measure_axes, self._measure, piece, sensor.machine))

    def _see(self, sight: _Sight) -> list[Event]:
        sensor, (mark, axes, looks), measuring = sight
        self.backlog -= sum(look.samples.size for look in looks)
        # Measuring is pure, so a restart would fail on the same look: one odd signal must not stop the fleet.
        if error := measuring.exception():
            self.counts["look_errors"] += 1
            if self.counts["look_errors"].bit_count() == 1:  # ever more rarely
                log.error("a look of sensor %r could not be measured and is skipped", sensor.id, exc_info=error)
            return []
        self.counts["looks"] += len(looks)
        events = sensor.see(mark, axes, measuring.result(), looks[0].age, self._parameters)
        self.on_looks(sensor, axes, measuring.result())
        return events


def _measure_axes(measure: Measure, piece: Looks, machine: Machine) -> list[Features]:
    return [measure(look, machine) for look in piece.looks]

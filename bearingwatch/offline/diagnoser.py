"""Recordings through the same core as the service: each on its own, or as the history of their sensors."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count, islice
from typing import TYPE_CHECKING

import numpy as np

from agent.config.sensors import DEFAULT_MODEL, SensorConfig
from agent.config.units import to_g
from agent.core.events import Event
from agent.core.fleet import Fleet, Measure
from agent.core.frames.frame import Frame
from agent.core.trend import TrendPoint, trend_point
from agent.core.view import SensorView
from agent.diagnosis.bearings import parse_bearings
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import measure
from agent.diagnosis.parameters import DEFAULTS, Parameters
from agent.diagnosis.verdict import IsoClass, Verdict
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording, open_recording
from agent.text import printable
from bearingwatch.offline.tally import Tally
from models.errors import UserError

if TYPE_CHECKING:
    from agent.pages.report import ReportItem
    from models.inference import Classifier

_BATCH_SECONDS = 12.0
_TRACKING_SECONDS = 0.05  # a frame has one rpm, so a changing speed needs short ones
_EXCERPT_SECONDS = 3.0


@dataclass(frozen=True)
class Result:
    """The verdict as a recording ends, and the events on the way there."""

    verdict: Verdict
    events: list[Event]


@dataclass
class Story:
    """What a report tells of one file, or of one sensor's history. `excerpt` is the end of its signal."""

    view: SensorView
    excerpt: Frame
    events: list[Event] = field(default_factory=list)
    trend: list[TrendPoint] = field(default_factory=list)

    def report_item(self) -> "ReportItem":
        from agent.pages.report import ReportItem

        view, excerpt = replace(self.view, sensor=printable(self.view.sensor), trend=tuple(self.trend)), self.excerpt
        samples = dict(zip(excerpt.axes, excerpt.samples, strict=True)).get(view.verdict.axis or "", excerpt.samples[0])
        return ReportItem(view.sensor, view, self.events, samples, excerpt.rate, excerpt.unit)


@dataclass(frozen=True)
class _Played:
    events: list[Event]
    excerpt: Frame
    tally: Tally
    notes: list[str]


class Diagnoser:
    """`model=None` leaves the classifier out. With `narrate`, `stories` gathers what a report needs."""

    def __init__(
        self,
        *,
        model: str | None = DEFAULT_MODEL,
        learn: float = Machine().learn,
        iso_class: IsoClass | None = None,
        narrate: bool = False,
        parameters: Parameters = DEFAULTS,
        measure: Measure = measure,
    ) -> None:
        self.stories: list[Story] = []
        self._classifier = _load_classifier(model) if model else None
        self._machine = Machine(iso_class=iso_class, learn=learn)
        self._narrate = narrate
        self._parameters = parameters
        self._measure = measure
        self._executor = ThreadPoolExecutor(2)
        self._sequence = count()

    def recording(self, source: Recording | Entry) -> Result:
        """Diagnose a recording on its own."""
        fleet, name = self._new_fleet(), printable(_entry(source).name)
        played = self._play(fleet, name, source)
        sensor = fleet.sensors[name]
        events = played.events + fleet.conclude(name)
        verdict = self._of_whole(sensor.verdict(), played)
        if self._narrate:
            view = replace(sensor.view(), verdict=verdict)
            self.stories.append(Story(view, played.excerpt, events, list(view.trend)))
        return Result(verdict, events)

    def each(self, sources: Sequence[Recording | Entry]) -> Iterator[Result | UserError]:
        for source in sources:
            try:
                yield self.recording(source)
            except UserError as error:
                yield error

    def history(self, sources: Sequence[Recording | Entry]) -> Iterator[Result | UserError]:
        """Play the recordings in time order, each sensor keeping its state, and yield results in the order given."""
        fleet = self._new_fleet()
        stories: dict[str, Story] = {}
        finished: dict[int, Result | UserError] = {}
        due = 0
        for index in sorted(range(len(sources)), key=lambda index: _entry(sources[index]).time or 0.0):
            try:
                finished[index] = self._continue_history(fleet, sources[index], stories)
            except UserError as error:
                finished[index] = error
            while due in finished:
                yield finished.pop(due)
                due += 1
        self.stories += stories.values()

    def _continue_history(self, fleet: Fleet, source: Recording | Entry, stories: dict[str, Story]) -> Result:
        entry = _entry(source)
        if entry.time is None:
            raise UserError(f"{entry.name}: a history needs each recording's time: give the manifest a `time` column")
        name = sensor_name(entry)
        played = self._play(fleet, name, source)
        sensor = fleet.sensors[name]
        verdict = self._of_whole(sensor.verdict(), played)
        if self._narrate:
            view = replace(sensor.view(), verdict=verdict)
            story = stories.setdefault(name, Story(view, played.excerpt))
            story.view = view
            if verdict.state != "stopped":  # a machine at rest shows nothing of its bearing
                story.excerpt = played.excerpt
            story.events += played.events
            story.trend += filter(None, [trend_point(entry.time, verdict)])
        return Result(verdict, played.events)

    def _of_whole(self, verdict: Verdict, played: _Played) -> Verdict:
        """The verdict as the recording ends, with the levels of all of it and whatever must be said of the file."""
        notes = [f"Note: {'; '.join(played.notes)}."] if played.notes else []
        verdict = played.tally.applied_to(verdict, self._machine.iso_class)
        return replace(verdict, reason=" ".join([verdict.reason, *notes]))

    def _new_fleet(self) -> Fleet:
        return Fleet(
            lambda _: SensorConfig(),
            lambda _: self._classifier,
            self._executor,
            parameters=self._parameters,
            measure=self._measure,
        )

    def _play(self, fleet: Fleet, name: str, source: Recording | Entry) -> _Played:
        recording = source if isinstance(source, Recording) else open_recording(source)
        entry = recording.entry
        try:
            bearings = parse_bearings(entry.bearing)
        except UserError as error:
            raise UserError(f"{entry.name}: {error}") from None
        sensor = fleet.sensor(name)
        scale = abs(entry.scale or 1.0) * to_g(_entry(source).unit)
        machine = replace(self._machine, bearings=bearings, rpm=entry.rpm_range, scale=scale)
        sensor.reconfigure(machine, sensor.model)

        seconds = _TRACKING_SECONDS if recording.speed else _BATCH_SECONDS
        tally = Tally()
        fleet.on_looks = tally.add
        events: list[Event] = []
        excerpt = None
        try:
            for frames in recording.stretches(name, entry.time or 0.0, seconds):
                end = self._feed(fleet, frames, seconds, events)
                excerpt = end if excerpt is None or end.duration >= excerpt.duration else excerpt
        finally:
            fleet.flush(name)
            events += fleet.collect(wait=True)
        assert excerpt
        return _Played(events, excerpt, tally, [*tally.notes, *recording.notes])

    def _feed(self, fleet: Fleet, frames: Iterator[Frame], seconds: float, events: list[Event]) -> Frame:
        """Send one stretch, in frames of `seconds`, and add to `events`. Returns the end of its signal."""
        latest: deque[Frame] = deque(maxlen=int(_EXCERPT_SECONDS / seconds) + 2)
        next(self._sequence)  # a skipped number is a gap
        while batch := list(islice(frames, round(_BATCH_SECONDS / seconds))):
            fleet.feed(replace(frame, sequence=next(self._sequence)) for frame in batch)
            events += fleet.collect(wait=fleet.backlog > 2**22)
            latest += batch
        samples = np.concatenate([frame.samples for frame in latest], axis=1)
        return replace(latest[-1], samples=samples[:, -round(_EXCERPT_SECONDS * latest[-1].rate) :].copy())


def sensor_name(entry: Entry) -> str:
    """In a history, rows without a `sensor` are one sensor for each rig and channel."""
    return entry.sensor or " ".join(filter(None, [entry.rig, "sensor", entry.channel]))


def _entry(source: Recording | Entry) -> Entry:
    return source.entry if isinstance(source, Recording) else source


@cache
def _load_classifier(model: str) -> "Classifier":
    from models.inference import load_classifier

    return load_classifier(model)

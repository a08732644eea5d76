"""Plays one recording through the core, as its sensor would have sent it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from agent.core.events import Event
from agent.core.fleet import Fleet
from agent.core.frames.frame import Frame
from agent.core.sensor import Sensor
from agent.diagnosis.machine import Machine
from agent.diagnosis.verdict import Verdict
from agent.recordings.recording import Recording
from bearingwatch.offline.tally import Tally
from models.errors import UserError

_BATCH_SECONDS = 12.0
_TRACKING_SECONDS = 0.05  # a frame has one rpm, so a changing speed needs short ones
_EXCERPT_SECONDS = 3.0
_VOTES_IN_FULL = 200  # about a minute: a short file may end before sampled votes show that the model knows it


@dataclass(frozen=True)
class Played:
    events: list[Event]
    excerpt: Frame  # the end of its longest stretch
    tally: Tally
    notes: list[str]

    def verdict_of(self, sensor: Sensor) -> Verdict:
        """That as the recording ends, with the levels of all of it and whatever must be said of the file."""
        notes = [f"Note: {'; '.join(self.notes)}."] if self.notes else []
        verdict = self.tally.applied_to(sensor.verdict(), sensor.machine.iso_class)
        return replace(verdict, reason=" ".join([verdict.reason, *notes]))


class Player:
    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self._sequence = count()

    def play(self, name: str, recording: Recording, machine: Machine) -> Played:
        sensor = self.fleet.sensor(name)
        sensor.reconfigure(machine, sensor.model)
        sensor.cutter.attention.hold_until(_VOTES_IN_FULL)

        seconds = _TRACKING_SECONDS if recording.speed else _BATCH_SECONDS
        tally = Tally()
        self.fleet.on_looks = tally.add
        events: list[Event] = []
        excerpt = None
        try:
            for frames in recording.stretches(name, recording.entry.time or 0.0, seconds):
                end = self._feed(frames, seconds, events)
                excerpt = end if excerpt is None or end.duration >= excerpt.duration else excerpt
        except UserError:  # a history goes on with the next file, which must not be joined to this one's rest
            self._finish(name)
            raise
        events += self._finish(name)
        assert excerpt
        return Played(events, excerpt, tally, [*tally.notes, *recording.notes])

    def _finish(self, name: str) -> list[Event]:
        self.fleet.flush(name)
        return self.fleet.collect(wait=True)

    def _feed(self, frames: Iterator[Frame], seconds: float, events: list[Event]) -> Frame:
        """Send one stretch, in frames of `seconds`, and add to `events`. Returns the end of its signal."""
        latest: deque[Frame] = deque(maxlen=int(_EXCERPT_SECONDS / seconds) + 2)
        next(self._sequence)  # a skipped number is a gap
        while batch := list(islice(frames, round(_BATCH_SECONDS / seconds))):
            self.fleet.feed(replace(frame, sequence=next(self._sequence)) for frame in batch)
            events += self.fleet.collect(wait=self.fleet.backlog > 2**22)
            latest += batch
        samples = np.concatenate([frame.samples for frame in latest], axis=1)
        return replace(latest[-1], samples=samples[:, -round(_EXCERPT_SECONDS * latest[-1].rate) :].copy())

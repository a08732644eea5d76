"""Frames into a folder: a 32-bit float WAV file for each unbroken stretch, and a manifest."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from agent.core.evidence.waveform import Waveform
from agent.core.frames.frame import Frame
from agent.recordings.entry import Entry
from agent.recordings.growing_wav import append_samples
from agent.recordings.manifest import write_manifest
from models.errors import UserError

_MOST_HELD = 2**25  # bytes in memory, over all sensors; no file is kept open, as there may be thousands
_LONGEST_FILE = 2**28  # samples over all axes: a quarter of what WAV can hold


@dataclass
class _Stretch:
    entry: Entry
    kind: tuple[object, ...]  # what may not change within a file
    rate: float
    length: int = 0  # samples of each axis
    written: int = 0  # those of them that are in the file
    held: list[np.ndarray] = field(default_factory=list)
    speeds: list[tuple[float, float]] = field(default_factory=list)  # each frame's centre in seconds, and its rpm
    channels: tuple[str, str] | None = None  # those that the label is for and the others, if it is not for all


class Archive:
    """Writes only into a folder that is new or empty.

    Once a write has failed, `failure` says why and no more samples are written. The manifest lists those that were.
    """

    def __init__(self, folder: Path) -> None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder} is not empty, and nothing is overwritten: name a new folder")
        self.folder = folder
        self.failure: OSError | None = None
        self._stretches: dict[str, _Stretch] = {}
        self._finished: list[_Stretch] = []
        self._begun = self._held = 0

    @property
    def seconds(self) -> float:
        """Of signal in the finished files."""
        return sum(stretch.written / stretch.rate for stretch in self._finished)

    def add(self, frame: Frame, *, follows: bool, bearing: str | None) -> None:
        stretch, kind = self._stretches.get(frame.sensor), (frame.rate, frame.unit, frame.axes)
        if not (stretch and follows and stretch.kind == kind and stretch.length * len(frame.axes) < _LONGEST_FILE):
            if stretch:
                self._finish(stretch)
            stretch = self._stretches[frame.sensor] = _Stretch(self._new_entry(frame, bearing), kind, frame.rate)
        if frame.rpm is not None:
            stretch.speeds.append((stretch.length / frame.rate + frame.duration / 2, frame.rpm))
        stretch.held.append(frame.samples)
        stretch.length += frame.samples.shape[1]
        self._held += frame.samples.nbytes + 256
        if self._held > _MOST_HELD:
            for each in self._stretches.values():
                self._write(each)
            self._held = 0

    def add_waveform(self, sensor: str, waveform: Waveform, *, labelled: Collection[str], **cells: Any) -> None:
        """As a file of its own, with these `cells` in the manifest. Axes that are not `labelled` get a row apart."""
        frame = Frame(sensor, waveform.time, waveform.rate, waveform.samples, waveform.unit, axes=waveform.axes)
        entry = replace(self._new_entry(frame, None), **cells)
        stretch = _Stretch(entry, (), frame.rate, held=[frame.samples])
        if waveform.speeds is not None:
            stretch.speeds = [(max(sample, 0) / frame.rate, rpm) for sample, rpm in waveform.speeds.tolist()]
        others = set(frame.axes) - set(labelled)
        if entry.label and others:
            stretch.channels = _channel(frame.axes, labelled), _channel(frame.axes, others)
        self._finish(stretch)

    def close(self) -> list[Entry]:
        """Finish the files and, if there are any, write the manifest."""
        while self._stretches:
            self._finish(self._stretches.popitem()[1])
        self._write_manifest()
        return self._entries()

    def discard(self) -> None:
        for stretch in (*self._finished, *self._stretches.values()):
            _remove_files(stretch)
        self._finished, self._stretches = [], {}

    def _new_entry(self, frame: Frame, bearing: str | None) -> Entry:
        self._begun += 1  # the number alone keeps names apart, whatever the ids
        name = re.sub(r"[^A-Za-z0-9]+", "-", frame.sensor).strip("-")[:64]
        path = self.folder / f"{self._begun:04}_{name}_{datetime.fromtimestamp(frame.time, UTC):%Y%m%dT%H%M%SZ}.wav"
        channel = _channel(frame.axes, frame.axes)
        entry = Entry(path, channel=channel or None, rate=frame.rate, unit=frame.unit, bearing=bearing)
        return replace(entry, sensor=frame.sensor, time=frame.time)

    def _write(self, stretch: _Stretch) -> None:
        held, stretch.held = stretch.held, []
        if not held or self.failure:
            return
        samples = np.concatenate(held, axis=1)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            append_samples(stretch.entry.path, samples, rate=round(stretch.rate), after=stretch.written)
        except OSError as error:
            self.failure = error
        else:
            stretch.written += samples.shape[1]

    def _finish(self, stretch: _Stretch) -> None:
        self._write(stretch)
        if not stretch.written:
            return
        self._finished.append(stretch)
        try:
            _note_speed(stretch)
        except OSError as error:
            self.failure = error
            self._remove_latest()

    def _write_manifest(self) -> None:
        """Files are of no use without it, so on a full disk the latest make room."""
        manifest = self.folder / "manifest.csv"
        while self._finished:
            try:
                write_manifest(manifest, self._entries())
                return
            except OSError as error:
                self.failure = error
                manifest.unlink(missing_ok=True)
                self._remove_latest()

    def _entries(self) -> list[Entry]:
        entries = (entry for stretch in self._finished for entry in _rows(stretch))
        return sorted(entries, key=lambda entry: (entry.sensor, entry.time))

    def _remove_latest(self) -> None:
        _remove_files(self._finished.pop())


def _channel(axes: tuple[str, ...], chosen: Collection[str]) -> str:
    named = ((number, axis) for number, axis in enumerate(axes, 1) if axis and axis in chosen)
    return ",".join(f"{re.sub('[,;]', '_', axis)}={number}" for number, axis in named)


def _rows(stretch: _Stretch) -> list[Entry]:
    if not stretch.channels:
        return [stretch.entry]
    labelled, others = stretch.channels
    return [replace(stretch.entry, channel=labelled), replace(stretch.entry, channel=others, label=None)]


def _note_speed(stretch: _Stretch) -> None:
    """In the stretch's entry, and in a table beside its file if the speed changed."""
    seconds = stretch.written / stretch.rate
    rows = [(time, rpm) for time, rpm in stretch.speeds if time < seconds] or stretch.speeds[:1]
    speeds = [rpm for _, rpm in rows]
    stretch.speeds = []
    if len(set(speeds)) > 1:
        table = stretch.entry.path.with_suffix(".rpm.csv")
        stretch.entry = replace(stretch.entry, speed=table, rpm=round(sum(speeds) / len(speeds), 1))
        table.write_text("".join(["time (s),rpm\n", *(f"{time!r},{rpm!r}\n" for time, rpm in rows)]))
    elif speeds:
        stretch.entry = replace(stretch.entry, rpm=speeds[0])


def _remove_files(stretch: _Stretch) -> None:
    stretch.entry.path.unlink(missing_ok=True)
    if stretch.entry.speed:
        stretch.entry.speed.unlink(missing_ok=True)

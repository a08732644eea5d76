"""Frames into a folder: a 32-bit float WAV file for each unbroken stretch, and a manifest."""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import soundfile

from agent.core.frames.frame import Frame
from agent.recordings.entry import Entry
from agent.recordings.manifest import write_manifest
from models.errors import UserError

_MOST_HELD = 2**25  # bytes in memory, over all sensors; no file is kept open, as there may be thousands
_LONGEST_FILE = 2**28  # samples over all axes: a quarter of what WAV can hold


@dataclass
class _Stretch:
    entry: Entry
    kind: tuple[object, ...]  # what may not change within a file
    rate: float
    length: int = 0
    held: list[np.ndarray] = field(default_factory=list)
    speeds: list[tuple[float, float]] = field(default_factory=list)  # each frame's centre in seconds, and its rpm


class Archive:
    """Writes only into a folder that is new or empty."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder} is not empty, and nothing is overwritten: name a new folder")
        self.folder = folder
        self.seconds = 0.0
        self._entries: list[Entry] = []
        self._stretches: dict[str, _Stretch] = {}
        self._files: list[Path] = []
        self._begun = self._held = 0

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
        self.seconds += frame.duration
        self._held += frame.samples.nbytes + 256
        if self._held > _MOST_HELD:
            for each in self._stretches.values():
                self._write(each)
            self._held = 0

    def close(self) -> list[Entry]:
        """Finish the files and, if there are any, write the manifest."""
        while self._stretches:
            self._finish(self._stretches.popitem()[1])
        self._entries.sort(key=lambda entry: (entry.sensor, entry.time))
        if self._entries:
            write_manifest(self.folder / "manifest.csv", self._entries)
        return self._entries

    def discard(self) -> None:
        for path in self._files:
            path.unlink()
        self._entries, self._stretches, self._files = [], {}, []

    def _new_entry(self, frame: Frame, bearing: str | None) -> Entry:
        self._begun += 1  # the number alone keeps names apart, whatever the ids
        name = re.sub(r"[^A-Za-z0-9]+", "-", frame.sensor).strip("-")[:64]
        path = self.folder / f"{self._begun:04}_{name}_{datetime.fromtimestamp(frame.time, UTC):%Y%m%dT%H%M%SZ}.wav"
        channel = ",".join(f"{re.sub('[,;]', '_', axis)}={n}" for n, axis in enumerate(frame.axes, 1) if axis)
        entry = Entry(path, channel=channel or None, rate=frame.rate, unit=frame.unit, bearing=bearing)
        return replace(entry, sensor=frame.sensor, time=frame.time)

    def _write(self, stretch: _Stretch) -> None:
        if not stretch.held:
            return
        samples, path = np.concatenate(stretch.held, axis=1).T, stretch.entry.path
        if len(samples) == stretch.length:
            self.folder.mkdir(parents=True, exist_ok=True)
            file = soundfile.SoundFile(path, "x", round(stretch.rate), samples.shape[1], "FLOAT")
            self._files.append(path)
        else:
            file = soundfile.SoundFile(path, "r+")
            file.seek(0, soundfile.SEEK_END)
        with file:
            file.write(samples)
        stretch.held = []

    def _finish(self, stretch: _Stretch) -> None:
        self._write(stretch)
        entry, speeds = stretch.entry, [rpm for _, rpm in stretch.speeds]
        if len(set(speeds)) > 1:
            table = entry.path.with_suffix(".rpm.csv")
            with table.open("x") as file:
                file.writelines(["time (s),rpm\n", *(f"{time!r},{rpm!r}\n" for time, rpm in stretch.speeds)])
            self._files.append(table)
            entry = replace(entry, speed=table, rpm=round(sum(speeds) / len(speeds), 1))
        elif speeds:
            entry = replace(entry, rpm=speeds[0])
        self._entries.append(entry)

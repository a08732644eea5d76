"""The recordings that the scorecard is made on, and how much the core is told about them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from agent.diagnosis.machine import Machine
from agent.recordings.entry import Entry
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import Recording, open_recording
from models.errors import UserError

Given = Literal["geometry and speed", "speed only", "nothing"]
RECORD_CASES: tuple[Given, ...] = ("geometry and speed", "speed only", "nothing")
LIFE_CASES: tuple[Given, ...] = ("geometry and speed", "nothing")

_SHORT_LEARN = 1800.0


@dataclass(frozen=True)
class Life:
    """One sensor's bursts through a run to failure, in time order."""

    bursts: tuple[Recording, ...]

    @property
    def rig(self) -> str:
        return rig_of(self.bursts[0])

    @property
    def seconds(self) -> list[float]:
        """When each burst came, from the first."""
        times = [burst.entry.time or 0.0 for burst in self.bursts]
        return [time - times[0] for time in times]

    @property
    def numbers(self) -> list[int]:
        """The bursts' numbers from 0, counting those that the manifest leaves out between its closest two."""
        seconds = self.seconds
        step = min((after - before for before, after in pairwise(seconds) if after > before), default=1.0)
        return [round(second / step) for second in seconds]

    @property
    def learn(self) -> float:
        """The default, if it fits in the life's first half; else 30 minutes, or at worst that half."""
        half, default = self.seconds[-1] / 2, Machine().learn
        return default if default <= half else min(_SHORT_LEARN, half)

    def told(self, given: Given) -> "Life":
        return Life(tuple(told(burst, given) for burst in self.bursts))


@dataclass(frozen=True)
class Rigs:
    records: list[Recording]
    lives: dict[str, Life]  # by sensor

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*map(rig_of, self.records), *(life.rig for life in self.lives.values())]))

    def without(self, names: tuple[str, ...]) -> "Rigs":
        records = [record for record in self.records if rig_of(record) not in names]
        return Rigs(records, {sensor: life for sensor, life in self.lives.items() if life.rig not in names})


def read_rigs(data: Path) -> Rigs:
    """Read recordings.csv and lives.csv into memory, and more-recordings.csv and more-lives.csv if they are there."""
    if missing := [name for name in ("recordings.csv", "lives.csv") if not (data / name).is_file()]:
        raise UserError(f"{data} has no {' and no '.join(missing)}")
    return Rigs([in_memory(open_recording(entry)) for entry in _entries(data, "recordings.csv")], read_lives(data))


def read_lives(data: Path) -> dict[str, Life]:
    """Read lives.csv into memory, and more-lives.csv if it is there."""
    if not (data / "lives.csv").is_file():
        raise UserError(f"{data} has no lives.csv")
    bursts: dict[str, list[Recording]] = {}
    for entry in _entries(data, "lives.csv"):
        if entry.sensor is None or entry.time is None:
            raise UserError(f"{entry.name}: a burst of a life needs a `sensor` and a `time`")
        bursts.setdefault(entry.sensor, []).append(in_memory(open_recording(entry)))
    return {sensor: Life(tuple(sorted(its, key=lambda one: one.entry.time or 0.0))) for sensor, its in bursts.items()}


def told(recording: Recording, given: Given) -> Recording:
    """The recording, less what the core is not to know."""
    if given == "geometry and speed":
        return recording
    entry = replace(recording.entry, bearing=None)
    if given == "speed only":
        return replace(recording, entry=entry)
    return replace(recording, entry=replace(entry, rpm=None), speed=None)


def rig_of(recording: Recording) -> str:
    return recording.entry.rig or ""


def in_memory(recording: Recording) -> Recording:
    samples = recording.read()
    return replace(recording, blocks=lambda: iter([samples]))


def _entries(data: Path, name: str) -> list[Entry]:
    manifests = [path for path in (data / name, data / f"more-{name}") if path.is_file()]
    return [entry for manifest in manifests for entry in read_manifest(manifest)]

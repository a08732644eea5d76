"""Whatever a user names as a source of recordings, as entries."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.recordings.entry import Entry
from agent.recordings.formats import SUFFIXES
from agent.recordings.formats.dataset import is_dataset
from agent.recordings.manifest import is_manifest, read_manifest
from agent.recordings.recording import Recording
from models.errors import UserError
from simulator.datasets import built, cwru, lives, ottawa
from simulator.synthetic import SyntheticMachine, blocks

_PUBLISHED = (cwru.entries, ottawa.entries, lives.ims_entries, lives.xjtu_entries, lives.femto_entries)


def entries_of(source: str | Path) -> list[Entry]:
    """Take a manifest, a file, a folder, or `dataset:NAME` for a dataset that `bearing-datasets` has built."""
    path = built.locate(str(source).removeprefix("dataset:")) if str(source).startswith("dataset:") else Path(source)
    if is_dataset(path):
        return built.entries(path)
    if path.is_dir():
        return _folder_entries(path)
    if not path.exists():
        raise UserError(f"{source}: there is no such file or folder")
    if path.suffix.lower() not in SUFFIXES and is_manifest(path):
        return read_manifest(path)
    return [replace(entry, source=str(source)) for entry in _published(path) or [Entry(path)]]


def recording_of(machine: SyntheticMachine, *, seconds: float | None = None, start: float = 0.0) -> Recording:
    """A stretch of a synthetic machine's life, rendered as it is read; without `seconds` it never ends."""

    entry = Entry(
        Path(machine.name),
        rate=machine.rate,
        unit="g",
        rpm=float(machine.rpm_at(start)),
        bearing=machine.bearing,
        label=machine.fault.part if machine.fault else "healthy",
        rig="synthetic",
        specimen=machine.name,
    )

    def rendered() -> Iterator[np.ndarray]:
        return (block[None] for block in blocks(machine, seconds=seconds, start=start))

    speed = machine.speed.scaled(machine.rpm).after(start) if len(machine.speed.times) > 1 else None
    return Recording(entry, machine.rate, "g", rendered, speed=speed)


def _folder_entries(folder: Path) -> list[Entry]:
    """Those of its manifest.csv, or else of every file below it that may be a recording."""
    if (manifest := folder / "manifest.csv").is_file():
        return read_manifest(manifest)
    files = sorted((path for path in folder.rglob("[!.]*") if path.is_file()), key=_by_number)
    known = {path: _published(path) for path in files}
    # Beside a public dataset, text files are its notes or, in FEMTO, temperatures.
    suffixes = (*SUFFIXES, *(() if any(known.values()) else (".csv", ".tsv", ".txt")))
    entries = [each for path in files for each in known[path] or [Entry(path)] * (path.suffix.lower() in suffixes)]
    if not entries:
        raise UserError(f"{folder}: the folder holds no recordings")
    return [replace(entry, source=entry.path.relative_to(folder).as_posix()) for entry in entries]


def _published(path: Path) -> list[Entry]:
    return next(filter(None, (entries(path) for entries in _PUBLISHED)), [])


def _by_number(path: Path) -> list[int | str]:
    """Sorts 2.csv before 10.csv."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]

"""How often a machine's verdict names the right bearings: on two real rigs, and on synthetic pump sets."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from rich.table import Table
from scipy.io import whosmat

from agent.core.machines.verdict import MachineVerdict
from agent.recordings.entry import Entry
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import Recording
from bearingwatch.evaluation.rigs.data import Given, told
from bearingwatch.offline.diagnoser import Diagnoser, Result
from simulator.sources import recording_of
from simulator.synthetic import render
from simulator.synthetic.train import random_pump_set

Start = Literal["sound", "damaged"]

_BURST, _EVERY = 2.0, 600.0  # seconds
_LEARNT_OVER = 10  # bursts
_BURSTS: dict[Start, int] = {"sound": 22, "damaged": 4}
_GAIN_DB = 10.0  # up or down, for each sensor


class Trial(NamedTuple):
    """One machine's recordings, and the sensors at its damaged bearings."""

    recordings: Sequence[Recording | Entry]
    damaged: set[str]
    history: bool = True
    learn: float = _LEARNT_OVER * _EVERY


@dataclass
class Score:
    """Of the last verdicts, but for `ever_wrong`, which counts the machines that blamed a sound bearing at any time."""

    machines: int = 0
    right: int = 0
    partly: int = 0  # one of two damaged bearings
    undecided: int = 0
    no_alarm: int = 0
    wrong: int = 0
    ever_wrong: int = 0

    def add(self, verdicts: Sequence[MachineVerdict], damaged: set[str]) -> None:
        last = verdicts[-1]
        blamed = set(last.damaged_at)
        self.machines += 1
        self.right += blamed == damaged
        self.partly += bool(blamed) and blamed < damaged
        self.undecided += not blamed and bool(last.severity)
        self.no_alarm += not last.severity
        self.wrong += not blamed <= damaged
        self.ever_wrong += any(not damaged.issuperset(verdict.damaged_at) for verdict in verdicts)


def score_machines(data: Path, *, seeds: range) -> dict[str, Score]:
    full: Given = "geometry and speed"
    scores = {
        "IMS, in two orders": score(ims_shaft(data, given=full)),
        "IMS, nothing given": score(ims_shaft(data, given="nothing")),
        "CWRU, both ends": score(cwru_motors(data)),
    }
    cases: dict[str, tuple[Given, Start]] = {
        "": (full, "sound"),
        ", no history": (full, "damaged"),
        ", nothing given": ("nothing", "sound"),
    }
    for case, (given, start) in cases.items():
        scores[f"Pump sets{case}, one fault"] = score(pump_sets(seeds[::2], faults=1, given=given, start=start))
        scores[f"Pump sets{case}, two faults"] = score(pump_sets(seeds[1::2], faults=2, given=given, start=start))
    return scores


def table_of(scores: dict[str, Score]) -> Table:
    table = Table("", "Machines", "Right", "One of two", "Cannot tell", "No alarm", "Wrong", "Ever wrong", box=None)
    for name, one in scores.items():
        table.add_row(name, *map(str, astuple(one)))
    return table


def results_of(trial: Trial) -> list[Result]:
    """In the order in which they were taken in. The classifier sits out, since it was trained on their like."""
    diagnoser = Diagnoser(model=None, learn=trial.learn)
    results = diagnoser.history(trial.recordings) if trial.history else diagnoser.each(trial.recordings)
    return [result for result in results if isinstance(result, Result)]


def score(trials: Iterator[Trial]) -> Score:
    total = Score()
    for trial in trials:
        if verdicts := [result.machine for result in results_of(trial) if result.machine]:
            total.add(verdicts, trial.damaged)
    return total


def pump_sets(seeds: range, *, faults: int, given: Given, start: Start) -> Iterator[Trial]:
    """Their sensors send their bursts minutes apart, each with a gain of its own."""
    for seed in seeds:
        rng = np.random.default_rng([seed, 0xC1])
        onsets = (12 * _EVERY, 15 * _EVERY) if start == "sound" else (-_EVERY, -_EVERY)
        stations = random_pump_set(seed, faults=faults, onsets=onsets, growth=rng.uniform(0, _EVERY))
        recordings = []
        for station in stations:
            gain, delay = 10 ** (rng.uniform(-_GAIN_DB, _GAIN_DB) / 20), rng.uniform(0, _EVERY)
            entry = replace(recording_of(station).entry, sensor=station.name, machine="set")
            for time in (delay + _EVERY * np.arange(_BURSTS[start])).tolist():
                samples = gain * render(station, seconds=_BURST, start=time)
                recordings.append(told(Recording.of(samples, replace(entry, time=time)), given))
        recordings.sort(key=lambda recording: recording.entry.time or 0.0)
        yield Trial(recordings, {station.name for station in stations if station.fault})


def ims_shaft(data: Path, *, given: Given) -> Iterator[Trial]:
    """The four bearings of IMS set 2, in the manifest's order and in the reverse. The first one failed."""
    entries = [replace(entry, machine="shaft") for entry in read_manifest(data / "lives.csv") if entry.rig == "ims"]
    if given != "geometry and speed":
        entries = [replace(entry, bearing=None, rpm=entry.rpm if given == "speed only" else None) for entry in entries]
    damaged = {entry.sensor or "" for entry in entries if entry.channel == "1"}
    for order in (entries, entries[::-1]) if entries else ():
        yield Trial(sorted(order, key=lambda entry: entry.time or 0.0), damaged, learn=86400.0)


def cwru_motors(data: Path) -> Iterator[Trial]:
    """Each drive-end fault, with the same file's fan-end channel as a second sensor. A file without one is left out."""
    for entry in read_manifest(data / "recordings.csv"):
        fan_channel = (entry.channel or "").replace("_DE_", "_FE_")
        if entry.rig != "cwru" or entry.label == "healthy":
            continue
        if fan_channel in (name for name, _, _ in whosmat(entry.path)):
            drive_end = replace(entry, sensor="drive end", machine="motor")
            fan_end = replace(drive_end, sensor="fan end", channel=fan_channel, bearing="6203")
            yield Trial([fan_end, drive_end], {"drive end"}, history=False)

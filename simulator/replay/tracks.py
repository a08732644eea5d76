"""From the sources that `replay` is given to the tracks that it plays."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import cast, get_args

from agent.config import limits
from agent.config.durations import parse_duration
from agent.diagnosis.verdict import Condition, Part
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording, open_recording
from models.errors import UserError
from simulator.replay.schedule import Take, Track
from simulator.sources import recording_of
from simulator.synthetic import PLANT, Fault, Shape, SyntheticMachine, Trouble
from simulator.synthetic.tape import sweep_recording

_SYNTHETIC = re.compile(r"synthetic(?::([^:]*)(?::([^@]*)(?:@(.*))?)?)?")
_WHOLE_PLANT = ("pump:outer_race@20s", "fan:inner_race@40s", "gearbox", "hoist:inner_race@60s")
_SEED = 1000  # the bundled models were trained on lower ones


def tracks_of(
    entries: list[Entry],
    machines: list[SyntheticMachine],
    *,
    part: tuple[float, float] | None = None,
    sweep: Shape | None = None,
    loop: bool = False,
    sensor: str | None = None,
    sensors: int | None = None,
) -> list[Track]:
    """A track for each machine, each sensor that the entries name, and each entry that names none.

    With `sensor`, all are played in turn under that id. With `sensors`, the tracks are dealt out to that many.
    """
    if machines and (part or sweep or (sensor and len(machines) + len(entries) > 1)):
        raise UserError("a synthetic machine plays without end, so it cannot be cut, swept or share a --sensor")
    if len({machine.name for machine in machines}) < len(machines):
        raise UserError("each synthetic machine can be named once; --sensors makes copies")
    if sensor and len({entry.sensor for entry in entries if entry.sensor}) > 1:
        raise UserError("these recordings belong to several sensors, so --sensor cannot name them all")
    if loop and any(entry.time is not None for entry in entries):
        raise UserError("recordings with a `time` keep it, so they cannot be looped")

    def edited(entry: Entry) -> Recording:
        recording = open_recording(entry).part(*part) if part else open_recording(entry)
        return sweep_recording(recording, sweep) if sweep else recording

    takes = {sensor or machine.name: [Take(partial(recording_of, machine))] for machine in machines}
    for entry, name in zip(entries, _sensor_names(entries), strict=True):
        takes.setdefault(sensor or name, []).append(Take(partial(edited, entry), entry.time))
    tracks = [Track((name,), _in_order(name, listed), 0 if loop else None) for name, listed in takes.items()]
    return _dealt(tracks, sensors) if sensors else tracks


def parse_part(text: str) -> tuple[float, float]:
    """Shares of a recording's length, from `70-100%` or `70%-`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)%?-(\d+(?:\.\d+)?)?%?", text.replace(" ", ""))
    if not match or not 0 <= (begin := float(match[1])) < (end := float(match[2] or 100)) <= 100 or "%" not in text:
        raise UserError(f"--part {text!r} is not a range of per cents; the last 30% is 70-100%")
    return begin / 100, end / 100


def machines_of(source: str) -> list[SyntheticMachine]:
    """The synthetic machines that a source names, if it names any."""
    if not (match := _SYNTHETIC.fullmatch(source)):
        return []
    name, part, onset = match.groups()
    if name is None:
        return [machine for spelling in _WHOLE_PLANT for machine in machines_of(f"synthetic:{spelling}")]
    if name not in PLANT or part not in (None, *get_args(Part), *get_args(Condition)):
        raise UserError(
            f"{source!r} is not like synthetic:pump:outer_race@30s; the machines are {', '.join(PLANT)}, "
            f"the faults {', '.join(get_args(Part))}, and the conditions {', '.join(get_args(Condition))}"
        )
    machine = replace(PLANT[name], seed=_SEED + list(PLANT).index(name))
    begins, growth = parse_duration(onset or "0"), 5.0 if onset else 0.0
    if part in get_args(Condition):
        return [replace(machine, trouble=Trouble(cast(Condition, part), begins, growth))]
    return [replace(machine, fault=Fault(cast(Part, part), begins, growth, strength=3.0) if part else None)]


def _sensor_names(entries: list[Entry]) -> list[str]:
    """An entry's sensor, or else the shortest of its stem, path and channel that tells it from the others."""
    spellings = [
        (entry.sensor,) * 3
        if entry.sensor
        else (PurePath(entry.name).stem, entry.name, f"{entry.name}/{entry.channel}")
        for entry in entries
    ]
    uses = Counter(name for names in spellings for name in set(names))
    return [next((name for name in names if uses[name] == 1), names[-1]) for names in spellings]


def _in_order(name: str, takes: list[Take]) -> tuple[Take, ...]:
    if len(name) > limits.LONGEST_SENSOR_ID:
        raise UserError(f"the sensor id {name[:40]!r}... is longer than {limits.LONGEST_SENSOR_ID} characters")
    if len({take.time is None for take in takes}) > 1:
        raise UserError(f"some recordings of sensor {name!r} have a `time` and some have none")
    return tuple(sorted(takes, key=lambda take: take.time or 0.0))


def _dealt(tracks: list[Track], sensors: int) -> list[Track]:
    if sensors <= len(tracks):
        return tracks[:sensors]
    return [
        replace(
            track, sensors=tuple(f"{track.sensors[0]}-{n}" for n, _ in enumerate(range(first, sensors, len(tracks)), 1))
        )
        for first, track in enumerate(tracks)
    ]

"""The demo's machines, and what happens to each of them when."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

from agent.config.sensors import DEFAULT_MODEL, SensorConfig
from agent.diagnosis.verdict import Part
from agent.recordings.recording import Recording, open_recording
from simulator.datasets import cwru
from simulator.replay.schedule import Take, Track
from simulator.sources import recording_of
from simulator.synthetic import PLANT, Fault

_UNSEEN = (0.7, 1.0)  # the bundled models were trained on what comes before
_SEED = 1000  # and on lower seeds
_CWRU = {  # each motor's healthy record, how often that is played, and the record that follows it
    "motor-1": (98, 2, 106),
    "motor-2": (99, 5, 132),
    "motor-3": (100, 8, 121),
    "motor-4": (98, 1, None),
}


@dataclass(frozen=True)
class DemoMachine:
    config: SensorConfig
    track: Track
    fault: Fault | None  # what it is given, for the display; the agent is not told


@dataclass(frozen=True)
class Scenario:
    signals: str  # where they come from
    machines: list[DemoMachine]


def choose_scenario(data: Path | None) -> Scenario:
    """Real records if the folder has them, else synthetic machines. The hoist, whose speed varies, is in both."""
    hoist = _synthetic("hoist", "inner_race", onset=11, model="rtfanet")
    if data and (records := _find_records(data)):
        motors = [
            _motor(name, records[healthy], plays, records.get(faulty or 0))
            for name, (healthy, plays, faulty) in _CWRU.items()
        ]
        return Scenario("real CWRU records (their unseen last 30%), and a synthetic hoist", [*motors, hoist])
    machines = [
        _synthetic("pump", "outer_race", onset=5),
        _synthetic("fan", "inner_race", onset=18),
        _synthetic("gearbox"),
    ]
    why = f"{data} lacks the CWRU records" if data else "BEARINGWATCH_DATA names no CWRU records"
    return Scenario(f"synthetic machines ({why})", [*machines, hoist])


def _synthetic(name: str, part: Part | None = None, *, onset: float = 0, model: str = DEFAULT_MODEL) -> DemoMachine:
    fault = Fault(part, onset=onset, growth=2.0, strength=3.0) if part else None
    machine = replace(PLANT[name], seed=_SEED + list(PLANT).index(name), fault=fault)
    track = Track((name,), (Take(partial(recording_of, machine)),))
    return DemoMachine(SensorConfig(match=name, bearing=machine.bearing, model=model), track, fault)


def _motor(name: str, healthy: Recording, plays: int, faulty: Recording | None) -> DemoMachine:
    takes, fault = (Take(lambda: healthy),) * plays, None
    if faulty:
        takes += (Take(lambda: faulty),)
        fault = Fault(cast(Part, faulty.entry.label), onset=plays * healthy.read().shape[1] / healthy.rate)
    return DemoMachine(
        SensorConfig(match=name, bearing=healthy.entry.bearing), Track((name,), takes, len(takes) - 1), fault
    )


def _find_records(data: Path) -> dict[int, Recording]:
    """All the records that the scenario needs, in memory, or none."""
    records, files = {}, sorted(data.rglob("[0-9]*.mat"))
    for number in {number for healthy, _, faulty in _CWRU.values() for number in (healthy, faulty) if number}:
        found = [entry for path in files if cwru.number_of(path) == number for entry in cwru.entries(path)]
        try:
            unseen = open_recording(min(found, key=lambda entry: entry.rate or 0)).part(*_UNSEEN)
            records[number] = Recording.of(unseen.read(), unseen.entry)
        except ValueError:  # missing, or unreadable
            return {}
    return records

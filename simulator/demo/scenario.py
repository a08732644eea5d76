"""The demo's plant, and what happens to each of its machines when."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from agent.config.sensors import SensorConfig
from agent.diagnosis.verdict import Part
from agent.recordings.recording import Recording, open_recording
from simulator.datasets import cwru
from simulator.replay.schedule import Take, Track
from simulator.sources import recording_of
from simulator.synthetic import PLANT, Fault, Resonance, SyntheticMachine, Trouble
from simulator.synthetic.train import couple

_UNSEEN = (0.7, 1.0)  # the bundled models were trained on what comes before
_SEED = 1000  # and on lower seeds
_CWRU = {  # each motor's healthy record, how often that is played, and the record that follows it
    "motor-1": (98, 2, 106),
    "motor-2": (99, 5, 132),
}


@dataclass(frozen=True)
class DemoSensor:
    config: SensorConfig
    track: Track
    planted: Fault | Trouble | None  # at its own bearing, for the display; the agent is not told


@dataclass(frozen=True)
class Scenario:
    signals: str  # where they come from
    sensors: list[DemoSensor]


def choose_scenario(data: Path | None) -> Scenario:
    """Synthetic machines, and real records too if the folder has them."""
    fan = _seeded(PLANT["fan"], 1, trouble=Trouble("unbalance", onset=14, growth=2.0))
    hoist = _seeded(PLANT["hoist"], 3, fault=_fault("inner_race", onset=11))
    lone = [
        _sensor(fan, "fan"),
        _sensor(hoist, "hoist", model="rtfanet"),
        _sensor(_seeded(PLANT["gearbox"], 2), "gearbox"),
    ]
    sensors = [*_pump_set(), *_mixer(), *lone]
    if data and (records := _find_records(data)):
        motors = [
            _motor(name, records[sound], plays, records[faulty]) for name, (sound, plays, faulty) in _CWRU.items()
        ]
        return Scenario("real CWRU records (their unseen last 30%), and synthetic machines", [*motors, *sensors])
    why = f"{data} lacks the CWRU records" if data else "BEARINGWATCH_DATA names no CWRU records"
    return Scenario(f"synthetic machines ({why})", sensors)


def _pump_set() -> list[DemoSensor]:
    """One damaged bearing alarms all three sensors, and the motor's has nearly the same geometry."""
    stations = [
        _station("pump-motor", 4, (1100, 2150, 3800), bearing="6206", rpm=PLANT["pump"].rpm),
        _seeded(PLANT["pump"], 0, name="pump-de", fault=_fault("outer_race", onset=5, strength=4.0)),
        _station("pump-nde", 5, (800, 2900, 4400), bearing="N204", rpm=PLANT["pump"].rpm),
    ]
    return [_sensor(station, "pump") for station in couple(stations, losses_db=(9, 8))]


def _mixer() -> list[DemoSensor]:
    """The agent is told neither its bearings nor its speed, and no model has seen its like."""
    stations = [
        _station("mixer-top", 6, (700, 1750, 4700), bearing="6208", rpm=1160),
        _station("mixer-foot", 7, (950, 2250, 4050), bearing="6204", rpm=1160, fault=_fault("outer_race", onset=22)),
    ]
    return [_sensor(station, "mixer", told=False) for station in couple(stations, losses_db=(8,))]


def _fault(part: Part, *, onset: float, strength: float = 3.0) -> Fault:
    return Fault(part, onset=onset, growth=2.0, strength=strength)


def _seeded(machine: SyntheticMachine, number: int, **changes: Any) -> SyntheticMachine:
    return replace(machine, seed=_SEED + number, **changes)


def _station(name: str, number: int, resonances_hz: Sequence[float], **changes: Any) -> SyntheticMachine:
    plain = SyntheticMachine(name, resonances=tuple(map(Resonance, resonances_hz)), harmonics=(0.015, 0.008, 0.005))
    return _seeded(plain, number, **changes)


def _sensor(station: SyntheticMachine, machine: str, *, told: bool = True, **settings: Any) -> DemoSensor:
    def play() -> Recording:
        recording = recording_of(station)
        return recording if told else replace(recording, entry=replace(recording.entry, rpm=None))

    config = SensorConfig(match=station.name, machine=machine, bearing=station.bearing if told else None, **settings)
    return DemoSensor(config, Track((station.name,), (Take(play),)), station.fault or station.trouble)


def _motor(name: str, healthy: Recording, plays: int, faulty: Recording) -> DemoSensor:
    takes = (Take(lambda: healthy),) * plays + (Take(lambda: faulty),)
    fault = Fault(cast(Part, faulty.entry.label), onset=plays * healthy.read().shape[1] / healthy.rate)
    config = SensorConfig(match=name, machine=name, bearing=healthy.entry.bearing)
    return DemoSensor(config, Track((name,), takes, len(takes) - 1), fault)


def _find_records(data: Path) -> dict[int, Recording]:
    """All the records that the scenario needs, in memory, or none."""
    records, files = {}, sorted(data.rglob("[0-9]*.mat"))
    for number in {number for healthy, _, faulty in _CWRU.values() for number in (healthy, faulty)}:
        found = [entry for path in files if cwru.number_of(path) == number for entry in cwru.entries(path)]
        try:
            unseen = open_recording(min(found, key=lambda entry: entry.rate or 0)).part(*_UNSEEN)
            records[number] = Recording.of(unseen.read(), unseen.entry)
        except ValueError:  # missing, or unreadable
            return {}
    return records

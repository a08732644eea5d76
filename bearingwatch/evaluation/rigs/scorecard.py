"""Scores the core, as `diagnose` and `run` use it, on the labelled records and the runs to failure."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

from agent.config.sensors import DEFAULT_MODEL
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.verdict import Status
from agent.recordings.entry import Entry
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import Recording, open_recording
from bearingwatch.evaluation.rigs.figures import (
    LIVES,
    Count,
    LifeFigures,
    RecordFigures,
    count,
    is_alarm,
    life_figures,
    record_figures,
)
from bearingwatch.evaluation.rigs.held_out import leave_rigs_out
from bearingwatch.evaluation.rigs.peers import network_alone, plain_rule
from bearingwatch.offline.diagnoser import Diagnoser, Result
from models.errors import UserError
from models.inference import load_classifier
from simulator.sources import recording_of
from simulator.synthetic import SHAPES, random_machine
from simulator.synthetic.tape import sweep_recording

_SPEED_ERROR = 0.03
_SYNTHETIC_LEARN, _SYNTHETIC_HOURS_EACH = 1800.0, 2.0
_SYNTHETIC_SEED = 5000


@dataclass(frozen=True)
class Column:
    """One way of judging, on whatever it can be tried on."""

    records: RecordFigures
    lives: dict[str, LifeFigures]


@dataclass(frozen=True)
class Scorecard:
    development: Column
    held_out: Column
    plain_rule: Column
    network: Column | None  # only on the rigs that it was not trained on
    held_out_thresholds: dict[str, Parameters]
    still_named: dict[str, Count]  # of the faults named at the right, steady speed
    synthetic_hours: float
    synthetic_alarms: int


def score_rigs(
    data: Path,
    *,
    model: str | None = DEFAULT_MODEL,
    synthetic_hours: float = 24.0,
    progress: Callable[[str], None] = lambda _: None,
) -> Scorecard:
    """Score on `recordings.csv` and `lives.csv` in `data`. The model sits out every rig that it was trained on."""
    progress("reading the recordings")
    records, lives = read_rigs(data)
    classifier = load_classifier(model) if model else None
    taught = classifier.model.card.trained_on.rigs if classifier else ()

    def model_for(recording: Recording) -> str | None:
        return None if recording.entry.rig in taught else model

    progress("judging the records and the lives")
    development = judge_rigs(records, lives, model_for)
    progress("judging with the speed wrong, and swept")
    named = [recording for recording in records if recording.entry.label != "healthy"]
    still_named = disturb_speed(named, model_for)
    progress("leaving each rig out")
    held_out = leave_rigs_out(records, lives)
    progress("trying the plain rule and the network alone")
    plain, network = _try_peer(plain_rule, records, lives), None
    if classifier:
        unseen = {sensor: bursts for sensor, bursts in lives.items() if model_for(bursts[0])}
        network = _try_peer(lambda one: network_alone(one, classifier), list(filter(model_for, records)), unseen)
    progress("watching healthy synthetic machines")
    return Scorecard(
        development,
        Column(record_figures(held_out.records), held_out.lives),
        plain,
        network,
        held_out.thresholds,
        still_named,
        synthetic_hours,
        count_synthetic_alarms(synthetic_hours),
    )


def read_rigs(data: Path) -> tuple[list[Recording], dict[str, list[Recording]]]:
    """The labelled records, and each known life's bursts in time order, all held in memory."""
    if missing := [name for name in ("recordings.csv", "lives.csv") if not (data / name).is_file()]:
        raise UserError(f"{data} has no {' and no '.join(missing)}")
    bursts = sorted(read_manifest(data / "lives.csv"), key=lambda entry: entry.time or 0.0)
    lives: dict[str, list[Recording]] = {}
    for entry in bursts:
        if entry.sensor in LIVES:
            lives.setdefault(entry.sensor, []).append(_load(entry))
    return [_load(entry) for entry in read_manifest(data / "recordings.csv")], lives


def judge_rigs(
    records: Sequence[Recording], lives: dict[str, list[Recording]], model_for: Callable[[Recording], str | None]
) -> Column:
    figures = {}
    for sensor, bursts in lives.items():
        results = Diagnoser(model=model_for(bursts[0]), learn=LIVES[sensor].learn).history(bursts)
        outcomes = [(burst.entry, _status(result)) for burst, result in zip(bursts, results, strict=True)]
        figures[sensor] = life_figures(LIVES[sensor], outcomes)
    return Column(record_figures([(one.entry, _diagnose(one, model_for(one))) for one in records]), figures)


def disturb_speed(faulty: Sequence[Recording], model_for: Callable[[Recording], str | None]) -> dict[str, Count]:
    """How many of the faults that are named as recorded are still named with the speed misstated, or swept."""

    def is_named(recording: Recording) -> bool:
        return _diagnose(recording, model_for(recording)).fault == recording.entry.label

    def misstated(recording: Recording, factor: float) -> Recording:
        return replace(recording, entry=replace(recording.entry, rpm=(recording.entry.rpm or 0) * factor))

    named = list(filter(is_named, faulty))
    return {
        "stated 3% low": count([is_named(misstated(one, 1 - _SPEED_ERROR)) for one in named]),
        "stated 3% high": count([is_named(misstated(one, 1 + _SPEED_ERROR)) for one in named]),
        "swept by 30%": count([is_named(sweep_recording(one, shape)) for one, shape in zip(named, cycle(SHAPES))]),
    }


def count_synthetic_alarms(hours: float) -> int:
    """Alarms on eventful healthy machines, in `hours` after learning. Every other one states no speed or bearing."""
    machines, alarms = math.ceil(hours / _SYNTHETIC_HOURS_EACH), 0
    diagnoser = Diagnoser(model=None, learn=_SYNTHETIC_LEARN)
    for index in range(machines):
        machine = random_machine(_SYNTHETIC_SEED + index, eventful=True)
        # Learning counts running time only, and these machines rest for less than a fifth of theirs.
        recording = recording_of(machine, seconds=1.25 * _SYNTHETIC_LEARN + 3600 * hours / machines)
        if index % 2:
            recording = replace(recording, entry=replace(recording.entry, rpm=None, bearing=None), speed=None)
        events = diagnoser.recording(recording).events
        alarms += sum(event.verdict.severity is not None and not is_alarm(event.previous) for event in events)
    return alarms


def _try_peer(
    peer: Callable[[Recording], Status], records: Sequence[Recording], lives: dict[str, list[Recording]]
) -> Column:
    stories = {sensor: [(burst.entry, peer(burst)) for burst in bursts] for sensor, bursts in lives.items()}
    figures = {sensor: life_figures(LIVES[sensor], story) for sensor, story in stories.items()}
    return Column(record_figures([(one.entry, peer(one)) for one in records]), figures)


def _load(entry: Entry) -> Recording:
    recording = open_recording(entry)
    samples = recording.read()
    return replace(recording, blocks=lambda: iter([samples]))


def _diagnose(recording: Recording, model: str | None) -> Status:
    return _status(Diagnoser(model=model).recording(recording))


def _status(result: Result | UserError) -> Status:
    if isinstance(result, UserError):
        raise result
    return Status(result.verdict.state, result.verdict.fault, result.verdict.severity)

"""The core on synthetic machines of every kind. The classifier sits out, since it was trained on their like."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, product

from agent.diagnosis.measure import measure
from agent.diagnosis.verdict import Part
from agent.recordings.recording import Recording
from bearingwatch.evaluation.rigs.data import RECORD_CASES, Given, in_memory, told
from bearingwatch.evaluation.rigs.figures import RecordFigures, is_alarm, score_records
from bearingwatch.evaluation.rigs.judges import Core
from bearingwatch.offline.diagnoser import Diagnoser
from simulator.sources import recording_of
from simulator.synthetic import KINDS, Fault, Kind, random_machine

_WATCHED_KINDS: tuple[Kind, ...] = tuple(
    kind for kind in KINDS if kind != "cavitation"
)  # whose onset deserves a warning
_WATCHED_SEED, _RECORD_SEED = 5000, 6000
_LEARNT_SHARE = 0.25
_RECORD_SECONDS = 4.0
_RATES = (12000.0, 25600.0, 6400.0)
_SPALLS: tuple[Part, ...] = ("outer_race", "inner_race", "ball", "outer_race", "inner_race")


@dataclass(frozen=True)
class SyntheticFigures:
    hours: float
    alarms: dict[Given, dict[Kind, int]]  # on sound machines, watched for those hours in all
    records: dict[Given, RecordFigures]  # of steady machines, each alone; a kind stands for a rig


def score_synthetic(hours: float) -> SyntheticFigures:
    """For each hour, one machine of every kind also gives a sound record and a damaged one."""
    core, records = Core(measure=measure), list(_steady_records(math.ceil(hours)))
    figures = {given: score_records(core, (told(record, given) for record in records)) for given in RECORD_CASES}
    return SyntheticFigures(hours, _count_alarms(hours), figures)


def _count_alarms(hours: float) -> dict[Given, dict[Kind, int]]:
    """The hours are shared evenly between eventful machines of every kind, in every case, at most one to each."""
    cases = list(product(RECORD_CASES, _WATCHED_KINDS))
    watches = cases * math.ceil(hours / len(cases))
    seconds = 3600 * hours / len(watches)
    diagnoser = Diagnoser(model=None, learn=_LEARNT_SHARE * seconds)
    alarms = {given: dict.fromkeys(_WATCHED_KINDS, 0) for given in RECORD_CASES}
    for seed, (given, kind) in enumerate(watches, _WATCHED_SEED):
        recording = recording_of(random_machine(seed, kind=kind, eventful=True), seconds=seconds)
        events = diagnoser.recording(told(recording, given)).events
        alarms[given][kind] += sum(bool(event.verdict.severity) and not is_alarm(event.previous) for event in events)
    return alarms


def _steady_records(of_each_kind: int) -> Iterator[Recording]:
    draws = zip(product(KINDS, range(of_each_kind)), cycle(_RATES), cycle(_SPALLS))
    for seed, ((kind, _), rate, part) in enumerate(draws, _RECORD_SEED):
        sound = random_machine(seed, kind=kind, elements="balls" if seed % 4 else "rollers", rate=rate)
        for machine in (sound, replace(sound, fault=Fault(part))):
            recording = in_memory(recording_of(machine, seconds=_RECORD_SECONDS))
            yield replace(recording, entry=replace(recording.entry, rig=kind))

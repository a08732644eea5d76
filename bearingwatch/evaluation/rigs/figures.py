"""From statuses to the scorecard's figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from agent.diagnosis.verdict import Part, Status
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from bearingwatch.evaluation.rigs.data import LIFE_CASES, RECORD_CASES, Given, Rigs, told
from bearingwatch.evaluation.rigs.judges import Core, Peer

PARTS = get_args(Part)
SOUND = ("healthy", "unbalance", "misalignment", "bent shaft", "cavitation")  # labels that leave the bearing whole

Outcome = tuple[Entry, Status]


@dataclass(frozen=True)
class Counts:
    """Records that are in none of `alarm`, `suspect` and `healthy` read `unknown`, `stopped` or `sensor_fault`."""

    records: int
    alarm: int
    right_part: int
    wrong_part: int
    suspect: int
    healthy: int


@dataclass(frozen=True)
class RecordCounts:
    damaged: Counts
    sound: Counts


@dataclass(frozen=True)
class RecordFigures:
    total: RecordCounts
    by_rig: dict[str, RecordCounts]
    unlabelled: dict[str, Counts]  # by rig
    others: dict[str, Status]  # by name: records whose label is neither a part nor sound, such as `damaged`


@dataclass(frozen=True)
class LifeFigures:
    """Bursts are counted from 0. A withdrawal is an alarm that ends, or a named part that is dropped or replaced."""

    last: int
    first_alarm: int | None
    first_named: int | None
    part: Part | None
    first_critical: int | None
    withdrawals: int
    early: bool  # an alarm in the first third


@dataclass(frozen=True)
class Figures:
    """All that one way of judging scores on the rigs."""

    records: dict[Given, RecordFigures]
    lives: dict[Given, dict[str, LifeFigures]]


def score(
    judge: Core | Peer,
    rigs: Rigs,
    *,
    record_cases: Sequence[Given] = RECORD_CASES,
    life_cases: Sequence[Given] = LIFE_CASES,
) -> Figures:
    records = {given: score_records(judge, [told(one, given) for one in rigs.records]) for given in record_cases}
    lives = {
        given: {sensor: life_figures(life.numbers, judge.life(life.told(given))) for sensor, life in rigs.lives.items()}
        for given in life_cases
    }
    return Figures(records, lives)


def score_records(judge: Core | Peer, records: Iterable[Recording]) -> RecordFigures:
    return record_figures([(record.entry, judge.record(record)) for record in records])


def record_figures(outcomes: Sequence[Outcome]) -> RecordFigures:
    scored = [(entry, status) for entry, status in outcomes if entry.label in PARTS + SOUND]
    unlabelled = [(entry, status) for entry, status in outcomes if not entry.label]
    return RecordFigures(
        total=_tally(scored),
        by_rig={rig: _tally(its) for rig, its in _by_rig(scored).items()},
        unlabelled={rig: _count(its) for rig, its in _by_rig(unlabelled).items()},
        others={entry.name: status for entry, status in outcomes if entry.label and entry.label not in PARTS + SOUND},
    )


def life_figures(numbers: Sequence[int], statuses: Sequence[Status]) -> LifeFigures:
    story = list(zip(numbers, statuses, strict=True))
    alarm = next((burst for burst, status in story if is_alarm(status)), None)
    named, part = next(((burst, status.fault) for burst, status in story if status.fault), (None, None))
    critical = next((burst for burst, status in story if status.severity == "critical"), None)
    withdrawals = sum(
        (is_alarm(before) and not is_alarm(after)) or before.fault not in (None, after.fault)
        for before, after in pairwise(statuses)
    )
    early = alarm is not None and alarm < numbers[-1] / 3
    return LifeFigures(numbers[-1], alarm, named, part, critical, withdrawals, early)


def is_alarm(status: Status) -> bool:
    """An alarm keeps its severity while the machine is stopped."""
    return status.state in ("fault", "anomalous") or status.severity is not None


def _by_rig(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for entry, status in outcomes:
        groups.setdefault(entry.rig or "", []).append((entry, status))
    return groups


def _tally(outcomes: Sequence[Outcome]) -> RecordCounts:
    return RecordCounts(
        damaged=_count([(entry, status) for entry, status in outcomes if entry.label in PARTS]),
        sound=_count([(entry, status) for entry, status in outcomes if entry.label in SOUND]),
    )


def _count(outcomes: Sequence[Outcome]) -> Counts:
    named = [status.fault == entry.label for entry, status in outcomes if status.fault and entry.label in PARTS]
    return Counts(
        records=len(outcomes),
        alarm=sum(is_alarm(status) for _, status in outcomes),
        right_part=named.count(True),
        wrong_part=named.count(False),
        suspect=sum(status.state == "suspect" for _, status in outcomes),
        healthy=sum(status.state == "healthy" for _, status in outcomes),
    )

"""How often `condition` is right on labelled recordings, against the same machine's healthy ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Literal, get_args

from rich import box
from rich.table import Table
from rich.text import Text

from agent.diagnosis.history.speed import same_speed
from agent.diagnosis.parameters import DEFAULTS
from agent.diagnosis.verdict import Condition, Part, Verdict
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording, open_recording
from agent.text import printable
from bearingwatch.evaluation.rigs.data import Given, in_memory, rig_of, told
from bearingwatch.evaluation.rigs.judges import remembering_measure
from bearingwatch.offline.diagnoser import Diagnoser
from models.errors import UserError

Trial = Literal["after healthy", "alone at 9 mm/s"]

_CONDITIONS: dict[str, Condition] = {name: name for name in get_args(Condition)} | {"cavitation": "friction"}
_CASES: tuple[Given, ...] = ("speed only", "nothing")
_BURST_SECONDS = 2.0
_LEARNT_BURSTS = 12
_JUDGED_BURSTS = 4
_HOUR = 3600.0
_ROUGH_MM_S = 9.0


@dataclass(frozen=True)
class Row:
    """`named` counts each condition, and `none`. `second` counts the records whose alternative is the right one."""

    trial: Trial
    given: Given
    split: Literal["development", "held out"]
    rig: str
    label: str
    records: int
    right: int
    second: int
    named: dict[str, int]


def score_conditions(entries: Sequence[Entry]) -> list[Row]:
    """On each rig that has a record with a condition, and a speed. Every second speed of a rig is held out."""
    rigs = {entry.rig for entry in entries if entry.label in _CONDITIONS}
    usable = [entry for entry in entries if entry.rig in rigs and entry.rpm and _label(entry)]
    if not usable:
        raise UserError(f"no recording has an rpm and one of the labels {', '.join(_CONDITIONS)}")
    records = [in_memory(open_recording(entry)) for entry in usable]
    measure = remembering_measure()
    diagnoser = Diagnoser(model=None, learn=(_LEARNT_BURSTS - 1) * _HOUR, measure=measure)
    verdicts = defaultdict(list)
    for held_out, alike in _by_speed(records):
        for record in alike:
            healthy = [other for other in alike if other.entry.label == "healthy" and other is not record]
            for given in _CASES:
                group = given, "held out" if held_out else "development", rig_of(record), _label(record.entry)
                if healthy:
                    verdicts["after healthy", *group].append(_after(healthy, record, given, diagnoser))
                if record.entry.label in ("unbalance", "misalignment", "looseness"):
                    verdicts["alone at 9 mm/s", *group].append(_made_rough(told(record, given), diagnoser))
    return [_row(key, verdicts[key]) for key in sorted(verdicts)]


def table_of(rows: Sequence[Row]) -> Table:
    answers = (*get_args(Condition), "none")
    table = Table("Trial", "Given", "", "Rig", "Label", "Records", "right", "second", *answers, box=box.SIMPLE)
    for row in rows:
        counts = row.records, row.right, row.second, *(row.named.get(answer, 0) for answer in answers)
        table.add_row(row.trial, row.given, row.split, Text(printable(row.rig)), row.label, *map(str, counts))
    return table


def _label(entry: Entry) -> str | None:
    if entry.label in get_args(Part):
        return "damaged"
    return entry.label if entry.label == "healthy" or entry.label in _CONDITIONS else None


def _by_speed(records: list[Recording]) -> Iterator[tuple[bool, list[Recording]]]:
    """The records of each rig and speed, and whether they are held out."""
    speeds: defaultdict[str, list[list[Recording]]] = defaultdict(list)
    for record in sorted(records, key=_rpm):
        groups = speeds[rig_of(record)]
        if not groups or not same_speed(_rpm(groups[-1][0]), _rpm(record), DEFAULTS):
            groups.append([])
        groups[-1].append(record)
    for groups in speeds.values():
        yield from zip(cycle((False, True)), groups, strict=False)


def _rpm(record: Recording) -> float:
    return record.entry.rpm or 0.0


def _after(healthy: list[Recording], record: Recording, given: Given, diagnoser: Diagnoser) -> Verdict:
    """As from a sensor that sends a burst every hour. The records are short, so their bursts are used over again."""
    sound = [burst for bursts in zip(*map(_bursts, healthy), strict=False) for burst in bursts]
    bursts = [*islice(cycle(sound), _LEARNT_BURSTS), *islice(cycle(_bursts(record)), _JUDGED_BURSTS)]
    history = [
        told(replace(burst, entry=replace(burst.entry, sensor="sensor", time=hour * _HOUR)), given)
        for hour, burst in enumerate(bursts)
    ]
    *_, last = diagnoser.history(history)
    if isinstance(last, UserError):
        raise last
    return last.verdict


def _bursts(record: Recording) -> list[Recording]:
    samples, length = record.read(), round(_BURST_SECONDS * record.rate)
    entry = replace(record.entry, rate=record.rate, unit=record.unit)
    starts = range(0, max(samples.shape[1] - length, 0) + 1, length)
    return [Recording.of(samples[:, start : start + length], entry) for start in starts]


def _made_rough(record: Recording, diagnoser: Diagnoser) -> Verdict:
    """Scaled so that its velocity is too high, which asks only whether its pattern is read rightly."""
    samples, entry = record.read(), replace(record.entry, rate=record.rate, unit="g")
    levels = diagnoser.recording(Recording.of(samples, entry)).verdict.levels
    gain = _ROUGH_MM_S / levels.velocity_mm_s if levels and levels.velocity_mm_s else 1.0
    return diagnoser.recording(Recording.of(gain * samples, entry)).verdict


def _row(key: tuple, verdicts: list[Verdict]) -> Row:
    trial, given, split, rig, label = key
    expected = _CONDITIONS.get(label)
    named: Counter[str] = Counter(verdict.condition or "none" for verdict in verdicts)
    others = [verdict.condition_evidence.alternative for verdict in verdicts if verdict.condition_evidence]
    second = others.count(expected) if expected else 0
    return Row(trial, given, split, rig, label, len(verdicts), named[expected or "none"], second, dict(named))

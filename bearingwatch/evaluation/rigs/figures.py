"""From statuses to the scorecard's figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from agent.diagnosis.verdict import Part, Status
from agent.recordings.entry import Entry


class Count(NamedTuple):
    hits: int
    of: int

    def __str__(self) -> str:
        return f"{self.hits} of {self.of}"


def count(outcomes: Sequence[bool]) -> Count:
    return Count(sum(outcomes), len(outcomes))


@dataclass(frozen=True)
class RecordFigures:
    """`cwru` leaves out the records that the manifest notes as hard; `hard` has those."""

    cwru: Count
    hard: Count
    others: Count
    wrong: Count
    false_alarms: Count
    healthy: Count
    missed: tuple[str, ...]  # faulty records, the hard ones aside, whose part was not named


def record_figures(outcomes: Sequence[tuple[Entry, Status]]) -> RecordFigures:
    faulty = [(entry, status) for entry, status in outcomes if entry.label != "healthy"]
    sound = [status for entry, status in outcomes if entry.label == "healthy"]
    fair = [(entry, status.fault == entry.label) for entry, status in faulty if not _is_hard(entry)]
    return RecordFigures(
        cwru=count([named for entry, named in fair if entry.rig == "cwru"]),
        hard=count([status.fault == entry.label for entry, status in faulty if _is_hard(entry)]),
        others=count([named for entry, named in fair if entry.rig != "cwru"]),
        wrong=count([status.fault not in (None, entry.label) for entry, status in faulty]),
        false_alarms=count([is_alarm(status) for status in sound]),
        healthy=count([status.state == "healthy" for status in sound]),
        missed=tuple(entry.name for entry, named in fair if not named),
    )


@dataclass(frozen=True)
class Life:
    """A run to failure. Bursts are counted from `first`, one for every `step` seconds."""

    rig: str
    noun: str
    step: float
    first: int
    learn: float
    quiet_until: int
    alarm_by: int | None = None  # null for a bearing that did not fail
    part: Part | None = None
    named_by: int | None = None


_IMS_NEIGHBOUR = Life("ims", "file", 600, 0, 86400, quiet_until=500)
LIVES = {
    "ims-bearing-1": Life("ims", "file", 600, 0, 86400, 500, alarm_by=535, part="outer_race", named_by=545),
    "ims-bearing-2": _IMS_NEIGHBOUR,
    "ims-bearing-3": _IMS_NEIGHBOUR,
    "ims-bearing-4": _IMS_NEIGHBOUR,
    "xjtu-1_1": Life("xjtu-sy", "minute", 60, 1, 1500, 55, alarm_by=76, part="outer_race"),
    "femto-3_1": Life("femto", "burst", 10, 0, 1800, 450, alarm_by=497),
}


@dataclass(frozen=True)
class LifeFigures:
    """`flaps` counts the times that an alarm or a named part was withdrawn or replaced."""

    first_alarm: int | None
    first_named: int | None
    part: Part | None
    flaps: int
    met: bool


def life_figures(life: Life, outcomes: Sequence[tuple[Entry, Status]]) -> LifeFigures:
    """`outcomes` are one sensor's, in time order."""
    start = outcomes[0][0].time or 0.0
    story = [(life.first + round(((entry.time or 0.0) - start) / life.step), status) for entry, status in outcomes]
    alarm = next((burst for burst, status in story if is_alarm(status)), None)
    named, part = next(((burst, status.fault) for burst, status in story if status.fault), (None, None))
    flaps = sum(
        (is_alarm(before) and not is_alarm(after)) or before.fault not in (None, after.fault)
        for (_, before), (_, after) in pairwise(story)
    )
    met = alarm is None or alarm >= life.quiet_until
    if life.alarm_by:
        met &= alarm is not None and alarm <= life.alarm_by and not flaps and part in (None, life.part or part)
    if life.named_by:
        met &= named is not None and named <= life.named_by
    return LifeFigures(alarm, named, part, flaps, met)


def is_alarm(status: Status) -> bool:
    return status.state in ("fault", "anomalous") or status.severity is not None


def _is_hard(entry: Entry) -> bool:
    return "hard" in (entry.note or "").split()

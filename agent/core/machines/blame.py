"""Which of a machine's bearings its sensors' alarms come from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent.core.machines.comparison import (
    came_first,
    hear_the_same,
    is_named,
    lead,
    misfits,
    rise_of,
    rise_over_db,
    row_of,
)
from agent.core.machines.summary import Summary

_ENOUGH = 0.75  # points by which a sensor must lead each rival
_TO_OVERTURN = 2.5
_STRONGER_DB = 3.0
_OVERTAKEN_DB = 6.0


@dataclass(frozen=True)
class Source:
    sensor: Summary
    heard_at: list[Summary]  # the other alarms that it accounts for


@dataclass(frozen=True)
class Blame:
    sources: list[Source]
    candidates: list[Summary]  # for the alarms that no source accounts for, the likeliest first


def find_sources(sensors: Sequence[Summary], *, blamed: Collection[str], premature: Collection[str]) -> Blame:
    """Those `blamed` before stay so unless they are plainly wrong. The `premature` cannot be blamed yet."""
    alarmed = [one for one in sensors if one.verdict.severity]
    involved = [one for one in sensors if one.verdict.severity or any(hear_the_same(one, other) for other in alarmed)]
    likeliest = sorted(involved, key=lambda one: -sum(lead(one, other).total for other in involved))

    sources = [one for one in sensors if one.sensor in blamed and not _is_overturned(one, alarmed)]
    for one in likeliest:
        rest = [other for other in involved if not _is_accounted_for(other, sources)]
        if one in rest and one.sensor not in premature and _may_be_source(one, sensors) and _leads(one, rest):
            sources.append(one)

    others = [one for one in alarmed if one not in sources]
    unplaced = [one for one in others if not _is_accounted_for(one, sources)]
    return Blame(
        sources=[Source(one, [other for other in others if _accounts_for(one, other)]) for one in sources],
        candidates=[one for one in likeliest if one in unplaced or _shares_unplaced_row(one, unplaced, sources)],
    )


def _may_be_source(one: Summary, sensors: Sequence[Summary]) -> bool:
    verdict = one.verdict
    if is_named(one):
        return bool(verdict.severity) or verdict.state == "suspect"
    if not verdict.severity or misfits(one):
        return False
    if verdict.condition and not (verdict.fault or row_of(one)):
        return False  # that explains the rise, and is no damage
    others = [other for other in sensors if other is not one]
    if any(other.verdict.state in ("silent", "sensor_fault") for other in others):
        return False  # the damage may be where nothing is heard
    has_history = rise_of(one) is not None
    return has_history or bool(row_of(one)) or all(other.verdict.state == "healthy" for other in others)


def _leads(one: Summary, others: Sequence[Summary]) -> bool:
    rivals = [other for other in others if other is not one and not _are_two_faults(one, other)]
    return all(lead(one, rival).total >= _ENOUGH for rival in rivals)


def _are_two_faults(one: Summary, other: Summary) -> bool:
    """Whether each has a row of its own that its bearing could make."""
    return all(row_of(each) and not misfits(each) for each in (one, other)) and not hear_the_same(one, other)


def _is_accounted_for(one: Summary, sources: Sequence[Summary]) -> bool:
    return any(source is one or _accounts_for(source, one) for source in sources)


def _accounts_for(source: Summary, other: Summary) -> bool:
    if hear_the_same(source, other):
        return not _has_overtaken(other, source)
    if _are_two_faults(source, other) or is_named(other):
        return False
    return (rise_over_db(other, source) or 0.0) < _STRONGER_DB


def _has_overtaken(one: Summary, source: Summary) -> bool:
    """One fault reaches every sensor in fixed shares, so a latecomer that passes its source has a fault of its own."""
    return came_first(source, one) and not misfits(one) and (rise_over_db(one, source) or 0.0) >= _OVERTAKEN_DB


def _is_overturned(source: Summary, alarmed: Sequence[Summary]) -> bool:
    return any(
        lead(other, source).total >= _TO_OVERTURN and hear_the_same(source, other) and not _has_overtaken(other, source)
        for other in alarmed
    )


def _shares_unplaced_row(one: Summary, unplaced: Sequence[Summary], sources: Sequence[Summary]) -> bool:
    return one not in sources and not misfits(one) and any(hear_the_same(one, other) for other in unplaced)

"""Which of a machine's bearings its sensors' alarms come from."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from agent.core.machines.comparison import (
    came_first,
    could_make,
    has_firm_row,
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
_RINGS_HZ = 500.0  # impacts ring above it; a rise below is of the shaft and its vanes
_SPIKY = 4.0  # kurtosis
_PANEL = 8  # sensors against which all are ranked


@dataclass(frozen=True)
class Source:
    sensor: Summary
    heard_at: list[Summary]  # the other alarms that it accounts for


@dataclass(frozen=True)
class Blame:
    sources: list[Source]
    candidates: list[Summary]  # for the alarms that no source accounts for, the likeliest first


def find_sources(
    sensors: Sequence[Summary], *, blamed: Collection[str], is_premature: Callable[[Summary], bool]
) -> Blame:
    """Those `blamed` before stay so unless they are plainly wrong."""
    alarmed = [one for one in sensors if one.verdict.severity]
    involved = [one for one in sensors if _is_involved(one, alarmed)]
    panel = sorted(involved, key=lambda one: rise_of(one) or 0.0)[-_PANEL:]
    likeliest = sorted(involved, key=lambda one: -sum(lead(one, other).total for other in panel))

    sources = [one for one in sensors if one.sensor in blamed and not _is_overturned(one, alarmed)]
    rest = [one for one in likeliest if not _is_accounted_for(one, sources)]
    for one in rest.copy():
        if one in rest and _leads(one, rest) and _may_be_source(one, sensors) and not is_premature(one):
            sources.append(one)
            rest = [other for other in rest if not _is_accounted_for(other, [one])]

    others = [one for one in alarmed if one not in sources]
    unplaced = [one for one in rest if one.verdict.severity]
    return Blame(
        sources=[Source(one, [other for other in others if _accounts_for(one, other)]) for one in sources],
        candidates=[one for one in rest if one.verdict.severity or (_is_involved(one, unplaced) and not misfits(one))],
    )


def _is_involved(one: Summary, alarmed: Sequence[Summary]) -> bool:
    """A dismissed sensor passes over its row, so only its rise shows that it may be the source."""
    if one.verdict.severity or any(hear_the_same(one, other) for other in alarmed):
        return True
    return one.dismissed and any((rise_over_db(one, other) or 0.0) > 0 for other in alarmed)


def _may_be_source(one: Summary, sensors: Sequence[Summary]) -> bool:
    others = [other for other in sensors if other is not one]
    deaf = [other for other in others if _is_deaf(other, since=one.since)]
    if is_named(one):
        has_signs = bool(one.verdict.severity) or one.verdict.state == "suspect"
        return has_signs and not any(could_make(other, row_of(one)) for other in deaf)
    if deaf or misfits(one) or not one.verdict.severity:
        return False
    if has_firm_row(one):
        return True
    can_compare = rise_of(one) is not None or all(other.verdict.state == "healthy" for other in others)
    return can_compare and _sounds_like_a_bearing(one)


def _is_deaf(one: Summary, *, since: float | None) -> bool:
    """Whether it has heard nothing of an alarm that began then."""
    if one.verdict.state == "silent":
        return one.time is None or since is None or one.time < since
    return one.verdict.state == "sensor_fault"


def _sounds_like_a_bearing(one: Summary) -> bool:
    """Of an alarm without a row. Unbalance, a vane's tone and cavitation raise one too."""
    verdict = one.verdict
    if verdict.fault:
        return True
    band_hz = verdict.baseline.band_hz if verdict.baseline else None
    rings = band_hz is not None and band_hz[0] >= _RINGS_HZ and (rise_of(one) or 0.0) >= 1
    spiky = verdict.levels is not None and verdict.levels.kurtosis >= _SPIKY
    return not verdict.condition and (rings or spiky)


def _leads(one: Summary, others: Sequence[Summary]) -> bool:
    rivals = (other for other in others if other is not one and not _are_two_faults(one, other))
    return all(lead(one, rival).total >= _ENOUGH for rival in rivals)


def _are_two_faults(one: Summary, other: Summary) -> bool:
    """Whether each has a row of its own that its bearing could make."""
    return all(has_firm_row(each) and not misfits(each) for each in (one, other)) and not hear_the_same(one, other)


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

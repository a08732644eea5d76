"""Whom a machine waits for before it blames a bearing: its sensors may send their bursts minutes apart."""

from collections.abc import Collection, Sequence

from agent.core.machines.summary import Summary

_AT_ONCE = 0.05  # of a sensor's pace: looks that end so close together saw the same moment
_LATELY = 10.0  # seconds, within which continuous sensors' summaries are as new as each other
_ROUNDS = 2.5  # of the sensors' paces, after which waiting is no reason to tell nobody
_FASTEST_PACE = 4.0  # seconds, so that continuous sensors have the time to be told of each other


def awaited_by(one: Summary, sensors: Sequence[Summary], *, unheard: Collection[str]) -> set[str]:
    """Damage grows, so a sensor is blamed only beside looks that are as new as its own.

    The `unheard` have never sent anything. They are waited for only while the others are new as well.
    """
    awaited = {other.sensor for other in sensors if other is not one and _is_behind(other, one)}
    if all(other.age <= _ROUNDS * other.pace or not other.pace for other in sensors) and one.verdict.state != "silent":
        awaited.update(unheard)
    return awaited


def may_wait(candidates: Sequence[Summary], sensors: Sequence[Summary]) -> bool:
    """Whether alarms that are not yet placed are new and mild enough to be kept back for a few more looks."""
    alarmed = [one for one in candidates if one.verdict.severity]
    if any(one.verdict.severity == "critical" or one.verdict.state == "silent" for one in alarmed):
        return False
    patience = _ROUNDS * max(_FASTEST_PACE, *(one.pace for one in sensors))
    return all(one.time is None or one.time - (one.since or 0.0) <= patience for one in alarmed)


def _is_behind(other: Summary, one: Summary) -> bool:
    if other.verdict.state == "silent" or one.time is None:
        return False
    needed = max(one.time - _LATELY, one.since or 0.0)
    return other.time is None or other.time < needed - _AT_ONCE * other.pace

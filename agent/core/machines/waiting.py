"""Whom a machine waits for before it blames a bearing: its sensors may send their bursts minutes apart."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from agent.core.machines.summary import Summary

_AT_ONCE = 0.05  # of a sensor's pace: looks that end so close together saw the same moment
_ROUNDS = 2.5  # of the sensors' paces, after which a wait is no reason to tell nobody
_FASTEST_PACE = 5.0  # seconds, so that continuous sensors have the time to be told of each other


class Wait(NamedTuple):
    premature: set[str]  # sensors that cannot be blamed, since another has not been heard since their alarm
    waiting_for: set[str]  # those others, as far as their next look is due soon


def find_wait(sensors: Sequence[Summary], *, unheard: Collection[str]) -> Wait:
    """The `unheard` have never sent anything. They are waited for only while the others are new as well."""
    wait = Wait(set(), set())
    alarmed = [one for one in sensors if one.verdict.severity]
    for one in alarmed:
        behind = [other for other in sensors if _is_behind(other, one)]
        newcomers = unheard if one.age <= _patience([one]) and one.verdict.state != "silent" else ()
        if behind or newcomers:
            wait.premature.add(one.sensor)
        if _can_wait(one, behind):
            wait.waiting_for.update((other.sensor for other in behind), newcomers)
    if wait.premature:
        wait.premature.update(one.sensor for one in sensors if not one.verdict.severity)
    return wait


def _is_behind(other: Summary, alarmed: Summary) -> bool:
    if other.verdict.state == "silent" or alarmed.since is None:
        return False
    return other.time is None or other.time < alarmed.since - _AT_ONCE * other.pace


def _can_wait(alarmed: Summary, behind: Sequence[Summary]) -> bool:
    if alarmed.verdict.severity == "critical" or alarmed.verdict.state == "silent":
        return False
    if alarmed.time is None or alarmed.since is None:
        return True
    return alarmed.time - alarmed.since <= _patience([alarmed, *behind])


def _patience(sensors: Sequence[Summary]) -> float:
    return _ROUNDS * max(_FASTEST_PACE, *(one.pace for one in sensors))

"""A machine's verdict, from its sensors' latest summaries and its verdict before."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from agent.core.machines import reasons
from agent.core.machines.blame import Blame, Source, find_sources
from agent.core.machines.comparison import is_named
from agent.core.machines.leftovers import find_leftovers, is_still_there
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import Damage, Leftover, MachineVerdict
from agent.core.machines.waiting import awaited_by, may_wait
from agent.diagnosis.verdict import STATES_BY_CONCERN, Part


def judge_machine(
    previous: MachineVerdict, sensors: Sequence[Summary], *, unheard: Collection[str] = (), final: bool = False
) -> MachineVerdict:
    """The `unheard` belong to the machine, but have sent nothing. With `final`, nothing more will come."""
    by_id = {one.sensor: one for one in sorted(sensors, key=lambda one: one.sensor)}
    leftovers = find_leftovers(previous, by_id)
    left_over = {leftover.sensor for leftover in leftovers}
    heard = [one for one in by_id.values() if one.sensor not in left_over]
    if not heard:
        return MachineVerdict(previous.name, leftovers=leftovers)
    if not any(one.verdict.severity for one in heard):
        return _with_condition(_without_alarm(previous, heard, leftovers), previous, heard)

    blamed = [damage.sensor for damage in previous.damage if is_still_there(damage, by_id)]
    awaited = partial(awaited_by, sensors=heard, unheard=unheard)
    blame = find_sources(heard, blamed=blamed, is_premature=lambda one: not final and bool(awaited(one)))
    waiting_for: set[str] = set()
    if blame.candidates and not final and may_wait(blame.candidates, heard):
        waiting_for = awaited(blame.candidates[0]) or {one.sensor for one in blame.candidates}
    verdict = replace(_with_alarm(previous, heard, blame, waiting_for), leftovers=leftovers)
    return _with_condition(verdict, previous, heard)


def _without_alarm(
    previous: MachineVerdict, sensors: Sequence[Summary], leftovers: tuple[Leftover, ...]
) -> MachineVerdict:
    """That of its worst sensor."""
    state = max((one.verdict.state for one in sensors), key=STATES_BY_CONCERN.index)
    changes = [one.since for one in sensors if one.verdict.state == state and one.since is not None]
    since = previous.since if state == previous.state else max(changes, default=None)
    reason = reasons.why_calm(state, sensors, leftovers)
    return MachineVerdict(previous.name, state, None, reason, leftovers=leftovers, since=since)


def _with_alarm(
    previous: MachineVerdict, sensors: Sequence[Summary], blame: Blame, waiting_for: set[str]
) -> MachineVerdict:
    """It goes by the damaged bearings' own sensors, since a neighbour may name another part, or a worse severity."""
    before = {one.sensor: one for one in previous.damage}
    sources = sorted(blame.sources, key=lambda source: source.sensor.sensor)
    damage = tuple(_damage(source, before.get(source.sensor.sensor)) for source in sources)
    sentences = [one.reason for one in damage]
    if blame.candidates:
        sentences.append(reasons.why_unplaced(blame.candidates, waiting_for))

    findings = [(one.fault, one.severity) for one in damage]
    findings += [(one.verdict.fault, one.verdict.severity or "warning") for one in blame.candidates]
    onsets = [one.since for one in sensors if one.verdict.severity and one.since is not None]
    return MachineVerdict(
        name=previous.name,
        state="fault" if any(fault for fault, _ in findings) else "anomalous",
        severity="critical" if any(severity == "critical" for _, severity in findings) else "warning",
        reason=" ".join(sentences),
        damaged_at=tuple(one.sensor for one in damage),
        candidates=tuple(one.sensor for one in blame.candidates),
        damage=damage,
        waiting_for=tuple(sorted(waiting_for)),
        since=previous.since if previous.severity else min(onsets, default=None),
    )


def _with_condition(verdict: MachineVerdict, previous: MachineVerdict, sensors: Sequence[Summary]) -> MachineVerdict:
    """The one that was named stays while any sensor names it, so that two do not take turns."""
    named = [
        (one.verdict.condition == previous.condition, one.verdict.condition_evidence.excess_db, one.verdict.condition)
        for one in sensors
        if one.verdict.condition and one.verdict.condition_evidence
    ]
    if not named:
        return verdict
    *_, condition = max(named)
    sentence = reasons.what_else(condition, sensors)
    comes_first = verdict.state in ("healthy", "suspect", "unknown")
    reason = f"{sentence} {verdict.reason}" if comes_first else f"{verdict.reason} {sentence}"
    return replace(verdict, condition=condition, reason=reason)


def _damage(source: Source, before: Damage | None) -> Damage:
    one = source.sensor
    fault, bearing = _part_and_bearing(one, before)
    heard_at = tuple(other.sensor for other in source.heard_at)
    reason = reasons.why_blamed(source, fault, bearing)
    return Damage(one.sensor, fault, one.verdict.severity or "warning", bearing, reason, heard_at)


def _part_and_bearing(one: Summary, before: Damage | None) -> tuple[Part | None, str | None]:
    """A sensor's part may still be a neighbour's, and its latest row may be by chance. A change needs both."""
    verdict = one.verdict
    is_new = before is None or before.fault is None
    if is_named(one) and verdict.defect_lines and (is_new or one.fits == verdict.fault):
        return one.fits, verdict.defect_lines.bearing
    if before and before.bearing:
        return before.fault, before.bearing
    return verdict.fault, None

"""The plain sentences that go with a machine's verdict. They hold no figures, so they change only with the verdict."""

from collections.abc import Collection, Iterable, Sequence

from agent.core.machines.blame import Source
from agent.core.machines.comparison import came_first, has_firm_row, is_named, lead, misfits, rise_over_db
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import Leftover
from agent.diagnosis.verdict import Condition, Part, State

_MOST_NAMED = 6  # sensors in one sentence
_STATES: dict[State, str] = {
    "suspect": "There are signs of damage at {}, too weak or unclear for an alarm.",
    "silent": "Nothing usable has come from {} for much longer than is usual.",
    "sensor_fault": "The signal of {} cannot be vibration.",
    "healthy": "No damage is heard at {}.",
    "unknown": "There is not yet enough to judge by at {}.",
    "stopped": "The machine is at rest.",
}


def why_blamed(source: Source, fault: Part | None, bearing: str | None) -> str:
    one, others = source.sensor, source.heard_at
    whose = f"The {bearing} bearing" if bearing else "The bearing"
    finding = f"has a damaged {fault.replace('_', ' ')}" if fault else "shows damage"
    grounds = []
    if is_named(one):
        estimated = one.verdict.defect_lines is not None and one.verdict.defect_lines.estimated
        grounds.append(f"the impacts fit its {'estimated rates' if estimated else 'geometry'}")
    if not others:
        grounds.append("no other sensor is alarmed by it")
    if others and all(came_first(one, other) for other in others):
        grounds.append("it came there first")
    if others and all(lead(one, other).strongest > 0 for other in others):
        has_history = all(rise_over_db(one, other) is not None for other in others)
        grounds.append("it is strongest there" + (" against each sensor's own history" if has_history else ""))
    heard = f" It is also heard at {_listed(other.sensor for other in others)}." if others else ""
    because = f": {_listed(grounds)}" if grounds else ""
    return f"{whose} at {one.sensor} {finding}{because}.{heard}"


def why_unplaced(candidates: Sequence[Summary], waiting_for: Collection[str]) -> str:
    where = _listed(one.sensor for one in candidates)
    if waiting_for:
        return f"There is an alarm at {where}; the next look at {_listed(sorted(waiting_for))} will help to place it."
    if all(misfits(one) for one in candidates):
        return (
            f"The impacts at {where} fit no bearing that was given: "
            "check the bearings and the speed, and those bearings that have no sensor."
        )
    if not any(one.verdict.fault or has_firm_row(one) for one in candidates):
        return f"There is an alarm at {where}, but nothing ties it to one bearing."
    return f"Damage is heard at {where}, but nothing shows which bearing it comes from."


def what_else(condition: Condition, sensors: Sequence[Summary]) -> str:
    where = _listed(one.sensor for one in sensors if one.verdict.condition == condition)
    cause = "friction: lubrication, wear or cavitation" if condition == "friction" else condition
    return f"The vibration at {where} is high, likely from {cause}."


def why_calm(state: State, sensors: Sequence[Summary], leftovers: Sequence[Leftover]) -> str:
    sentence = _STATES[state].format(_listed(one.sensor for one in sensors if one.verdict.state == state))
    if not leftovers:
        return sentence
    where, sources = _listed(one.sensor for one in leftovers), _listed(sorted({one.source for one in leftovers}))
    return f"{sentence} The alarm at {where} came from {sources}, whose own has ended."


def _listed(words: Iterable[str]) -> str:
    *first, last = list(words)
    if len(first) >= _MOST_NAMED:
        return f"{', '.join(first[: _MOST_NAMED - 1])} and {len(first) + 2 - _MOST_NAMED} more"
    return f"{', '.join(first)} and {last}" if first else last

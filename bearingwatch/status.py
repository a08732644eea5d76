"""The plant on standard output: lines for people, or JSON for programs."""

import sys
from collections import Counter
from collections.abc import Iterator

import msgspec

from agent.config.fields import format_time
from agent.core.answers import Answer
from agent.core.machines.summary import Summary
from agent.pages import wording
from agent.pages.overview import Item, Overview
from agent.text import printable

_WIDEST_NAME = 32  # a longer one pushes its own line out, not all


def print_json(overview: Overview) -> None:
    machines = [_machine(item, overview) for item in overview.items]
    document = {"group": overview.group, "updated": _time(overview.updated), "machines": machines}
    sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")


def print_lines(overview: Overview) -> None:
    """The tally and the age come last, where a long list leaves them on the screen."""
    name_width = min(max((len(item.name) for item in overview.items), default=0), _WIDEST_NAME)
    state_width = max(map(len, map(_state, overview.items)), default=0)
    lines = []
    for item in overview.items:
        since = "" if item.since is None else f"since {wording.moment(item.since)}"
        lines.append(f"{item.name:{name_width}}  {_state(item):{state_width}}  {since}".rstrip())
        lines += [f"    {title + ':':9}{text}" for title, text in _details(item)]
    if tally := Counter(item.row.standing for item in overview.items):
        counts = (f"{name}: {tally[state]:,}" for state, name in wording.STATES.items() if tally[state])
        lines += ["", ", ".join(counts) + "."]
    print("\n".join(map(printable, [*lines, overview.age])))


def _state(item: Item) -> str:
    return wording.graded(item.row.headline, item.row.severity)


def _details(item: Item) -> Iterator[tuple[str, str]]:
    if item.row.standing not in ("healthy", "stopped"):
        yield "Cause", item.row.reason
    if item.outlook:
        yield "Outlook", f"{wording.outlook(item.outlook)}."
    for sensor, state in item.others():
        yield "Also", f"{sensor}: {state}."
    if answer := item.answer:
        yield "Note", wording.answer(answer) + (f": {answer.note}" if answer.note else ".")


def _machine(item: Item, overview: Overview) -> dict[str, object]:
    row = item.row
    judged = row.verdict
    return {
        "name": item.name,
        "kind": row.key.kind,
        "state": judged.state if judged else item.worst.verdict.state,
        "severity": row.severity,
        "reason": row.reason,
        "damaged_at": judged.damaged_at if judged else [],
        "candidates": judged.candidates if judged else [],
        "outlook": item.outlook,
        "since": _time(item.since),
        "answer": _answer(item.answer),
        "updated": _time(item.updated),
        "sensors": [_sensor(one, overview.written_at.get(one.sensor)) for one in row.sensors],
    }


def _sensor(summary: Summary, updated: float | None) -> dict[str, object]:
    times = {"since": _time(summary.since), "time": _time(summary.time), "updated": _time(updated)}
    return {"sensor": summary.sensor, **vars(summary.verdict), "answer": _answer(summary.answer), **times}


def _answer(answer: Answer | None) -> dict[str, object] | None:
    return vars(answer) | {"time": _time(answer.time)} if answer else None


def _time(seconds: float | None) -> str | None:
    return None if seconds is None else format_time(seconds)

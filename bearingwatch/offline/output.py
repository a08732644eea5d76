"""The results of `diagnose` on standard output: a table for people, or JSON lines for programs."""

import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from agent.config.fields import format_time
from agent.core.machines.plant import Concern, machine_concern
from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis.verdict import Verdict
from agent.pages import wording
from agent.recordings.entry import Entry
from agent.text import printable
from bearingwatch.offline.diagnoser import Result, sensor_name
from bearingwatch.offline.titles import sensor_and_channel
from models.errors import UserError

Results = Iterable[tuple[Entry, Result | UserError]]
Refusals = list[tuple[str, str]]

_COLOURS = {
    "healthy": "green",
    "suspect": "cyan",
    "condition": "yellow",
    "anomalous": "yellow",
    "fault": "bold red",
    "sensor_fault": "magenta",
}
_MACHINE_FIELDS = ("name", "state", "severity", "damaged_at", "candidates", "reason")
_UNWRAPPED = 10_000  # columns, for a pipe


class _Cell(NamedTuple):
    text: str
    style: str = ""


def print_json(results: Results) -> Refusals:
    refused: Refusals = []
    for entry, result in _noting_refusals(results, refused):
        line: dict[str, object] = {"source": entry.name.encode(errors="replace").decode()}
        if isinstance(result, UserError):
            line["error"] = printable(str(result))
        else:
            stated = {"sensor": entry.sensor, "time": entry.time and format_time(entry.time)}
            line |= {name: value for name, value in stated.items() if value} | vars(result.verdict)
            line["machine"] = result.machine and {name: getattr(result.machine, name) for name in _MACHINE_FIELDS}
        sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
        sys.stdout.buffer.flush()
    return refused


def print_table(results: Results, *, total: int, history: bool) -> Refusals:
    """Of a history, only the rows at which a sensor's state changed, and its last. Then each machine's last verdict."""
    from rich.console import Console
    from rich.progress import track

    refused: Refusals = []
    console = Console(stderr=True)
    shown = track(results, "Diagnosing", total, console=console, transient=True, disable=not console.is_terminal)
    rows = [(entry, result) for entry, result in _noting_refusals(shown, refused) if isinstance(result, Result)]
    if not rows:
        return refused
    _print([_cells(entry, result.verdict, history=history) for entry, result in (_changes(rows) if history else rows)])
    taken_in = sorted(rows, key=lambda row: row[0].time or 0.0) if history else rows
    if machines := {result.machine.name: result.machine for _, result in taken_in if result.machine}:
        print()
        _print([_machine_cells(machine) for machine in sorted(machines.values(), key=_concern, reverse=True)])
    if refused:
        print(f"\n{len(refused):,} of {total:,} could not be assessed.")
    return refused


def _print(rows: list[dict[str, _Cell]]) -> None:
    """A column that is empty throughout is left out."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    names = [name for name in rows[0] if any(row[name].text for row in rows)]
    table = Table(*(Column(name, overflow="fold") for name in names), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(row[name].text), row[name].style) for name in names))
    console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED)
    with console.capture() as drawn:
        console.print(table)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def _cells(entry: Entry, verdict: Verdict, *, history: bool) -> dict[str, _Cell]:
    if history:
        where = {"Sensor": _Cell(sensor_name(entry)), "Time": _Cell(format_time(entry.time or 0)[:19] + "Z")}
    else:
        where = {"Recording": _Cell(entry.name), "Sensor": _Cell(sensor_and_channel(entry))}
    state = _Cell(_standing(verdict), _colour(wording.standing(verdict)))
    return where | {"State": state, "RMS": _Cell(_level(verdict)), "Why": _Cell(verdict.reason)}


def _concern(machine: MachineVerdict) -> Concern:
    return machine_concern(machine, [])


def _machine_cells(machine: MachineVerdict) -> dict[str, _Cell]:
    return {
        "Machine": _Cell(machine.name),
        "State": _Cell(
            wording.graded(wording.machine_headline(machine), machine.severity),
            _colour(wording.machine_standing(machine)),
        ),
        "Damaged at": _Cell(", ".join(machine.damaged_at)),
        "Why": _Cell(machine.reason),
    }


def _noting_refusals(results: Results, refused: Refusals) -> Iterator[tuple[Entry, Result | UserError]]:
    for entry, result in results:
        if isinstance(result, UserError):
            print(f"bearingwatch: {printable(str(result))}", file=sys.stderr)
            refused.append((printable(entry.name), printable(str(result)).removeprefix(f"{entry.name}: ")))
        yield entry, result


def _changes(rows: list[tuple[Entry, Result]]) -> list[tuple[Entry, Result]]:
    rows = sorted(rows, key=lambda row: (sensor_name(row[0]), row[0].time))
    last = {sensor_name(entry): result for entry, result in rows}
    return [(entry, result) for entry, result in rows if result.events or result is last[sensor_name(entry)]]


def _colour(listed: wording.Standing) -> str:
    return _COLOURS.get(listed, "dim")


def _standing(verdict: Verdict) -> str:
    state = wording.graded(wording.headline(verdict), verdict.severity)
    return f"{state} (axis {verdict.axis})" if verdict.axis else state


def _level(verdict: Verdict) -> str:
    levels = verdict.levels
    if levels is None:
        return ""
    velocity = f", {levels.velocity_mm_s:.3g} mm/s" if levels.velocity_mm_s is not None else ""
    return f"{levels.rms:.3g} {levels.unit}{velocity}" + (f", zone {levels.iso_zone}" if levels.iso_zone else "")

"""The results of `diagnose` on standard output: a table for people, or JSON lines for programs."""

import sys
from collections.abc import Iterable, Iterator

import msgspec

from agent.config.fields import format_time
from agent.diagnosis.verdict import Verdict
from agent.recordings.entry import Entry
from agent.text import printable
from bearingwatch.offline.diagnoser import Result, sensor_name
from models.errors import UserError

Results = Iterable[tuple[Entry, Result | UserError]]
Refusals = list[tuple[str, str]]

_COLOURS = {
    "healthy": "green",
    "suspect": "cyan",
    "anomalous": "yellow",
    "fault": "bold red",
    "sensor_fault": "magenta",
}
_UNWRAPPED = 10_000  # columns, for a pipe


def print_json(results: Results) -> Refusals:
    refused: Refusals = []
    for entry, result in _noting_refusals(results, refused):
        line: dict[str, object] = {"source": entry.name.encode(errors="replace").decode()}
        if isinstance(result, UserError):
            line["error"] = printable(str(result))
        else:
            stated = {"sensor": entry.sensor, "time": entry.time and format_time(entry.time)}
            line |= {name: value for name, value in stated.items() if value} | vars(result.verdict)
        sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
        sys.stdout.buffer.flush()
    return refused


def print_table(results: Results, *, total: int, history: bool) -> Refusals:
    """Of a history, only the rows at which a sensor's state changed, and its last."""
    from rich.console import Console
    from rich.progress import track
    from rich.table import Column, Table
    from rich.text import Text

    refused: Refusals = []
    console = Console(stderr=True)
    shown = track(results, "Diagnosing", total, console=console, transient=True, disable=not console.is_terminal)
    rows = [(entry, result) for entry, result in _noting_refusals(shown, refused) if isinstance(result, Result)]
    names = ["Sensor", "Time"] if history else ["Recording"]
    table = Table(
        *(Column(name, overflow="fold") for name in [*names, "State", "RMS", "Why"]), box=None, pad_edge=False
    )
    for entry, result in _changes(rows) if history else rows:
        verdict = result.verdict
        where = [sensor_name(entry), format_time(entry.time or 0)[:19] + "Z"] if history else [entry.name]
        state = Text(_standing(verdict), _COLOURS.get(verdict.state, "dim"))
        table.add_row(
            *(Text(printable(text)) for text in where), state, _level(verdict), Text(printable(verdict.reason))
        )
    if rows:
        console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED)
        with console.capture() as drawn:
            console.print(table)
        print("\n".join(line.rstrip() for line in drawn.get().splitlines()))
    return refused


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


def _standing(verdict: Verdict) -> str:
    details = [verdict.fault, verdict.severity, verdict.axis and f"axis {printable(verdict.axis)}"]
    return verdict.state + (f" ({', '.join(filter(None, details))})" if any(details) else "")


def _level(verdict: Verdict) -> str:
    levels = verdict.levels
    if levels is None:
        return ""
    velocity = f", {levels.velocity_mm_s:.3g} mm/s" if levels.velocity_mm_s is not None else ""
    return f"{levels.rms:.3g} {levels.unit}{velocity}" + (f", zone {levels.iso_zone}" if levels.iso_zone else "")

"""The demo in a terminal: a live table, or a plain line for each change when the output is piped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from agent.diagnosis.verdict import Verdict
from agent.pages.wording import PARTS, headline, standing
from simulator.demo.scenario import DemoMachine

Show = Callable[[float, dict[str, Verdict]], None]  # seconds since the plant started, and the verdicts

_COLOURS = {"healthy": "green", "suspect": "cyan", "anomalous": "yellow", "fault": "bold red"}
_CHANGES_SHOWN = 3


@contextmanager
def display(machines: list[DemoMachine], console: Console) -> Iterator[Show]:
    standings: dict[str, str] = {}
    changes: list[tuple[str, Text]] = []

    def show(seconds: float, verdicts: dict[str, Verdict]) -> None:
        for sensor, verdict in verdicts.items():
            if standings.get(sensor, "Unknown") != _title(verdict):
                standings[sensor] = _title(verdict)
                change = f"{seconds:5.1f} s  {sensor:8} ", Text.assemble(_state(verdict), f": {verdict.reason}")
                changes.append(change)
                if not console.is_interactive:
                    console.print(Text.assemble(*change), soft_wrap=True)
        if console.is_interactive:
            latest = Table.grid(Column(no_wrap=True), Column())
            for change in changes[-_CHANGES_SHOWN:]:
                latest.add_row(*change)
            live.update(Group(_table(machines, verdicts, seconds), latest), refresh=True)

    with Live(console=console, auto_refresh=False, transient=not console.is_interactive) as live:
        yield show


def _table(machines: list[DemoMachine], verdicts: dict[str, Verdict], seconds: float) -> Table:
    headings = ("Machine", "Planted", "Verdict", "Network", "Its opinion")
    table = Table(
        *headings, Column("RMS g", justify="right"), box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False
    )
    for machine in machines:
        verdict = verdicts.get(machine.config.match)
        opinion, levels = (verdict.classifier, verdict.levels) if verdict else (None, None)
        table.add_row(
            machine.config.match,
            _damage(machine, seconds),
            _state(verdict, severity=False) if verdict else Text("starting", "dim"),
            machine.config.model,
            "" if not opinion else f"{opinion.label} {opinion.confidence:.0%}" if opinion.familiar else "unfamiliar",
            f"{levels.rms:.3f}" if levels else "",
        )
    return table


def _damage(machine: DemoMachine, seconds: float) -> Text:
    if not (fault := machine.fault):
        return Text("none", "dim")
    return (
        Text(PARTS[fault.part].lower()) if seconds >= fault.onset else Text(f"in {fault.onset - seconds:.0f} s", "dim")
    )


def _title(verdict: Verdict) -> str:
    return headline(verdict) + (f" ({verdict.severity})" if verdict.severity else "")


def _state(verdict: Verdict, *, severity: bool = True) -> Text:
    return Text(_title(verdict) if severity else headline(verdict), _COLOURS.get(standing(verdict), "dim"))

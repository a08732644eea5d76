"""The demo in a terminal: a live table, or a plain line for each change when the output is piped."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis.verdict import Verdict
from agent.pages.wording import PARTS, headline, machine_headline, role, standing
from simulator.demo.scenario import DemoSensor
from simulator.synthetic import Fault

Verdicts = Mapping[str, Verdict]
Machines = Mapping[str, MachineVerdict]
Show = Callable[[float, Verdicts, Machines], None]  # first, the seconds since the plant started

_COLOURS = {"healthy": "green", "suspect": "cyan", "condition": "yellow", "anomalous": "yellow", "fault": "bold red"}
_CHANGES_SHOWN = 2


@contextmanager
def display(sensors: list[DemoSensor], console: Console) -> Iterator[Show]:
    titles: dict[str, str] = {}
    latest: list[tuple[str, Text]] = []

    def show(seconds: float, verdicts: Verdicts, machines: Machines) -> None:
        for name, title, reason in _findings(verdicts, machines):
            if titles.get(name, "Unknown") != title.plain:
                titles[name] = title.plain
                change = f"{seconds:5.1f} s  {name:13} ", Text.assemble(title, f": {reason}")
                latest[:] = [*latest, change][-_CHANGES_SHOWN:]
                if not console.is_interactive:
                    console.print(Text.assemble(*change), soft_wrap=True)
        if console.is_interactive:
            changes = Table.grid(Column(no_wrap=True), Column())
            for change in latest:
                changes.add_row(*change)
            live.update(Group(_table(sensors, verdicts, machines, seconds), changes), refresh=True)

    with Live(console=console, auto_refresh=False, transient=not console.is_interactive) as live:
        yield show


def _findings(verdicts: Verdicts, machines: Machines) -> Iterator[tuple[str, Text, str]]:
    """Each sensor's, and those of the machines that have had to choose a bearing."""
    for sensor, verdict in verdicts.items():
        yield sensor, _state(verdict, severity=True), verdict.reason
    for name, machine in machines.items():
        if machine.damaged_at and name not in verdicts:
            title = f"{machine_headline(machine)} at {', '.join(machine.damaged_at)}"
            yield f"machine {name}", Text(title, _COLOURS[machine.state]), machine.reason


def _table(sensors: list[DemoSensor], verdicts: Verdicts, machines: Machines, seconds: float) -> Table:
    headings = ("Sensor", "Planted", "Its verdict", "The machine's", "Network")
    table = Table(*headings, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for sensor in sensors:
        name = sensor.config.match
        verdict, machine = verdicts.get(name), machines.get(sensor.config.machine or "")
        blamed = machine is not None and name in machine.damaged_at
        table.add_row(
            name,
            _planted(sensor, seconds),
            _state(verdict, severity=False) if verdict else Text("starting", "dim"),
            Text((machine and role(name, machine)) or "", _COLOURS["fault"] if blamed else "dim"),
            _opinion(verdict),
        )
    return table


def _planted(sensor: DemoSensor, seconds: float) -> Text:
    if not (planted := sensor.planted):
        return Text("none", "dim")
    if seconds < planted.onset:
        return Text(f"in {planted.onset - seconds:.0f} s", "dim")
    return Text(PARTS[planted.part].lower() if isinstance(planted, Fault) else planted.condition)


def _opinion(verdict: Verdict | None) -> Text:
    if not (verdict and (opinion := verdict.classifier)):
        return Text()
    if not opinion.familiar:
        return Text("unfamiliar", "dim")
    return Text(f"{opinion.label.replace('_', ' ')} {opinion.confidence:.0%}")


def _state(verdict: Verdict, *, severity: bool) -> Text:
    title = headline(verdict) + (f" ({verdict.severity})" if severity and verdict.severity else "")
    return Text(title, _COLOURS.get(standing(verdict), "dim"))

"""The scorecard as tables in a terminal. Names come from the user's manifests, so no cell is read as markup."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from agent.diagnosis.verdict import Status
from agent.text import printable
from bearingwatch.evaluation.rigs.figures import Counts, Figures, LifeFigures, RecordCounts, RecordFigures
from bearingwatch.evaluation.rigs.scorecard import Scorecard
from bearingwatch.evaluation.rigs.synthetic import SyntheticFigures

Row = Sequence[object]

_DAMAGED = ("Damaged", "alarm", "right part", "wrong part", "suspect", "healthy")
_TALLY = (*_DAMAGED, "Sound", "alarm", "suspect", "healthy")
_LIFE = ("Last burst", "First alarm", "First named", "First critical", "Withdrawn", "In first third")


def print_scorecard(scorecard: Scorecard, console: Console) -> None:
    for table in _tables(scorecard):
        if table.row_count:
            console.print(table)


def _tables(scorecard: Scorecard) -> Iterator[Table]:
    ours = {"development": scorecard.development}
    if scorecard.left_out:
        ours["rig left out"] = scorecard.left_out
    judges = ours | {"plain rule": scorecard.plain_rule, "network alone": scorecard.network}

    for given in scorecard.development.records:
        records = {name: figures.records[given] for name, figures in judges.items() if given in figures.records}
        totals = ([name, *_cells(figures.total)] for name, figures in records.items())
        yield text_table(f"Records, given {given}", ("", *_TALLY), totals)
        yield _by_rig(f"By rig, given {given}", {name: records[name] for name in ours})
    yield text_table(
        "Unlabelled records", ("Rig", "Given", "", "Records", "alarm", "suspect", "healthy"), _unlabelled(ours)
    )
    yield text_table("Records with other labels", ("Record", "Given", *ours), _others(ours))
    for given, lives in scorecard.development.lives.items():
        rows = (
            [sensor, name, *_life_cells(figures.lives[given][sensor])]
            for sensor in lives
            for name, figures in judges.items()
            if sensor in figures.lives.get(given, ())
        )
        yield text_table(f"Lives, given {given}", ("Sensor", "", *_LIFE), rows)
    disturbed = ([how, *_cells(tally)] for how, tally in scorecard.disturbed.items())
    yield text_table("Records with a wrong or changing speed", ("Speed", *_TALLY), disturbed)
    if scorecard.synthetic:
        yield from _synthetic_tables(scorecard.synthetic)
    fields = next(iter(scorecard.chosen.values()), {})
    chosen = ([rig, *values.values()] for rig, values in scorecard.chosen.items())
    yield text_table("Parameters chosen", ("Rig left out", *fields), chosen)


def _by_rig(title: str, judges: dict[str, RecordFigures]) -> Table:
    rigs = judges["development"].by_rig
    rows = ([rig, name, *_cells(figures.by_rig[rig])] for rig in rigs for name, figures in judges.items())
    return text_table(title, ("Rig", "", *_TALLY), rows)


def _unlabelled(judges: dict[str, Figures]) -> Iterator[Row]:
    for given, records in judges["development"].records.items():
        for rig in records.unlabelled:
            for name, figures in judges.items():
                yield [rig, given, name, *_sound_cells(figures.records[given].unlabelled[rig])]


def _others(judges: dict[str, Figures]) -> Iterator[Row]:
    for given, records in judges["development"].records.items():
        for name in records.others:
            yield [name, given, *(_said(figures.records[given].others[name]) for figures in judges.values())]


def _synthetic_tables(synthetic: SyntheticFigures) -> Iterator[Table]:
    by_case = synthetic.alarms.values()
    alarms = ([kind, *(counts[kind] for counts in by_case)] for kind in next(iter(by_case)))
    title = f"Alarms in {synthetic.hours:g} hours of sound synthetic machines"
    yield text_table(title, ("Kind", *(f"given {given}" for given in synthetic.alarms)), alarms)
    for given, records in synthetic.records.items():
        rows = ([kind, *_cells(tally)] for kind, tally in (records.by_rig | {"all": records.total}).items())
        yield text_table(f"Synthetic records, given {given}", ("Kind", *_TALLY), rows)


def _cells(tally: RecordCounts) -> Row:
    damaged = astuple(tally.damaged) if tally.damaged.records else [None] * len(_DAMAGED)
    return [*damaged, *_sound_cells(tally.sound)]


def _sound_cells(counts: Counts) -> Row:
    return [
        count if counts.records else None for count in (counts.records, counts.alarm, counts.suspect, counts.healthy)
    ]


def _life_cells(life: LifeFigures) -> Row:
    named = f"{life.first_named} {life.part}" if life.part else None
    return [life.last, life.first_alarm, named, life.first_critical, life.withdrawals, "yes" if life.early else "no"]


def _said(status: Status) -> str:
    return " ".join(filter(None, status))


def text_table(title: str, headers: Sequence[str], rows: Iterable[Row]) -> Table:
    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, padding=0, expand=False)
    for row in rows:
        table.add_row(*(Text("-" if cell is None else printable(str(cell))) for cell in row))
    return table

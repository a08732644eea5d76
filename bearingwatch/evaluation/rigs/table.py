"""The scorecard as tables in a terminal."""

from rich.console import Console
from rich.table import Column, Table

from bearingwatch.evaluation.rigs.figures import LIVES, Life, LifeFigures
from bearingwatch.evaluation.rigs.scorecard import Scorecard

_RECORD_ROWS = (
    ("cwru", "Right part, diagnosable CWRU", "43 or more"),
    ("hard", "Right part, hard CWRU", ""),
    ("others", "Right part, other rigs", "30 or more"),
    ("wrong", "Wrong part named", "1 at most"),
    ("false_alarms", "Alarm on a healthy record", "none"),
    ("healthy", "Healthy record called healthy", "10 or more"),
)


def print_scorecard(scorecard: Scorecard, console: Console) -> None:
    columns = {"Development": scorecard.development, "Rig left out": scorecard.held_out}
    columns |= {"Plain rule": scorecard.plain_rule} | (
        {"Network alone": scorecard.network} if scorecard.network else {}
    )
    table = Table(*(Column(name, overflow="fold") for name in ("", "Target", *columns)), show_lines=True)
    for name, title, target in _RECORD_ROWS:
        counts = [getattr(column.records, name) for column in columns.values()]
        table.add_row(title, target, *(str(count) if count.of else "-" for count in counts))
    for sensor in scorecard.development.lives:
        cells = (_story(column.lives[sensor]) if sensor in column.lives else "-" for column in columns.values())
        table.add_row(sensor, _target(LIVES[sensor]), *cells)
    for how, count in scorecard.still_named.items():
        table.add_row(f"Still named, speed {how}", "nine in ten", str(count))
    if scorecard.synthetic_hours:
        title = f"Alarms in {scorecard.synthetic_hours:g} healthy synthetic hours"
        table.add_row(title, "none", str(scorecard.synthetic_alarms))
    console.print(table)

    chosen = Table("Rig left out", "Line, dB", "Band's rise, dB", "Line's rise, dB", "Spreads")
    for rig, thresholds in scorecard.held_out_thresholds.items():
        baseline = thresholds.rise_db, thresholds.line_rise_db, thresholds.spreads
        has_life = any(life.rig == rig for life in LIVES.values())
        chosen.add_row(rig, f"{thresholds.line_db:g}", *(f"{value:g}" if has_life else "-" for value in baseline))
    console.print(chosen)
    console.print("Not named: " + (", ".join(scorecard.development.records.missed) or "none"), markup=False)


def _target(life: Life) -> str:
    target = f"quiet until {life.noun} {life.quiet_until}"
    target += f", alarm by {life.alarm_by}" if life.alarm_by else ""
    return target + (f", named by {life.named_by}" if life.named_by else "")


def _story(figures: LifeFigures) -> str:
    said = ["no alarm" if figures.first_alarm is None else f"alarm {figures.first_alarm}"]
    said += [f"{figures.part} {figures.first_named}"] if figures.part else []
    said += [f"withdrawn {figures.flaps}x"] if figures.flaps else []
    return ", ".join(said) + ("" if figures.met else " (missed)")

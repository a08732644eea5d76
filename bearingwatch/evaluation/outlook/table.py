"""The outlook's scorecard as tables in a terminal."""

from collections.abc import Mapping

from rich.console import Console

from bearingwatch.evaluation.outlook.scorecard import LifeOutlook, OutlookFigures
from bearingwatch.evaluation.outlook.scores import Score
from bearingwatch.evaluation.rigs.data import Given
from bearingwatch.evaluation.rigs.table import Row, text_table

_SCORE = ("Forecasts", "Earliest in time", "Truth inside", "Latest over earliest", "Loss")
_LIFE = ("Alarm, h before", "Critical, h before", "Time with forecast", "In time", "Inside", "Loss", "Loss by age")


def print_outlook(figures: Mapping[Given, OutlookFigures], console: Console) -> None:
    for given, its in figures.items():
        totals = ([name, *_score_cells(score)] for name, score in its.totals.items())
        console.print(text_table(f"Hours left, given {given}", ("", *_SCORE), totals))
        lives = (_life_row(sensor, life) for sensor, life in its.lives.items())
        console.print(text_table(f"Each life left out, given {given}", ("Sensor", *_LIFE), lives))


def _score_cells(score: Score | None) -> Row:
    if score is None:
        return [0, None, None, None, None]
    return [score.forecasts, f"{score.in_time:.0%}", f"{score.inside:.0%}", f"{score.spread:.0f}", f"{score.loss:.1f}"]


def _life_row(sensor: str, life: LifeOutlook) -> Row:
    _, in_time, inside, _, loss = _score_cells(life.left_out)
    return [
        f"{sensor} (neighbour)" if life.neighbour else sensor,
        *(None if hours is None else f"{hours:.2f}" for hours in (life.alarm_hours, life.critical_hours)),
        None if life.forecast_share is None else f"{life.forecast_share:.0%}",
        in_time,
        inside,
        loss,
        _score_cells(life.rule)[-1],
    ]

"""How good ranges of hours are. A forecast weighs as long as it stood, and every life weighs the same."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bearingwatch.evaluation.outlook.stories import Moment

_AGE_FACTOR = 9.0  # if an alarm is seen at a random moment of its life, this holds four times in five
_SOONER, _LATER = 0.1, 0.2  # the shares of ends that may come before a range, and after it


class Range(NamedTuple):
    earliest: float
    latest: float
    truth: float
    weight: float


@dataclass(frozen=True)
class Score:
    """`loss` is the interval score of the hours' logarithms, which is better if lower."""

    forecasts: int
    in_time: float  # the share whose earliest end is not after the true one
    inside: float
    spread: float  # the median of the latest over the earliest
    loss: float


def outlook_ranges(moments: Iterable[Moment], factor: float = 1.0) -> list[Range]:
    return [Range(factor * one.hours[0], factor * one.hours[1], one.left, one.lasts) for one in moments if one.hours]


def age_ranges(moments: Iterable[Moment]) -> list[Range]:
    """By the rule that knows only the alarm's age, at the moments at which there is a forecast to compare with."""
    ages = ((max(one.age, one.lasts), one) for one in moments if one.hours)
    return [Range(age / _AGE_FACTOR, age * _AGE_FACTOR, one.left, one.lasts) for age, one in ages]


def score_lives(lives: Iterable[Sequence[Range]]) -> Score | None:
    """Null if no life has a forecast."""
    tables = [np.array(ranges) for ranges in lives if ranges]
    if not tables:
        return None
    earliest, latest, truth, _ = np.concatenate(tables).T
    weights = np.concatenate([table[:, -1] / table[:, -1].sum() for table in tables])
    sooner, later = np.maximum(np.log(earliest / truth), 0), np.maximum(np.log(truth / latest), 0)
    losses = np.log(latest / earliest) + sooner / _SOONER + later / _LATER
    return Score(
        forecasts=len(truth),
        in_time=float(np.average(sooner == 0, weights=weights)),
        inside=float(np.average((sooner == 0) & (later == 0), weights=weights)),
        spread=float(np.quantile(latest / earliest, 0.5, weights=weights, method="inverted_cdf")),
        loss=float(np.average(losses, weights=weights)),
    )


def score_pooled(lives: Iterable[Sequence[Range]]) -> Score | None:
    """With every forecast weighing the same instead, so that a life with many bursts weighs most."""
    return score_lives([[one._replace(weight=1.0) for ranges in lives for one in ranges]])

"""Every life's forecasts, with the figures that turn growth into hours chosen on the other lives."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.diagnosis.parameters import DEFAULTS
from bearingwatch.evaluation.outlook.scores import Range, Score, age_ranges, outlook_ranges, score_lives, score_pooled
from bearingwatch.evaluation.outlook.stories import Moment, tell_life
from bearingwatch.evaluation.rigs.data import LIFE_CASES, Given, Life, read_lives
from bearingwatch.evaluation.rigs.judges import remembering_measure

ENDS_DB = sorted({14.0, 20.0, 26.0, DEFAULTS.end_db})
EARLIEST_SHARES = np.geomspace(0.02, 1, 42).round(3).tolist()

Stories = Mapping[float, Mapping[str, Sequence[Moment]]]  # by `end_db`, then by sensor


class Choice(NamedTuple):
    end_db: float
    earliest_share: float


@dataclass(frozen=True)
class LifeOutlook:
    """Times are running hours. `alarm_hours` and `critical_hours` are from the first of each to the end."""

    neighbour: bool  # of a bearing that alarmed sooner: it need not have failed, so it is in no total
    alarm_hours: float | None
    critical_hours: float | None
    forecast_share: float | None  # of the time with an alarm
    chosen: Choice | None
    left_out: Score | None
    rule: Score | None


@dataclass(frozen=True)
class OutlookFigures:
    totals: dict[str, Score | None]
    lives: dict[str, LifeOutlook]


def score_outlook(data: Path, progress: Callable[[str], None] = lambda _: None) -> dict[Given, OutlookFigures]:
    progress("reading the lives")
    lives, measure, figures = read_lives(data), remembering_measure(), {}
    for given in LIFE_CASES:
        stories: dict[float, dict[str, list[Moment]]] = {end_db: {} for end_db in ENDS_DB}
        for (sensor, life), end_db in product(lives.items(), ENDS_DB):
            progress(f"{sensor}, given {given}")
            stories[end_db][sensor] = tell_life(life.told(given), replace(DEFAULTS, end_db=end_db), measure)
        figures[given] = score_stories(stories, failed=_failed(lives, stories[DEFAULTS.end_db]))
    return figures


def score_stories(stories: Stories, *, failed: Mapping[str, str]) -> OutlookFigures:
    """`failed` gives, for each sensor, that of its machine whose bearing failed."""
    shipped = stories[DEFAULTS.end_db]
    scored = [sensor for sensor in shipped if failed[sensor] == sensor]
    lives, left_out = {}, {}
    for sensor, moments in shipped.items():
        chosen = choose(stories, [other for other in scored if other != failed[sensor]])
        left_out[sensor] = _ranges(stories, sensor, chosen) if chosen else []
        alarmed = sum(one.lasts for one in moments)
        lives[sensor] = LifeOutlook(
            neighbour=sensor not in scored,
            alarm_hours=moments[0].left if moments else None,
            critical_hours=next((one.left for one in moments if one.severity == "critical"), None),
            forecast_share=sum(one.lasts for one in moments if one.hours) / alarmed if moments else None,
            chosen=chosen,
            left_out=score_lives([left_out[sensor]]),
            rule=score_lives([age_ranges(moments)]),
        )
    methods = {
        "development": [outlook_ranges(shipped[sensor]) for sensor in scored],
        "life left out": [left_out[sensor] for sensor in scored],
        "the alarm's age": [age_ranges(shipped[sensor]) for sensor in scored],
    }
    totals = {name: score_lives(ranges) for name, ranges in methods.items()}
    totals |= {f"{name}, bursts pooled": score_pooled(ranges) for name, ranges in methods.items()}
    return OutlookFigures(totals, lives)


def choose(stories: Stories, sensors: Sequence[str]) -> Choice | None:
    """What has the least loss on those lives. Null if they have no forecast."""
    losses = {}
    for choice in (Choice(*pair) for pair in product(stories, EARLIEST_SHARES)):
        if score := score_lives(_ranges(stories, sensor, choice) for sensor in sensors):
            losses[choice] = score.loss
    return min(losses, key=losses.__getitem__, default=None)


def _ranges(stories: Stories, sensor: str, choice: Choice) -> list[Range]:
    """Both ends of a range are in proportion to `earliest_share`, so trying another needs no judging."""
    return outlook_ranges(stories[choice.end_db][sensor], choice.earliest_share / DEFAULTS.earliest_share)


def _failed(lives: Mapping[str, Life], stories: Mapping[str, Sequence[Moment]]) -> dict[str, str]:
    """Channels of one file are sensors of one machine, and the bearing that failed is taken to alarm first."""

    def warning(sensor: str) -> float:
        return stories[sensor][0].left if stories[sensor] else -math.inf

    files = {sensor: life.bursts[0].entry.path for sensor, life in lives.items()}
    return {sensor: max((one for one in files if files[one] == file), key=warning) for sensor, file in files.items()}

"""Every life's forecasts, with the figure that turns growth into hours chosen on the other lives."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agent.diagnosis.parameters import DEFAULTS
from bearingwatch.evaluation.outlook.scores import Range, Score, age_ranges, outlook_ranges, score_lives, score_pooled
from bearingwatch.evaluation.outlook.stories import Moment, tell_life
from bearingwatch.evaluation.rigs.data import LIFE_CASES, Given, Life, read_lives

EARLIEST_SHARES = np.geomspace(0.02, 1, 42).round(3).tolist()

Stories = Mapping[str, Sequence[Moment]]  # by sensor


@dataclass(frozen=True)
class LifeOutlook:
    """Times are running hours. `alarm_hours` and `critical_hours` are from the first of each to the end."""

    neighbour: bool  # of a bearing that alarmed sooner: it need not have failed, so it is in no total
    alarm_hours: float | None
    critical_hours: float | None
    forecast_share: float | None  # of the time with an alarm
    earliest_share: float | None  # as chosen on the other lives
    left_out: Score | None
    rule: Score | None


@dataclass(frozen=True)
class OutlookFigures:
    totals: dict[str, Score | None]
    lives: dict[str, LifeOutlook]


def score_outlook(data: Path, progress: Callable[[str], None] = lambda _: None) -> dict[Given, OutlookFigures]:
    progress("reading the lives")
    lives, figures = read_lives(data), {}
    for given in LIFE_CASES:
        stories = {}
        for sensor, life in lives.items():
            progress(f"{sensor}, given {given}")
            stories[sensor] = tell_life(life.told(given))
        figures[given] = score_stories(stories, failed=_failed(lives, stories))
    return figures


def score_stories(stories: Stories, *, failed: Mapping[str, str]) -> OutlookFigures:
    """`failed` gives, for each sensor, that of its machine whose bearing failed."""
    scored = [sensor for sensor in stories if failed[sensor] == sensor]
    lives, left_out = {}, {}
    for sensor, moments in stories.items():
        share = choose_share([stories[other] for other in scored if other != failed[sensor]])
        left_out[sensor] = _ranges(moments, share) if share else []
        alarmed = sum(one.lasts for one in moments)
        lives[sensor] = LifeOutlook(
            neighbour=sensor not in scored,
            alarm_hours=moments[0].left if moments else None,
            critical_hours=next((one.left for one in moments if one.severity == "critical"), None),
            forecast_share=sum(one.lasts for one in moments if one.hours) / alarmed if moments else None,
            earliest_share=share,
            left_out=score_lives([left_out[sensor]]),
            rule=score_lives([age_ranges(moments)]),
        )
    methods = {
        "development": [outlook_ranges(stories[sensor]) for sensor in scored],
        "life left out": [left_out[sensor] for sensor in scored],
        "the alarm's age": [age_ranges(stories[sensor]) for sensor in scored],
    }
    totals = {name: score_lives(ranges) for name, ranges in methods.items()}
    totals |= {f"{name}, bursts pooled": score_pooled(ranges) for name, ranges in methods.items()}
    return OutlookFigures(totals, lives)


def choose_share(lives: Sequence[Sequence[Moment]]) -> float | None:
    """The `earliest_share` with the least loss on those lives. Null if they have no forecast."""
    scores = {share: score_lives(_ranges(moments, share) for moments in lives) for share in EARLIEST_SHARES}
    losses = {share: score.loss for share, score in scores.items() if score}
    return min(losses, key=losses.__getitem__, default=None)


def _ranges(moments: Sequence[Moment], earliest_share: float) -> list[Range]:
    """Both ends of a range are in proportion to it, so trying another needs no judging."""
    return outlook_ranges(moments, earliest_share / DEFAULTS.earliest_share)


def _failed(lives: Mapping[str, Life], stories: Stories) -> dict[str, str]:
    """Channels of one file are sensors of one machine, and the bearing that failed is taken to alarm first."""

    def warning(sensor: str) -> float:
        return stories[sensor][0].left if stories[sensor] else -math.inf

    files = {sensor: life.bursts[0].entry.path for sensor, life in lives.items()}
    return {sensor: max((one for one in files if files[one] == file), key=warning) for sensor, file in files.items()}

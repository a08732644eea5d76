"""A planner's page: the work that is new this week, what is still open, and what was repaired."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from agent.config.settings import Settings
from agent.core.answers import Answer
from agent.pages.advice import advice
from agent.pages.overview import Item, Overview
from agent.pages.render import render
from models.writing import replacing

_WEEK = 7 * 86400.0
_UNWATCHED = {"sensor_fault", "refused", "silent", "unheard"}


class _Job(NamedTuple):
    item: Item
    steps: list[str]


class _Answered(NamedTuple):
    item: Item
    answer: Answer
    sensors: list[str]


def write_weekly(path: Path, overview: Overview, settings: Settings) -> None:
    start = overview.now - _WEEK
    jobs = [_job(item, settings) for item in overview.items if _needs_work(item)]
    rest = [item for item in overview.items if not _needs_work(item)]
    answered = sorted(
        (one for item in overview.items for one in _answers(item) if one.answer.time >= start),
        key=lambda one: -one.answer.time,
    )
    page = render(
        "weekly.html",
        overview=overview,
        start=start,
        tally=Counter(item.row.standing for item in overview.items),
        new=[job for job in jobs if _is_new(job.item, start)],
        open=[job for job in jobs if not _is_new(job.item, start)],
        repaired=[one for one in answered if one.answer.kind == "repaired"],
        dismissed=[one for one in answered if one.answer.kind == "dismissed"],
        unwatched=[item for item in rest if item.row.filters & _UNWATCHED],
        suspect=[item for item in rest if item.row.standing == "suspect"],
    )
    with replacing(path) as partial:
        partial.write_bytes(page)


def _needs_work(item: Item) -> bool:
    return item.row.severity is not None or item.row.standing == "condition"


def _is_new(item: Item, start: float) -> bool:
    return item.since is not None and item.since >= start


def _job(item: Item, settings: Settings) -> _Job:
    sensor, verdict = item.worst.sensor, item.worst.verdict
    learn = settings.config_for(sensor).learn
    return _Job(item, advice(sensor, verdict, source="stream", learn=learn, machine=item.row.verdict))


def _answers(item: Item) -> list[_Answered]:
    """One command for a whole machine is one answer."""
    sensors: defaultdict[Answer, list[str]] = defaultdict(list)
    for one in item.row.sensors:
        if one.answer:
            sensors[one.answer].append(one.sensor)
    return [_Answered(item, answer, sorted(names)) for answer, names in sensors.items()]

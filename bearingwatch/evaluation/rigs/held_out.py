"""Leave one rig out: choose the parameters on the other rigs, so that it can be judged with them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median_low
from typing import Any

from agent.core.fleet import Measure
from agent.diagnosis.parameters import DEFAULTS, Parameters
from bearingwatch.evaluation.rigs.data import Rigs
from bearingwatch.evaluation.rigs.figures import Figures, LifeFigures, RecordCounts, score
from bearingwatch.evaluation.rigs.judges import Core

Candidates = Mapping[str, Sequence[Any]]

CANDIDATES: Candidates = {  # fields of `Parameters`, and the values to try
    "named_db": (17.0, 18.5, 20.0, 21.5, 23.0),
    "unnamed_db": (20.0, 21.5, 23.0, 24.5, 26.0),
    "impacts_db": (1.8, 2.4, 3.0),
    "sway_db": (12.0, 13.5, 15.0),
    "spreads": (3.0, 4.0, 6.0),
}

_FALSE_ALARM = 10.0
_WRONG_PART = 5.0  # or an alarm that is withdrawn
_CALLED_HEALTHY = 2.0  # a damaged bearing
_NO_ALARM = 1.0  # on a damaged bearing that is not called healthy either
_NOT_VOUCHED_FOR = 0.5  # a sound bearing with no alarm that is not called healthy
_UNWARNED_LIFE = 10.0  # times the share of it that passes before the first alarm

Costs = dict[str, float]  # by rig


def choose_without_each(rigs: Rigs, measure: Measure, candidates: Candidates = CANDIDATES) -> dict[str, Parameters]:
    """By the rig that is left out. Each field is varied alone, from the defaults, and with no classifier."""
    costs_of: dict[Parameters, Costs] = {}
    tried: dict[str, dict[Any, Costs]] = defaultdict(dict)
    for name, values in candidates.items():
        for value in values:
            parameters = replace(DEFAULTS, **{name: value})
            if parameters not in costs_of:
                core = Core(parameters=dict.fromkeys(rigs.names, parameters), measure=measure)
                costs_of[parameters] = rig_costs(score(core, rigs), rigs)
            tried[name][value] = costs_of[parameters]
    return {
        rig: replace(DEFAULTS, **{name: best_without(rig, costs) for name, costs in tried.items()})
        for rig in rigs.names
    }


def best_without(rig: str, costs: Mapping[Any, Costs]) -> Any:
    """The value that costs least on the other rigs. Of a tie it is the middle, which has most room to be wrong in."""
    totals = {value: sum(cost for other, cost in its.items() if other != rig) for value, its in costs.items()}
    return median_low(value for value, total in totals.items() if total == min(totals.values()))


def rig_costs(figures: Figures, rigs: Rigs) -> Costs:
    costs: Costs = defaultdict(float)
    for records in figures.records.values():
        for rig, tally in records.by_rig.items():
            costs[rig] += _record_cost(tally)
    for lives in figures.lives.values():
        machines: dict[tuple[str, Path], list[LifeFigures]] = defaultdict(list)
        for sensor, life in rigs.lives.items():  # channels of one file are sensors of one machine
            machines[life.rig, life.bursts[0].entry.path].append(lives[sensor])
        for (rig, _), sensors in machines.items():
            costs[rig] += _life_cost(sensors)
    return costs


def _record_cost(tally: RecordCounts) -> float:
    damaged, sound = tally.damaged, tally.sound
    return (
        _FALSE_ALARM * sound.alarm
        + _WRONG_PART * damaged.wrong_part
        + _CALLED_HEALTHY * damaged.healthy
        + _NO_ALARM * (damaged.records - damaged.alarm - damaged.healthy)
        + _NOT_VOUCHED_FOR * (sound.records - sound.alarm - sound.healthy)
    )


def _life_cost(sensors: Sequence[LifeFigures]) -> float:
    """Only one of a machine's bearings need fail, so only the machine's first alarm has to be in time."""
    unwarned = min(1.0 if life.first_alarm is None else life.first_alarm / max(life.last, 1) for life in sensors)
    mistakes = sum(_FALSE_ALARM * life.early + _WRONG_PART * life.withdrawals for life in sensors)
    return _UNWARNED_LIFE * unwarned + mistakes

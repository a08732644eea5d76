"""Leave one rig out: choose the thresholds on the other rigs, then judge that one with them.

Signals are cut and measured once, by the core's own cutter, and only the judging is repeated.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from agent.core.cutter import Cutter, Looks
from agent.diagnosis.bearings import parse_bearing
from agent.diagnosis.judge import Judge
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features, measure
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.verdict import Status
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from bearingwatch.evaluation.rigs.figures import LIVES, LifeFigures, life_figures, record_figures

_LINE_DB = tuple(np.arange(10, 20.1, 0.5).tolist())
_RISE_DB, _LINE_RISE_DB, _SPREADS = (0.5, 1.0, 1.5, 2.0), (1.0, 1.5, 2.5), (3.0, 4.0, 6.0)
_BLUNDER = 5  # misses that a false alarm or a wrong part is as bad as
_FRAME_SECONDS = 12.0

Outcome = tuple[Entry, Status]


class Measured(NamedTuple):
    entry: Entry
    machine: Machine
    looks: list[Features]


class HeldOut(NamedTuple):
    records: list[Outcome]
    lives: dict[str, LifeFigures]
    thresholds: dict[str, Parameters]  # by the rig that was left out


def leave_rigs_out(records: Sequence[Recording], lives: dict[str, list[Recording]]) -> HeldOut:
    """The line's threshold is chosen on the records, and the baseline's on the lives."""
    measured = [_measure([recording], Machine())[0] for recording in records]
    by_line = {line_db: [_judge_alone(one, Parameters(line_db)) for one in measured] for line_db in _LINE_DB}

    def line_db_without(rig: str | None) -> float:
        merits = [_merit([each for each in by_line[line_db] if each[0].rig != rig]) for line_db in _LINE_DB]
        return _LINE_DB[_middle_of_best(np.array(merits))[0]]

    chosen = {rig: Parameters(line_db_without(rig)) for rig in dict.fromkeys(one.entry.rig or "" for one in measured)}
    outcomes = [_judge_alone(one, chosen[one.entry.rig or ""]) for one in measured]

    grid = [Parameters(line_db_without(None), *rest) for rest in product(_RISE_DB, _LINE_RISE_DB, _SPREADS)]
    tried = {}
    for sensor, bursts in lives.items():
        history = _measure(bursts, Machine(learn=LIVES[sensor].learn))
        tried[sensor] = [life_figures(LIVES[sensor], _judge_history(history, thresholds)) for thresholds in grid]
    figures = {}
    for sensor in lives:
        rig = LIVES[sensor].rig
        merits = np.zeros(len(grid))
        for other in (other for other in lives if LIVES[other].rig != rig):
            merits += [_life_merit(other, result) for result in tried[other]]
        shape = len(_RISE_DB), len(_LINE_RISE_DB), len(_SPREADS)
        best = int(np.ravel_multi_index(_middle_of_best(merits.reshape(shape)), shape))
        chosen[rig], figures[sensor] = grid[best], tried[sensor][best]
    return HeldOut(outcomes, figures, chosen)


def _measure(recordings: Sequence[Recording], machine: Machine) -> list[Measured]:
    cutter, measured = Cutter(), []
    for recording in recordings:
        entry = recording.entry
        machine = replace(machine, bearing=parse_bearing(entry.bearing) if entry.bearing else None)
        frames = enumerate(recording.frames("", entry.time or 0.0, _FRAME_SECONDS))
        pieces = [
            piece for n, frame in frames for piece in cutter.cut(replace(frame, sequence=n), None, continues=n > 0)
        ]
        looks = [piece.looks[0] for piece in (*pieces, *cutter.flush()) if isinstance(piece, Looks)]
        measured.append(Measured(entry, machine, [measure(look, machine) for look in looks]))
    return measured


def _judge_alone(one: Measured, thresholds: Parameters) -> Outcome:
    judge = Judge()
    for look in one.looks:
        judge.see(look, one.machine, thresholds)
    judge.conclude(thresholds)
    return one.entry, judge.status


def _judge_history(history: Sequence[Measured], thresholds: Parameters) -> list[Outcome]:
    judge, outcomes = Judge(), []
    for entry, machine, looks in history:
        for look in looks:
            judge.see(look, machine, thresholds)
        outcomes.append((entry, judge.status))
    return outcomes


def _merit(outcomes: Sequence[Outcome]) -> int:
    figures = record_figures(outcomes)
    named = figures.cwru.hits + figures.hard.hits + figures.others.hits
    return named - _BLUNDER * (figures.wrong.hits + figures.false_alarms.hits)


def _life_merit(sensor: str, figures: LifeFigures) -> int:
    too_early = figures.first_alarm is not None and figures.first_alarm < LIVES[sensor].quiet_until
    return figures.met - _BLUNDER * too_early


def _middle_of_best(merits: np.ndarray) -> tuple[int, ...]:
    """Of the settings that tie, the one nearest their middle, which has most room to be wrong in."""
    best = np.argwhere(merits == merits.max())
    return tuple(best[np.square(best - best.mean(axis=0)).sum(axis=1).argmin()].tolist())

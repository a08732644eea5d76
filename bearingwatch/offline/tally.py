"""A stream's verdict has the levels of its latest look. A file's has those of all the time that the machine ran."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from agent.core.sensor import Sensor, with_highest_velocity
from agent.diagnosis.measure import Features
from agent.diagnosis.signals.levels import iso_zone
from agent.diagnosis.verdict import IsoClass, Levels, Verdict

_PARTLY_REST = 0.95  # of the RMS; steady looks differ by less

_Timed = tuple[float, Levels]  # a look's seconds and levels


class _Look(NamedTuple):
    seconds: float
    stopped: bool
    levels: Levels | None  # if they count


@dataclass
class Tally:
    """Of one recording."""

    seconds: float = 0.0
    resting: float = 0.0  # seconds for which every axis showed the machine at rest
    looks: defaultdict[str, list[_Look]] = field(default_factory=lambda: defaultdict(list))  # for each axis

    def add(self, sensor: Sensor, axes: Sequence[str], looks: Sequence[Features]) -> None:
        """Take the looks that the sensor has just judged."""
        judges = [sensor.axes[name].judge for name in axes]
        self.seconds += looks[0].seconds
        if all(judge.activity.stopped for judge in judges):
            self.resting += looks[0].seconds
        for name, judge, look in zip(axes, judges, looks, strict=True):
            levels = None
            if look.levels and not judge.activity.stopped and look.flaw in (None, "saturated"):
                lasting_zone = judge.levels.lasting_zone if judge.levels else None
                levels = replace(look.levels, lasting_zone=lasting_zone)
            self.looks[name].append(_Look(look.seconds, judge.activity.stopped, levels))

    @property
    def notes(self) -> list[str]:
        counted = max((sum(seconds for seconds, _ in _running(looks)) for looks in self.looks.values()), default=0)
        if not (self.resting and counted):
            return []
        left_out = f"{self.seconds - counted:.4g} s of {self.seconds:.4g}"
        return [f"the levels leave out {left_out}, when the machine was at rest, starting or stopping"]

    def applied_to(self, verdict: Verdict, iso: IsoClass | None) -> Verdict:
        """A verdict keeps its own levels if its axis never ran."""
        of_axes = {name: _pooled(running, iso) for name, looks in self.looks.items() if (running := _running(looks))}
        if (levels := of_axes.get(verdict.axis or "")) is None:
            return verdict
        return replace(verdict, levels=with_highest_velocity(levels, list(of_axes.values())))


def _running(looks: list[_Look]) -> list[_Timed]:
    """A look beside a rest may be partly rest itself. It is left out if it is quieter than the looks that are not."""
    rests = {number for number, look in enumerate(looks) if look.stopped}
    running = {number: (look.seconds, look.levels) for number, look in enumerate(looks) if look.levels}
    whole = {number for number in running if rests.isdisjoint((number - 1, number + 1))}
    quietest = min((running[number][1].rms for number in whole), default=0.0)
    return [(seconds, levels) for seconds, levels in running.values() if levels.rms >= _PARTLY_REST * quietest]


def _pooled(looks: list[_Timed], iso: IsoClass | None) -> Levels:
    seconds, each = [seconds for seconds, _ in looks], [levels for _, levels in looks]
    rms = _root_mean_square([(length, levels.rms) for length, levels in looks])
    if len(looks) == 1 or not rms:
        return each[-1]
    peak = max(levels.peak for levels in each)
    kurtosis = float(np.average([levels.kurtosis * (levels.rms / rms) ** 4 for levels in each], weights=seconds))
    if each[0].unit == "raw":
        return Levels("raw", rms, peak, peak / rms, kurtosis)
    velocities = [(length, levels.velocity_mm_s) for length, levels in looks if levels.velocity_mm_s is not None]
    velocity = _root_mean_square(velocities) if velocities else None
    zone = None if velocity is None else iso_zone(velocity, iso)
    lasting_zone = max((levels.lasting_zone for levels in each if levels.lasting_zone), default=None)
    return Levels("g", rms, peak, peak / rms, kurtosis, rms, peak, velocity, zone, lasting_zone)


def _root_mean_square(timed: list[tuple[float, float]]) -> float:
    seconds, values = np.array(timed).T
    return float(np.sqrt(np.average(values**2, weights=seconds)))

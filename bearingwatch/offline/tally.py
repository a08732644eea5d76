"""A stream's verdict has the levels of its latest look. A file's has those of all the time that the machine ran."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from agent.core.sensor import Sensor, with_highest_velocity
from agent.diagnosis.measure import Features
from agent.diagnosis.signals.levels import iso_zone
from agent.diagnosis.verdict import IsoClass, Levels, Verdict

_Timed = tuple[float, Levels]  # a look's seconds and levels


@dataclass
class Tally:
    """Of one recording."""

    seconds: float = 0.0
    resting: float = 0.0  # seconds for which every axis showed the machine at rest
    running: defaultdict[str, list[_Timed]] = field(default_factory=lambda: defaultdict(list))  # for each axis

    def add(self, sensor: Sensor, axes: Sequence[str], looks: Sequence[Features]) -> None:
        """Take the looks that the sensor has just judged."""
        judges = [sensor.axes[name].judge for name in axes]
        self.seconds += looks[0].seconds
        if all(judge.activity.stopped for judge in judges):
            self.resting += looks[0].seconds
        for name, judge, look in zip(axes, judges, looks, strict=True):
            if look.levels and not judge.activity.stopped and look.flaw in (None, "saturated"):
                lasting_zone = judge.levels.lasting_zone if judge.levels else None
                self.running[name].append((look.seconds, replace(look.levels, lasting_zone=lasting_zone)))

    @property
    def notes(self) -> list[str]:
        if not (self.resting and self.running):
            return []
        return [f"the levels leave out {self.resting:.4g} s of {self.seconds:.4g}, when the machine was wholly at rest"]

    def applied_to(self, verdict: Verdict, iso: IsoClass | None) -> Verdict:
        """A verdict keeps its own levels if its axis never ran."""
        of_axes = {name: _pooled(looks, iso) for name, looks in self.running.items()}
        if (levels := of_axes.get(verdict.axis or "")) is None:
            return verdict
        return replace(verdict, levels=with_highest_velocity(levels, list(of_axes.values())))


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

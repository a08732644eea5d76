"""The course of an alarm: how far the vibration has risen since just before it, against running time.

Each look is measured from an earlier one at the same speed, so a change of speed moves nothing. Levels come at the gain
of the sensor's history.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agent.diagnosis.history.baseline import LEVEL, Resolution
from agent.diagnosis.history.speed import same_speed
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.levels import BANDS

MOST_POINTS = 40
MOST_REFERENCES = 12

_SMOOTHED_LOOKS = 3  # their median is the height, so that one odd look moves nothing
_SPEED_DB = 30.0  # for a tenfold speed, as vibration grows with the speed or with its square
_SHARED_RANK = 3 * BANDS // 8  # among the bands' rises: damage may lift half, and a lower one is mostly noise
_FOLLOW = 0.25  # the share of each calm look in the reference


class Height(NamedTuple):
    db: float = 0.0
    shared_db: float = 0.0  # the rise that most bands have, which may be load's


class Point(NamedTuple):
    """The mean height of some consecutive looks."""

    seconds: float  # of running, since the course began
    db: float
    shared_db: float
    looks: float


CALM = Point(0.0, 0.0, 0.0, 1.0)  # the machine just before the alarm


@dataclass
class Reference:
    """The `levels` that the machine had at one speed, when the course stood at `height`."""

    resolution: Resolution
    speed: float
    levels: np.ndarray
    height: Height = field(default_factory=Height)
    settled: bool = False  # the first look at a speed may hold the change to it, so the second takes its place


@dataclass
class Course:
    references: list[Reference] = field(default_factory=list)  # the one last used is last
    latest: list[Height] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    seconds: float = 0.0  # of running
    age: float = 0.0  # the sensor's, plus its uncounted rests, at the latest look
    running: bool = True  # at that look

    @property
    def height(self) -> Height:
        return sorted(self.latest)[(len(self.latest) - 1) // 2] if self.latest else Height()

    def has_subsided(self, parameters: Parameters) -> bool:
        """Whether it rose plainly, and is back at the calm."""
        return self.height.db < parameters.rise_db and any(one.db >= parameters.plain_rise_db for one in self.points)

    def see_calm(self, levels: np.ndarray, resolution: Resolution, *, speed: float, parameters: Parameters) -> None:
        """Remember how the machine is now, to measure an alarm from."""
        known = self._reference_at(resolution, speed, parameters)
        if known and not self.points:
            levels = known.levels + _FOLLOW * (levels - known.levels)
        self.references = [Reference(resolution, speed, levels.astype(np.float32), settled=True)]
        self.latest, self.points, self.seconds = [], [], 0.0

    def pass_time(self, age: float, *, running: bool) -> None:
        """Between a look of rest and one of running, which may be hours apart, the machine ran for half the time."""
        if self.points:
            self.seconds += (age - self.age) * (self.running + running) / 2
        self.age, self.running = age, running

    def see_alarmed(self, levels: np.ndarray, resolution: Resolution, *, speed: float, parameters: Parameters) -> None:
        """Take in a look of an alarm that is open, or on its way."""
        reference = self._reference_at(resolution, speed, parameters)
        if reference is None and not self.points:
            self.references = []  # the course starts from this look, so the calm at another speed is no measure of it
        others = [one for one in self.references if one is not reference]
        if reference is None or not reference.settled:
            height = self._height_to_pass_on(parameters)
            reference = Reference(resolution, speed, levels.astype(np.float32), height, settled=reference is not None)
        self.references = [*others, reference][-MOST_REFERENCES:]

        speed_db = _SPEED_DB * np.log10(speed / reference.speed)
        base, rise = reference.height, _height(levels - reference.levels - speed_db)
        self.latest = [*self.latest, Height(base.db + rise.db, base.shared_db + rise.shared_db)][-_SMOOTHED_LOOKS:]
        self.points.append(Point(self.seconds, *self.height, looks=1.0))
        if len(self.points) > MOST_POINTS:
            self._merge_closest()

    def _height_to_pass_on(self, parameters: Parameters) -> Height:
        """A slight change of shape since the last reference is left out, or each new speed would add its noise."""
        last = self.references[-1].height if self.references else Height()
        now = self.height
        same_shape = Height(last.db + now.shared_db - last.shared_db, now.shared_db)
        return same_shape if abs(now.db - same_shape.db) < parameters.rise_db else now

    def _reference_at(self, resolution: Resolution, speed: float, parameters: Parameters) -> Reference | None:
        alike = (one for one in self.references if same_speed(one.speed, speed, parameters))
        return min(
            (one for one in alike if one.resolution == resolution), key=lambda one: abs(one.speed - speed), default=None
        )

    def _merge_closest(self) -> None:
        """Points are kept evenly spread over the cube root of their age, so that a last runaway shows in detail."""
        places = np.cbrt([self.seconds - point.seconds for point in self.points[:-1]])
        index = int(np.argmin(places[:-1] - places[1:]))
        self.points[index : index + 2] = [mean_of(self.points[index : index + 2])]


def mean_of(points: Sequence[Point]) -> Point:
    looks = sum(point.looks for point in points)
    seconds = sum(point.seconds * point.looks for point in points) / looks
    db = sum(point.db * point.looks for point in points) / looks
    shared_db = sum(point.shared_db * point.looks for point in points) / looks
    return Point(seconds, db, shared_db, looks)


def _height(rise: np.ndarray) -> Height:
    """The overall level's rise or, where tones hide the damage in that, the bands' with each weighing the same."""
    bands = rise[:BANDS]
    whitened_db = 10 * np.log10(np.mean(10 ** (bands / 10)))
    return Height(float(max(rise[LEVEL], whitened_db)), float(np.sort(bands)[_SHARED_RANK]))

"""Follows an alarm from its first sign, and says how it grows."""

from dataclasses import dataclass, field

import numpy as np

from agent.diagnosis.history.baseline import resolution_of
from agent.diagnosis.measure import Features
from agent.diagnosis.outlook.course import Course
from agent.diagnosis.outlook.forecast import STEADY, give_outlook, outlook_of_growth
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.verdict import Outlook

_HELD_DOUBLINGS = 0.25  # 1.5 dB of growth


@dataclass
class OutlookWitness:
    """`outlook` is `steady` until the course shows otherwise, as it cannot in a lone recording."""

    course: Course = field(default_factory=Course)
    outlook: Outlook = STEADY
    grown_at: float = 0.0  # the course's second at which it last showed growth, or rose on
    grown_to_db: float = 0.0  # its height then
    looks_since: int = 0
    dismissed: bool = False  # the alarm was, and its course goes on until the vibration subsides

    def see(self, look: Features, levels: np.ndarray, *, speed: float, alarmed: bool, parameters: Parameters) -> None:
        """Take in a look of the running machine. It is `alarmed` if an alarm is open or on its way."""
        assert look.vibration
        resolution = resolution_of(look.vibration)
        self.dismissed &= not self.course.has_subsided(parameters)
        if alarmed or self.dismissed:
            self.course.see_alarmed(levels, resolution, speed=speed, parameters=parameters)
            self._forecast(parameters)
        else:
            self.course.see_calm(levels, resolution, speed=speed, parameters=parameters)
            self.outlook = STEADY

    def dismiss(self) -> None:
        self.dismissed = True

    def _forecast(self, parameters: Parameters) -> None:
        """Growth that was found stands until the course has not risen for as long as that should have taken."""
        found, height_db = give_outlook(self.course.points, parameters), self.course.height.db
        if found.trend == "growing" or height_db >= self.grown_to_db + parameters.rise_db:
            self.grown_at, self.grown_to_db, self.looks_since = self.course.seconds, height_db, 0
        else:
            self.looks_since += 1
        if found.trend != "growing" and (doubling_hours := self.outlook.doubling_hours):
            hours_since = (self.course.seconds - self.grown_at) / 3600
            if self.looks_since < parameters.looks_to_clear or hours_since < _HELD_DOUBLINGS * doubling_hours:
                found = outlook_of_growth(doubling_hours, height_db=height_db, parameters=parameters)
        self.outlook = found

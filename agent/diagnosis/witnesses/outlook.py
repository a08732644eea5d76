"""Follows an alarm from its first sign, and says how it grows."""

from dataclasses import dataclass, field

import numpy as np

from agent.diagnosis.history.baseline import resolution_of
from agent.diagnosis.measure import Features
from agent.diagnosis.outlook.course import Course
from agent.diagnosis.outlook.forecast import STEADY, give_outlook
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.verdict import Outlook


@dataclass
class OutlookWitness:
    """`outlook` is `steady` until the course shows otherwise, as it cannot in a lone recording."""

    course: Course = field(default_factory=Course)
    outlook: Outlook = STEADY

    def see(self, look: Features, levels: np.ndarray, *, speed: float, alarmed: bool, parameters: Parameters) -> None:
        """Take in a look of the running machine. It is `alarmed` if an alarm is open or on its way."""
        assert look.vibration
        self.course.pass_time(look.age, running=True)
        see = self.course.see_alarmed if alarmed else self.course.see_calm
        see(levels, resolution_of(look.vibration), speed=speed, parameters=parameters)
        self.outlook = give_outlook(self.course.points, parameters) if alarmed else STEADY

    def pause(self, age: float) -> None:
        self.course.pass_time(age, running=False)

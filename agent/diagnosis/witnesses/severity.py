"""How bad an open alarm is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median_high

import numpy as np

from agent.diagnosis.history.baseline import LEVEL, LOW, less_load_db
from agent.diagnosis.history.speed import same_speed
from agent.diagnosis.outlook.course import CALM, Point
from agent.diagnosis.outlook.growth import has_risen, has_surged
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Persistent
from agent.diagnosis.verdict import Levels


@dataclass
class Escalation:
    """It lasts as long as the alarm, and goes on if that is dismissed. `why` is the latest reason for `critical`."""

    critical: Persistent[bool] = field(default_factory=lambda: Persistent.of(False))
    why: str = ""
    onset_db: list[float] = field(default_factory=list)  # the level of the first looks of the alarm
    onset_low_db: list[float] = field(default_factory=list)  # and their low end, which shows the load
    onset_speed: float = 1.0

    def see(
        self,
        levels: Levels,
        course: Sequence[Point],
        *,
        look_db: np.ndarray,
        speed: float,
        rise_db: float,
        of_bearing: bool,
        parameters: Parameters,
    ) -> None:
        """`look_db` has the `COLUMNS` of the sensor's baseline, and `rise_db` is over that, less load.

        A rise that is not known to be `of_bearing`, as cavitation's is not, must go on growing or be loud.
        """
        if not self.onset_db:
            self.onset_speed = speed
        growth_db = rise_db if of_bearing else 0.0
        if same_speed(speed, self.onset_speed, parameters):
            growth_db = max(growth_db, self._since_onset_db(look_db, parameters))

        critical = self.critical.value
        leeway_db = parameters.plain_rise_db if critical else 0.0  # so that a level near a limit cannot flap
        why = _why_critical(levels, course, growth_db=growth_db, leeway_db=leeway_db, parameters=parameters)
        if not why and of_bearing and has_surged(course, parameters):
            why = "the damage has surged within a day, and is worse than before that"
        self.why = why or self.why
        self.critical.observe(bool(why), needed=parameters.looks_to_clear if critical else 2)

    def conclude(self) -> None:
        self.critical.set(self.critical.value or self.critical.pending)

    def _since_onset_db(self, look_db: np.ndarray, parameters: Parameters) -> float:
        level_db, low_db = float(look_db[LEVEL]), float(look_db[LOW])
        for onset, db in ((self.onset_db, level_db), (self.onset_low_db, low_db)):
            if len(onset) < parameters.baseline_looks:
                onset.append(db)
        rise_db, low_rise_db = level_db - median_high(self.onset_db), low_db - median_high(self.onset_low_db)
        return less_load_db(rise_db, low_rise_db=low_rise_db, most_db=parameters.usual_load_db)


def _why_critical(
    levels: Levels, course: Sequence[Point], *, growth_db: float, leeway_db: float, parameters: Parameters
) -> str | None:
    if levels.iso_zone == "D":
        return f"{levels.velocity_mm_s:.1f} mm/s is in ISO zone D"
    if growth_db + leeway_db >= parameters.critical_growth_db:
        return f"the vibration has grown {10 ** (growth_db / 20):.1f}-fold"
    rms_g = (levels.rms_g or 0) * 10 ** (leeway_db / 20)
    if rms_g >= parameters.violent_g:
        return f"the vibration has reached {levels.rms_g:.1f} g RMS"
    now = course[-1] if course else CALM
    risen = has_risen(CALM, now, parameters.loud_rise_db - leeway_db, most_load_db=parameters.usual_load_db)
    if risen and rms_g >= parameters.loud_g:
        return f"the vibration has risen {10 ** (now.db / 20):.1f}-fold, to {levels.rms_g:.1f} g RMS"
    return None

"""Follows a sensor's gain, so that a changed unit, scale or amplifier is not taken for a changed machine."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from agent.diagnosis.history.baseline import IMPULSIVENESS, LEVEL, LOW, Resolution, levels_of, resolution_of
from agent.diagnosis.measure import Vibration
from agent.diagnosis.parameters import Parameters


@dataclass
class Gain:
    """Nothing mechanical moves the tones and every band far, at once and alike, and leaves the impacts as they were.

    A machine that falls apart comes near it, though. So a step up also needs a cause: a change of the configuration or
    the unit, an earlier step down that it undoes, or a size that no machine survives.
    """

    db: float = 0.0  # over the gain at which the sensor's history was recorded
    expected_db: float = 0.0  # the step that a change of configuration makes, unless the frames overrule that
    unit: Literal["g", "raw"] | None = None  # this and the next two are of the latest look that was steady throughout
    resolution: Resolution | None = None
    latest: np.ndarray | None = None

    def see(self, vibration: Vibration, unit: Literal["g", "raw"], parameters: Parameters) -> None:
        if vibration.bands.swing_db > parameters.beyond_load_db:  # it may hold the step, and be neither one nor other
            return
        levels, resolution = levels_of(vibration), resolution_of(vibration)
        if self.latest is not None:
            change = levels - self.latest
            noticeable = abs(self.expected_db) > parameters.plain_rise_db
            if noticeable and abs(change[LEVEL] - self.expected_db) < abs(change[LEVEL]):
                self.db += self.expected_db
            elif resolution == self.resolution:
                self._follow(_common_step(change, parameters), new_unit=unit != self.unit, parameters=parameters)
        self.expected_db, self.unit, self.resolution, self.latest = 0.0, unit, resolution, levels.astype(np.float32)

    def _follow(self, step_db: float, *, new_unit: bool, parameters: Parameters) -> None:
        if step_db and abs(self.db + step_db) < parameters.plain_rise_db:
            self.db = 0.0
        elif step_db < 0 or step_db > parameters.impossible_db or new_unit:
            self.db += step_db


def _common_step(change: np.ndarray, parameters: Parameters) -> float:
    step = fmean(change[: LOW + 1].tolist())
    if abs(step) < parameters.far_db:
        return 0.0
    misfit = max(change[:LOW].std(), abs(change[LOW] - step) / 2, abs(change[IMPULSIVENESS]))
    return step if misfit < parameters.same_shape_db else 0.0

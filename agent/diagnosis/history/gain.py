"""Follows a sensor's gain, so that a changed unit, scale or amplifier is not taken for a changed machine."""

from dataclasses import dataclass

import numpy as np

from agent.diagnosis.history.baseline import IMPULSIVENESS, LOW, Resolution, levels_of, resolution_of
from agent.diagnosis.measure import Vibration
from agent.diagnosis.parameters import Parameters


@dataclass
class Gain:
    """Nothing mechanical moves the tones and every band far, at once and alike, and leaves the impacts as they were."""

    db: float = 0.0  # over the gain at which the sensor's history was recorded
    resolution: Resolution | None = None
    latest: np.ndarray | None = None  # the levels of the latest look that was steady throughout

    def see(self, vibration: Vibration, parameters: Parameters) -> None:
        if vibration.bands.swing_db > parameters.beyond_load_db:  # it may hold the step, and be neither one nor other
            return
        levels, resolution = levels_of(vibration), resolution_of(vibration)
        if self.latest is not None and resolution == self.resolution:
            step = _common_step(levels - self.latest, parameters)
            if step:
                undone = abs(self.db + step) < parameters.plain_rise_db
                self.db = 0.0 if undone else self.db + step
        self.latest, self.resolution = levels.astype(np.float32), resolution


def _common_step(change: np.ndarray, parameters: Parameters) -> float:
    step = float(change[: LOW + 1].mean())
    if abs(step) < parameters.far_db:
        return 0.0
    misfit = max(change[:LOW].std(), abs(change[LOW] - step) / 2, abs(change[IMPULSIVENESS]))
    return step if misfit < parameters.same_shape_db else 0.0

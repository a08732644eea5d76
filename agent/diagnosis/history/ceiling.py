"""The levels that an alarm has lately had at one speed, and how far a look is past them."""

import math
from dataclasses import dataclass

import numpy as np

from agent.diagnosis.history.baseline import IMPULSIVENESS, LEVEL, LOW, Resolution, less_load_db
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.levels import BANDS

_KEPT = 12  # looks, spread over the last running day, or over as long as it takes to have so many
_DAY = 86400.0


@dataclass
class Ceiling:
    resolution: Resolution
    speed: float
    looks: np.ndarray  # in the `COLUMNS` of a baseline; the latest is last
    times: list[float]  # the sensor's running time at each

    @classmethod
    def of(cls, levels: np.ndarray, resolution: Resolution, *, speed: float, now: float) -> "Ceiling":
        return cls(resolution, speed, levels[None].astype(np.float16), [now])

    @property
    def levels(self) -> np.ndarray:
        """What a quarter of the looks reached, so that a passing noise is left out, or the latest if that is more."""
        usual = np.sort(self.looks, axis=0)[-1 - len(self.looks) // 4]
        return np.maximum(usual, self.looks[-1])

    def note(self, levels: np.ndarray, *, now: float) -> None:
        self.looks = np.vstack([self.looks, levels.astype(np.float16)])
        self.times.append(now)
        if len(self.times) > _KEPT:
            gaps = np.subtract(self.times[2:], self.times[:-2])  # that each look would leave
            spare = 0 if now - self.times[0] > _DAY else 1 + int(gaps.argmin())
            self.looks = np.delete(self.looks, spare, axis=0)
            del self.times[spare]

    def fix(self, *, at_least: np.ndarray) -> None:
        """Keep nothing but its levels."""
        self.looks, self.times = np.maximum(self.levels, at_least)[None], self.times[-1:]

    def excess_db(self, levels: np.ndarray, *, speed: float, parameters: Parameters) -> float:
        """How far a look is past what counts as growth."""
        rise = levels - self.levels
        change = abs(math.log(speed / self.speed))
        retuned_db = min(parameters.retuning_db * 100 * change, parameters.far_db - parameters.regrowth_db)
        force_db = 40 * max(math.log10(speed / self.speed), 0.0)  # force grows as the square of the speed
        risen_db = max(rise[:BANDS].max() - parameters.regrowth_db, rise[LEVEL] - parameters.plain_rise_db)
        louder_db = less_load_db(risen_db, low_rise_db=rise[LOW], most_db=parameters.regrowth_db)
        spikier_db = rise[IMPULSIVENESS] - parameters.impulsiveness_rise_db
        return float(max(louder_db - retuned_db - force_db, spikier_db))

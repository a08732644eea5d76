"""What is normal for a sensor at one speed, and how far a look departs from it."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agent.diagnosis.measure import Vibration
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.levels import BANDS
from agent.diagnosis.signals.spectrum import median

# A look's levels, all in decibels: its bands, and then these.
LOW, LEVEL, IMPULSIVENESS = range(BANDS, BANDS + 3)
COLUMNS = (*(f"band_{number}_db" for number in range(BANDS)), "low_db", "level_db", "impulsiveness_db")

_KEPT = 64  # looks, spread evenly over the time of learning


class Resolution(NamedTuple):
    """Levels that were taken at different ones do not compare."""

    rate: float  # to two digits, since some sensors report the rate that they measured
    segment: int


def resolution_of(vibration: Vibration) -> Resolution:
    return _resolution(vibration.rate, vibration.segment)


@lru_cache(maxsize=64)
def _resolution(rate: float, segment: int) -> Resolution:
    return Resolution(float(f"{rate:.2g}"), segment)


def levels_of(vibration: Vibration, *, gain_db: float = 0.0) -> np.ndarray:
    """The look's `COLUMNS`, as they would be without that gain."""
    bands = vibration.bands
    levels = np.array([*bands.noise_db.tolist(), bands.low_db, bands.level_db, vibration.impulsiveness_db])
    if gain_db:
        levels[:IMPULSIVENESS] -= gain_db
    return levels


def less_load_db(rise_db: float, *, low_rise_db: float, most_db: float) -> float:
    """What is left of a rise once load is allowed for, which lifts the low end as much, where damage hardly shows."""
    return float(rise_db - min(max(low_rise_db, 0.0), most_db))


class Departure(NamedTuple):
    band: int  # that rose most
    rise_db: float
    level_rise_db: float  # less what may be load
    high: bool  # reason enough for an alarm
    raised: bool  # reason enough only if a row has risen too
    calm: bool


@dataclass
class Baseline:
    """It is frozen once it is learnt, so no decline is slow enough to be absorbed."""

    resolution: Resolution
    speed: float  # as the `Speedometer` gives it
    since: float  # the sensor's running time at the first look
    learnt: bool = False
    sound: bool = True  # no other witness was alarmed while it was learnt
    seconds: float = 0.0  # of running that it was learnt over
    looks: int = 0
    stride: int = 1
    kept: np.ndarray = field(default_factory=lambda: np.empty((0, len(COLUMNS)), np.float16))
    usual: np.ndarray = field(default_factory=lambda: np.zeros(len(COLUMNS), np.float32))
    spread: np.ndarray = field(default_factory=lambda: np.zeros(len(COLUMNS), np.float32))
    highest: np.ndarray = field(default_factory=lambda: np.zeros(len(COLUMNS), np.float32))
    velocity_db: float = 0.0  # the mean, by power, of `velocity_looks`
    velocity_looks: int = 0

    def learn(self, levels: np.ndarray, *, seconds: float) -> None:
        self.seconds += seconds
        if self.looks % self.stride == 0:
            self.kept = np.vstack([self.kept, levels.astype(np.float16)])
            if len(self.kept) > _KEPT:
                self.kept, self.stride = self.kept[::2].copy(), 2 * self.stride
            self._summarise()
        self.looks += 1

    def learn_velocity(self, velocity_db: float, parameters: Parameters) -> None:
        """A mean of powers leans to a machine's rougher times. One knock counts for no more than `far_db`."""
        self.velocity_looks += 1
        if self.velocity_looks == 1:
            self.velocity_db = velocity_db
        power = 10 ** (min(velocity_db - self.velocity_db, parameters.far_db) / 10)
        self.velocity_db += 10 * math.log10(1 + (power - 1) / self.velocity_looks)

    def freeze(self) -> None:
        self.learnt, self.kept = True, self.kept[:0].copy()

    def compare(self, levels: np.ndarray, *, speed: float, parameters: Parameters) -> Departure:
        """Load lifts the whole spectrum, the low end included, and may lower parts of it.

        Damage lifts some bands, lowers none, and is made of impacts. So what the bands share is taken off, and it
        widens the allowance, as any band does that fell.
        """
        rise, wander = levels - self.usual, parameters.spreads * self.spread
        bands = rise[:BANDS]
        ordered = sorted(bands.tolist())
        load = max(0.0, bands[0], rise[LOW], ordered[BANDS // 4])
        common = max(load, ordered[BANDS // 2])
        fall = max(0.0, -ordered[1] - parameters.rise_db)

        slight = np.maximum(parameters.slight_share * wander[:BANDS], parameters.rise_db)
        plain = np.maximum(wander[:BANDS], parameters.plain_rise_db)
        unseen_drift = parameters.daily_drift_db * max(1 - self.seconds / 86400, 0)
        retuned = parameters.retuning_db * 100 * abs(math.log(speed / self.speed))
        reshaped = (bands - common > plain + max(common / 2, fall) + unseen_drift + retuned).any()

        more_impacts = 2 * rise[IMPULSIVENESS] / max(wander[IMPULSIVENESS], parameters.impulsiveness_rise_db)
        rings_more = more_impacts > 1 and (bands - load > slight + fall).any()
        loud = rise > np.maximum(wander, parameters.beyond_load_db)
        beyond_load = loud[1:BANDS].any() or loud[LEVEL]

        far = self._is_far_reshaped(levels, speed, parameters)
        high = bool(reshaped or rings_more or more_impacts > 2 or beyond_load or far)
        raised = bool((bands - load > slight).any())
        calm = not high and more_impacts <= 1 and bool((bands < np.maximum(slight, plain / 2)).all())
        level_rise_db = less_load_db(rise[LEVEL], low_rise_db=rise[LOW], most_db=parameters.usual_load_db)
        return Departure(int(bands.argmax()), ordered[-1], level_rise_db, high, raised, calm)

    def is_far_exceeded(self, levels: np.ndarray, *, speed: float, parameters: Parameters) -> bool:
        """Whether a look at any `speed` is beyond what warming up, load or speed could make of all that was seen."""
        spikier = levels[IMPULSIVENESS] - self.highest[IMPULSIVENESS] > parameters.impulsiveness_rise_db
        return bool(spikier) or self._is_far_reshaped(levels, speed, parameters)

    def is_idle_beside(self, levels: np.ndarray, *, loudest_idle_db: float | None, parameters: Parameters) -> bool:
        """Whether a look shows that this was a machine at rest, shaken by its neighbours, which has now started.

        It lifts the low end along with the rest, and brings no impacts. Without a calibration, which says whether this
        was faint enough for rest, the rise must be beyond any load's.
        """
        rise = levels - self.usual
        if rise[IMPULSIVENESS] > parameters.impulsiveness_rise_db / 2:
            return False
        if loudest_idle_db is None:
            return bool(min(rise[LOW], median(rise[:BANDS])) > parameters.beyond_load_db)
        return bool(self.usual[LEVEL] < loudest_idle_db and min(rise[LOW], rise[LEVEL]) > parameters.beyond_load_db / 2)

    def _is_far_reshaped(self, levels: np.ndarray, speed: float, parameters: Parameters) -> bool:
        over = (levels - self.highest)[:BANDS]
        peak = over.max() - 40 * abs(math.log10(speed / self.speed))  # force grows as the square of the speed
        return bool(peak > parameters.far_db and peak > parameters.far_db + median(over) - parameters.plain_rise_db)

    def _summarise(self) -> None:
        """The spread takes in all the wander seen, warm-up and running in included, bar load and a few stray looks."""
        kept = self.kept.astype(np.float32)
        stray = (len(kept) + 2) // 12
        self.usual = median(kept.T)
        self.highest = np.sort(kept, axis=0)[-1 - stray]
        rise = kept - self.usual
        load = median(np.column_stack([rise[:, 0], rise[:, LOW], median(rise[:, :BANDS])]))
        rise[:, :BANDS] -= load[:, None]
        ordered = np.sort(rise, axis=0)
        spread = (ordered[-1 - stray] - ordered[stray]) / 2.8  # the standard deviation, were they normal
        spread[:BANDS] = np.maximum(spread[:BANDS], median(spread[:BANDS]))  # a machine that wanders may do so anywhere
        self.spread = spread

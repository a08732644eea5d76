"""What is normal for a sensor in one range of speed, and how far a look departs from it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agent.diagnosis.measure import Features
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.levels import BANDS
from agent.diagnosis.signals.spectrum import middle
from agent.diagnosis.verdict import Part

# The cage is left out: a healthy one sways the envelope, and by more or less from day to day.
_PARTS: tuple[Part, ...] = ("outer_race", "inner_race", "ball")
# A look's features, all in decibels: its bands, and then these.
_LOW, _LEVEL, _IMPULSIVENESS, _LINES = BANDS, BANDS + 1, BANDS + 2, slice(BANDS + 3, BANDS + 3 + len(_PARTS))

_KEPT = 64  # looks, spread evenly over the time of learning
_HEALTHY_LINE_DB = 9.0  # stands in for a line that could not be measured
_VISIBLE_LINE_DB = 10.0
_SLIGHT = 0.4  # of the usual allowance, for a rise that impacts bear out
_SOME_IMPACTS_DB, _MANY_IMPACTS_DB = 1.5, 3.0  # of rise in impulsiveness
_ALONE, _DISPUTED = 1.5, 3.0  # times the least rise: with no other witness, and against one that hears nothing
_UNSEEN_DRIFT_DB, _DAY = 2.0, 86400.0  # a norm learnt in minutes has not seen how a machine drifts in a day
_NOISY_FALL_DB = 1.0
_BEYOND_LOAD_DB = 12.0
_SUDDEN_DB, _SUDDEN_SHAPE_DB = 10.0, 6.0
_RETUNED_DB = 100.0  # a decibel for each per cent of speed, which moves harmonics on and off resonances
_SPEED_LAW = 40.0  # decibels for a tenfold speed, at most


def features(look: Features) -> np.ndarray:
    assert look.vibration
    lines = look.vibration.lines
    strengths = {line.part: line.strength_db for line in lines.evidence.lines}
    rest = [look.vibration.low_db, look.vibration.level_db, lines.impulsiveness_db]
    return np.concatenate([look.vibration.bands_db, rest, [strengths.get(part, _HEALTHY_LINE_DB) for part in _PARTS]])


class Departure(NamedTuple):
    band: int  # that rose most
    rise_db: float
    level_rise_db: float
    high: bool  # reason enough for an alarm
    raised: bool  # reason enough only if a line has risen too
    line: Part | None  # that has risen
    calm: bool


def _blank() -> np.ndarray:
    return np.zeros(_LINES.stop, np.float32)


@dataclass
class Norm:
    kind: str
    speed: float  # rpm, or a factor on the first speed heard where no rpm is stated
    since: float  # the sensor's running time at the first look
    learnt: bool = False
    seconds: float = 0.0  # of running that it was learnt over
    looks: int = 0
    stride: int = 1
    rows: np.ndarray = field(default_factory=lambda: np.empty((0, _LINES.stop), np.float16))
    centre: np.ndarray = field(default_factory=_blank)
    spread: np.ndarray = field(default_factory=_blank)
    highest: np.ndarray = field(default_factory=_blank)

    @property
    def impulsiveness_db(self) -> float:
        return float(self.centre[_IMPULSIVENESS])

    def learn(self, row: np.ndarray, *, seconds: float) -> None:
        self.seconds += seconds
        if self.looks % self.stride == 0:
            self.rows = np.vstack([self.rows, row.astype(np.float16)])
            if len(self.rows) > _KEPT:
                self.rows, self.stride = self.rows[::2].copy(), 2 * self.stride
            self._summarise()
        self.looks += 1

    def forget_lines(self) -> None:
        if self.looks:
            self.rows[:, _LINES] = _HEALTHY_LINE_DB
            self._summarise()

    def compare(
        self, row: np.ndarray, *, speed: float, lines: dict[Part, float], disputed: bool, limits: Parameters
    ) -> Departure:
        """Compare a look's features, and the recent strengths of its `lines`, with the norm.

        Load lifts the whole spectrum, the low end included, and may lower parts of it. Damage lifts some bands,
        lowers none, and is made of impacts. So what the bands share is taken off, and widens the allowance as well.
        """
        rise, wander = row - self.centre, limits.spreads * self.spread
        bands = rise[:BANDS]
        ordered = np.sort(bands).tolist()
        drive = max(0.0, bands[0], rise[_LOW], ordered[BANDS // 4])
        common, fall = max(drive, ordered[BANDS // 2]), max(0.0, -ordered[1] - _NOISY_FALL_DB)

        line = None
        if lines:
            needed = self.centre[_LINES] + np.maximum(wander[_LINES] / 4, limits.line_rise_db)
            over = [lines[part] for part in _PARTS] - np.maximum(needed, _VISIBLE_LINE_DB)
            line = _PARTS[int(over.argmax())] if over.max() > 0 else None

        slight = np.maximum(_SLIGHT * wander[:BANDS], limits.rise_db)
        plain = np.maximum(wander[:BANDS], limits.rise_db * (_DISPUTED if disputed else _ALONE))
        unseen_drift = _UNSEEN_DRIFT_DB * max(1 - self.seconds / _DAY, 0)
        retuned = _RETUNED_DB * abs(np.log(speed / self.speed))
        spikier = rise[_IMPULSIVENESS] > max(wander[_IMPULSIVENESS] / 2, _SOME_IMPACTS_DB)
        high = (
            (bands - common > plain + max(common / 2, fall) + unseen_drift + retuned).any()
            or (spikier and (bands - drive > slight + fall).any())
            or rise[_IMPULSIVENESS] > max(wander[_IMPULSIVENESS], _MANY_IMPACTS_DB)
            or (rise[1:BANDS] > np.maximum(wander[1:BANDS], _BEYOND_LOAD_DB)).any()
            or rise[_LEVEL] > max(wander[_LEVEL], _BEYOND_LOAD_DB)
        )
        raised = (bands - drive > slight).any()
        calm = not (high or spikier or line) and (bands < np.maximum(slight, plain / 2)).all()
        band, level = int(bands.argmax()), float(rise[_LEVEL])
        return Departure(band, ordered[-1], level, bool(high), bool(raised), line, bool(calm))

    def is_far_exceeded(self, row: np.ndarray, *, speed: float) -> bool:
        """Whether a look at any `speed` is beyond what warming up, load or speed could make of all that was seen."""
        over = row - self.highest
        peak = over[:BANDS].max() - _SPEED_LAW * abs(np.log10(speed / self.speed))
        reshaped = peak > max(_SUDDEN_DB, middle(over[:BANDS]) + _SUDDEN_SHAPE_DB)
        return bool(reshaped or over[_IMPULSIVENESS] > _MANY_IMPACTS_DB)

    def _summarise(self) -> None:
        """The spread takes in all the wander seen, warm-up and running in included, bar load and a few stray looks."""
        rows = self.rows.astype(np.float32)
        stray = len(rows) // 12
        self.centre, self.highest = middle(rows.T), np.sort(rows, axis=0)[-1 - stray]
        rise = rows - self.centre
        load = middle(np.column_stack([rise[:, 0], rise[:, _LOW], middle(rise[:, :BANDS])]))
        rise[:, :BANDS] -= load[:, None]
        ordered = np.sort(rise, axis=0)
        spread = (ordered[-1 - stray] - ordered[stray]) / 2.8  # the standard deviation, were they normal
        spread[:BANDS] = np.maximum(spread[:BANDS], middle(spread[:BANDS]))  # a machine that wanders may do so anywhere
        self.spread = spread

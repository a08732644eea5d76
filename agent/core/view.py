"""What a page shows of one sensor."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agent.core.trend import TrendPoint
from agent.diagnosis.lines.average import Average
from agent.diagnosis.verdict import Verdict

_PICTURE_POINTS = 1000


class Picture(NamedTuple):
    """An envelope spectrum, in decibels over its noise."""

    hz: np.ndarray
    db: np.ndarray


@dataclass(frozen=True)
class SensorView:
    sensor: str
    verdict: Verdict
    time: float | None  # stream time of the latest sample
    trend: tuple[TrendPoint, ...]
    envelope: Picture | None


def picture_of(average: Average) -> Picture:
    """Thinned so that every peak keeps its height."""
    heights = average.db[:-1]  # the last bin has no neighbour to gather from
    step = -(-len(heights) // _PICTURE_POINTS)
    starts = np.arange(0, len(heights), step)
    return Picture((starts + (step - 1) / 2) / average.seconds, np.maximum.reduceat(heights, starts))

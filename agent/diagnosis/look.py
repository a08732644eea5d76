"""A look: the unbroken piece of one axis's signal that levels, defect lines and the baseline are measured on."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

FULL_TURNS = 40  # of the shaft, which a look holds if the signal lasts that long
LONGEST_LOOK = 2**20  # samples; bounds a sensor's buffer, and with it the checkpoint


@dataclass(frozen=True)
class Look:
    samples: np.ndarray  # float32 (samples,), finite, within +-1e15
    rate: float
    unit: Literal["g", "raw"]
    age: float  # seconds that the sensor has been watched, at the look's end; never runs back, whatever its clock does
    speeds: np.ndarray | None  # float64 (frames, 2): each frame's centre, in samples from the look's start, and its rpm
    full_scale: float | None = None  # the largest magnitude that the frames' integer type can hold, in `unit`


@lru_cache(maxsize=256)
def look_length(*, rate: float, rpm: float | None) -> int:
    """How many samples a look should have, from the speed at its start."""
    return min(round(full_seconds(rpm) * rate), LONGEST_LOOK)


def full_seconds(rpm: float | None) -> float:
    return max(3.0, FULL_TURNS * 60 / rpm) if rpm else 3.0

"""Why a record is no frame."""

import math
from typing import Literal, NamedTuple, get_args

Reason = Literal[
    "empty", "too_large", "too_deep", "not_json", "bad_field", "bad_sensor", "bad_rate", "bad_length", "not_finite"
]
REASONS: tuple[Reason, ...] = get_args(Reason)

_STRAY_FRAMES = 2  # so many may be rejected in a row though the sensor works


class Rejected(Exception):
    """A record that is no usable frame."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Refusal(NamedTuple):
    """So many `frames` of one sensor in a row were rejected. `why` and the wall `time` are of the latest.

    If no further frame has come when it `lapses`, the sensor is plainly silent.
    """

    why: str
    frames: int
    time: float
    lapses: float = math.inf

    @property
    def persists(self) -> bool:
        return self.frames > _STRAY_FRAMES

"""Why a record is no frame."""

from typing import Literal, NamedTuple, get_args

Reason = Literal[
    "empty", "too_large", "too_deep", "not_json", "bad_field", "bad_sensor", "bad_rate", "bad_length", "not_finite"
]
REASONS: tuple[Reason, ...] = get_args(Reason)


class Rejected(Exception):
    """A record that is no usable frame."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Refusal(NamedTuple):
    """So many `frames` of one sensor in a row were rejected. `why` and the wall `time` are of the latest."""

    why: str
    frames: int
    time: float

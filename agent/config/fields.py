"""How the fields of a frame are spelt, in frames, manifests and the configuration alike."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from agent.config import limits
from models.errors import UserError

_SAMPLE_TYPES = {"float32": "f4", "float64": "f8", "int16": "i2", "int32": "i4"}


@lru_cache(maxsize=64)
def parse_dtype(text: str) -> np.dtype:
    """`int16` is little-endian; `int16be`, `int16-be` and numpy's `>i2` are big-endian."""
    spelling = text.strip().lower()
    for name, code in _SAMPLE_TYPES.items():
        if re.fullmatch(f"<?({name}|{code})([-_ ]?le)?", spelling):
            return np.dtype(f"<{code}")
        if re.fullmatch(f">({name}|{code})|{name}[-_ ]?be", spelling):
            return np.dtype(f">{code}")
    raise UserError(f"dtype {text!r:.40} is not one of {', '.join(_SAMPLE_TYPES)}, with 'be' added for big-endian")


def parse_axes(names: Iterable[str]) -> tuple[str, ...]:
    axes = tuple(name.strip() for name in names)
    named = all(0 < len(axis) <= limits.LONGEST_AXIS_NAME for axis in axes)
    if not (named and 0 < len(set(axes)) == len(axes) <= limits.MOST_AXES):
        raise UserError(f"axes must be 1 to {limits.MOST_AXES} different short names, such as x,y,z")
    return axes


def parse_time(value: str | float) -> float:
    """Epoch seconds from RFC 3339 (UTC if it has no offset) or from epoch seconds."""
    try:
        if isinstance(value, str) and ":" in value:
            moment = datetime.fromisoformat(value.strip().upper())
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        else:
            seconds = float(value)
    except ValueError:
        raise UserError(f"time {value!r:.40} is neither RFC 3339 nor epoch seconds") from None
    if not 0 <= seconds < limits.LATEST_TIME:
        raise UserError(f"time {value!r:.40} is not between 1970 and 9999, if it counts seconds")
    return seconds


def format_time(seconds: float) -> str:
    """RFC 3339 in UTC, to the nearest millisecond."""
    return datetime.fromtimestamp(seconds + 0.0005, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_rpm_range(text: str) -> tuple[float, float] | None:
    """The two speeds of `600-1500`, or None for text that is no range."""
    number = r"(\d{1,7}(?:[.,]\d{1,2})?)"
    found = re.fullmatch(
        rf"\s*{number}\s*(?:rpm)?\s*(?:[-\u2013\u2014~]|\.\.\.?|to)\s*{number}\s*(?:rpm)?\s*", text.lower()
    )
    if not found:
        return None
    lowest, highest = (float(speed.replace(",", ".")) for speed in found.groups())
    if not 0 <= lowest < highest <= limits.HIGHEST_RPM:
        raise UserError(f"the rpm range {text!r:.40} must rise, to {limits.HIGHEST_RPM:.0f} at most: such as 600-1500")
    return lowest, highest

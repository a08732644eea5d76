"""A table may stack several sensors or axes in one column, with another column to tell them apart."""

import re
from collections.abc import Sequence

import numpy as np

from models.errors import UserError

_MOST_KEYS = 64
_LONGEST_CYCLE = 8
_SHORTEST_RUN = 16  # rows
_KEY = re.compile(
    r"(sensor|axis|channel|ch|device|tag|node|field|point)[ _]?(id|name|no|nr|number|index)?|id", re.IGNORECASE
)
_REMARK = re.compile(
    r"(status|state|label|class|comment|note|remark|flag|event|quality|marker|date|datum|time|alarm"
    r"|temp(erature)?|battery|rssi)s?(\b|_)",
    re.IGNORECASE,
)


def is_key(heading: str, cells: Sequence[object], *, numeric: bool) -> bool:
    """Whether a change in this column, judged by its first cells, would be a change of signal.

    Any column of a few recurring words would, unless it is headed as a remark. So would any whose values take turns.
    """
    values = set(cells)
    if not cells or len(values) > min(_MOST_KEYS, len(cells) / 4):
        return False
    if _KEY.fullmatch(heading.strip("_ ")):
        return not numeric or len(values) <= _LONGEST_CYCLE
    period = len(values)
    if 1 < period <= _LONGEST_CYCLE and cells[period:] == cells[:-period]:
        return not numeric or all(str(value).isdecimal() for value in values)
    return not numeric and "" not in values and not _REMARK.search(heading) and not _is_date_or_time(str(cells[0]))


def may_be_key(heading: str, head: np.ndarray) -> bool:
    """Whole numbers that stand still for long may name sensors, but also a load or a switch, so they prove nothing."""
    if not len(head) or _REMARK.search(heading) or not (np.isfinite(head).all() and (head % 1 == 0).all()):
        return False
    return bool(len(set(head)) <= _LONGEST_CYCLE and np.count_nonzero(np.diff(head)) <= len(head) / _SHORTEST_RUN)


def stacked(column: str, first: object, other: object) -> UserError:
    return UserError(
        f"the rows mix several values of {column}, such as {first!r:.40} and {other!r:.40}: give each sensor or axis "
        "a column or a file of its own, or delete that column if they are one signal"
    )


def _is_date_or_time(cell: str) -> bool:
    return bool(re.fullmatch(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}|[AP]M|\d+:\d\d", cell))

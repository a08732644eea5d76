"""Times that are written as text: `2027-01-02T03:04:05.250Z`, `03:04:05,250`, or a spreadsheet's `04:05.2`."""

import re
from datetime import date
from functools import lru_cache

CLOCK = re.compile(r"(?<![\d:+-])(\d{1,2}):(\d\d):(\d\d)(?:[.,:](\d+))?|^\s*()(\d{1,4}):([0-5]\d)[.,](\d+)\s*$")

_HOUR, _DAY = 3600, 86400
_YEAR_FIRST = re.compile(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)")
_DAY_FIRST = re.compile(r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})")  # with slashes, it could be the month


def clock_seconds(cell: str) -> float:
    """Counted from 1970 if the cell has a date that can mean only one day."""
    if not (clock := CLOCK.search(cell)):
        raise ValueError(f"no time in {cell!r}")
    hours, minutes, seconds, fraction = clock.groups()[:4] if clock[1] else clock.groups()[4:]
    midnight = _midnight(cell[: clock.start()])
    return midnight + _HOUR * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")


def clock_period(cell: str) -> float:
    """The seconds after which a clock that is written like this starts again, unless its date moves on."""
    clock = CLOCK.search(cell)
    return _HOUR if clock and not clock[1] else _DAY


@lru_cache(maxsize=16)
def _midnight(text: str) -> int:
    if not (found := _YEAR_FIRST.search(text) or _DAY_FIRST.search(text)):
        return 0
    try:
        day = date(int(found["year"]), int(found["month"]), int(found["day"]))
    except ValueError:  # a logger whose calendar was never set
        return 0
    return (day - date(1970, 1, 1)).days * _DAY

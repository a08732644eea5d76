"""A column of dates, however a person or a spreadsheet wrote them."""

import re
import warnings
from datetime import UTC, datetime

from agent.config.fields import parse_time
from agent.recordings.spelling import parse_number
from models.errors import UserError

_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119; as epoch seconds, these would all be the first day of 1970
_SPREADSHEET_EPOCH = 25_569
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([-/.])\s?(\d{1,2})\2\s?\d{2,4}\b")


def day_comes_first(cells: list[str]) -> bool | None:
    """Whether dates such as 02/03/2027 begin with the day, if any date in the column shows it."""
    dates = [match for cell in cells if (match := _DAY_AND_MONTH.match(cell))]
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)  # no country writes month.day.year
    month_first = any(int(date[3]) > 12 for date in dates)
    return day_first if day_first != month_first else None


def parse_date(text: str, *, day_first: bool | None) -> float:
    """Epoch seconds. A time without a zone is UTC."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z|[-+]\d\d:?\d\d)?", text):
        return parse_time(text)
    number = None if re.fullmatch(r"(19|20)\d{6}(\d{6})?", text) else parse_number(text.replace(",", "."))
    if number is not None:
        if re.search(r"\d[eE]", text):
            raise UserError(f"time {text!r} has lost its last digits in a spreadsheet: write it as 2027-01-31 14:05:00")
        in_days = _SPREADSHEET_DAYS[0] < number < _SPREADSHEET_DAYS[1]
        return parse_time(round((number - _SPREADSHEET_EPOCH) * 86400, 3) if in_days else number)

    from dateutil import parser

    date = _DAY_AND_MONTH.match(text)
    if date and day_first is None and int(date[1]) != int(date[3]):
        raise UserError(f"time {text!r} could begin with the day or the month: write it as 2027-01-31 14:05:00")
    text = re.sub(r"\b(?:UTC|GMT)(?=[-+])", "", text)  # dateutil would take UTC+2 for two hours behind
    try:
        with warnings.catch_warnings(action="error"):  # it only warns of a zone that it does not know
            moment, other = (
                parser.parse(text, default=default, dayfirst=bool(date and day_first))
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
            )
    except (ValueError, OverflowError, Warning):
        moment = other = None
    if moment is None or moment != other:  # they differ if the text leaves out a part of the date
        raise UserError(f"time {text!r:.60} is not a whole date in a known zone: write it as 2027-01-31 14:05:00+01:00")
    return parse_time(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())

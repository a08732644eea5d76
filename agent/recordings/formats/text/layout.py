"""How a text table is laid out, and so how each of its lines is split into cells and read."""

import csv
import math
import re
from dataclasses import dataclass, field
from functools import cached_property

from agent.recordings.formats.contents import names_unit
from agent.recordings.spelling import is_known_unit, parse_number
from agent.recordings.timing.stamps import CLOCK, clock_seconds

_MISSING = re.compile(r"|-+|#?n/?a|null|none|#[a-z/0]+[!?]", re.IGNORECASE)
# A cell may hold two things: `12:00:01.250 -> 0.25` and `ax:0.25`. Group 1 is the first.
STAMP = re.compile(r"(?m)(\d:\d\d:\d\d(?:[.,:]\d+)?Z?\]?|^\d+(?:\.\d+)?(?=: | *->))(?: *-?> *|:?[ \t]+)")
LABEL = re.compile(r"((?<![\w.:+-])[^\W\d]\w{0,40}(?: ?[(\[][^()\[\]\n]{1,12}[)\]])? ?[:=])(?=[ \"]*[-+]?\.?\d)")
DATE_APART = re.compile(r'\b(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?\.\d\d?\.\d{4})([\t ,;|"]++)(?=\d\d?:\d\d:\d\d)')
_QUOTED_LABEL = re.compile(f'"{LABEL.pattern}')
WITH_UNIT = re.compile(r"([-+\u2212]?[\d.,]*\d(?:[eE][-+]?\d+)?) ?([^\W\d].{0,11})")
_FIRST_WORDS = re.compile(r"[#%\s\"]*([^\W\d][^:=\t;,|]*|\*+\w+\*+)")


@dataclass(frozen=True)
class Layout:
    separator: str | None  # None is any run of spaces
    decimal: str = "."
    width: int = 0
    numeric: tuple[int, ...] = ()  # the columns that hold numbers or clock times
    clocks: tuple[int, ...] = ()
    start: int = 0  # lines before the first row of numbers
    titles: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    partings: tuple[re.Pattern[str], ...] = ()  # after these, a separator is missing
    labels: tuple[int, ...] = ()  # the columns that were parted from the values which they name
    suffixes: dict[int, str] = field(default_factory=dict)  # the unit that follows each number of a column
    keys: dict[int, str] = field(default_factory=dict)  # the columns that must keep one value
    codes: dict[int, float] = field(default_factory=dict)  # the columns whose change is worth a note
    dated: bool = False  # the date stands in a column of its own, before the time of day
    timed: bool = False

    def parted(self, text: str) -> str:
        if self.dated:
            text = DATE_APART.sub(r"\1\2\1T", text)  # so that the time's cell tells the day too
        if LABEL in self.partings:
            text = _QUOTED_LABEL.sub(r'\1"', text)  # so that it is parted outside the quotes
        for pattern in self.partings:
            text = pattern.sub(rf"\1{self.separator or ' '}", text)
        return text

    def is_title(self, line: str) -> bool:
        """Whether a line among the rows begins as one of the header does."""
        return _first_words(line) in self._title_words or line in self.titles

    @cached_property
    def _title_words(self) -> set[str]:
        return set(map(_first_words, self.titles)) - {"", *map(_first_words, self.keys.values())}

    def heading(self, column: int) -> str:
        return self.headings[column] if column < len(self.headings) else ""

    def unit(self, column: int) -> str:
        """From the column's own cells, the row of units, or a column after it that holds nothing but a unit."""
        below_heading = self.units[column] if column < len(self.units) else ""
        beside = self.keys.get(column + 1, "")
        is_its_unit = is_known_unit(beside) and (not self.headings or names_unit(self.heading(column + 1)))
        return self.suffixes.get(column) or below_heading or (beside if is_its_unit else "")

    def column_name(self, column: int) -> str:
        named = self.heading(column)
        return repr(named) if named else "the labels" if column in self.labels else f"column {column + 1}"

    def split(self, line: str) -> list[str]:
        line = self.parted(line)
        if '"' in line:
            cells = next(csv.reader([line.strip(" ")], delimiter=self.separator or " ", skipinitialspace=True))
        else:
            cells = line.split(self.separator)
        cells = [cell.strip() for cell in cells]
        for column, suffix in self.suffixes.items():
            if column < len(cells) and (number := WITH_UNIT.fullmatch(cells[column])) and number[2] == suffix:
                cells[column] = number[1]
        return cells

    def value(self, cell: str) -> float | None:
        """A cell's number, or its clock time in seconds; NaN if it is blank, and None if it is text."""
        if (number := parse_number(cell, self.decimal)) is not None:
            return number
        if CLOCK.search(cell):
            return clock_seconds(cell)
        return math.nan if _MISSING.fullmatch(cell) else None

    def holds_numbers(self, line: str) -> bool:
        cells = self.split(line)
        values = [self.value(cells[column]) if column < len(cells) else None for column in self.numeric]
        return None not in values and not all(value != value for value in values)


def _first_words(line: str) -> str:
    """Without a running number, as in `Segment 2`."""
    words = _FIRST_WORDS.match(line)
    return re.sub(r" #?\d+\s*$", "", words[1]) if words else ""


def is_blank(line: str) -> bool:
    return not line.strip(' \t,;|"\x1a\0')

"""How a text table is laid out: its separator, its decimal mark, and where titles and headings give way to numbers."""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from agent.recordings.spelling import OTHER_UNITS, SECONDS, acceleration, parse_number, plain_unit, proven_decimal
from models.errors import UserError

_SAMPLED = 30  # lines from which the layout is judged
_HEADING_ROWS = 8
_MISSING = re.compile(r"|-+|#?n/?a|null|none|#[a-z/0]+[!?]", re.IGNORECASE)
_COMMA_NUMBER = re.compile(r"[-+\u2212]?\d+(,\d+)?([eE][-+]?\d+)?")
_SPLIT = re.compile(r"(?m)(^|,)-0,\d*[1-9]\d*,|,-0,\d*[1-9]\d")  # the halves of -0,25
_CLOCK = re.compile(r"(?<![\d:+-])(\d{1,2}):(\d\d):(\d\d)(?:[.,:](\d+))?")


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

    def split(self, line: str) -> list[str]:
        if '"' in line:
            cells = next(csv.reader([line.strip(" ")], delimiter=self.separator or " ", skipinitialspace=True))
            return [cell.strip() for cell in cells]
        return [cell.strip() for cell in line.split(self.separator)]

    def value(self, cell: str) -> float | None:
        """A cell's number, or its clock time in seconds; NaN if it is blank, and None if it is text."""
        if (number := parse_number(cell, self.decimal)) is not None:
            return number
        if _CLOCK.search(cell):
            return clock_seconds(cell)
        return math.nan if _MISSING.fullmatch(cell) else None

    def holds_numbers(self, line: str) -> bool:
        cells = self.split(line)
        values = [self.value(cells[column]) if column < len(cells) else None for column in self.numeric]
        return None not in values and not all(value != value for value in values)


def clock_seconds(cell: str) -> float:
    """The time of day in a cell such as `2027-01-02T03:04:05.250Z`."""
    if not (clock := _CLOCK.search(cell)):
        raise ValueError(f"no time in {cell!r}")
    return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(f"{clock[3]}.{clock[4] or 0}")


def is_blank(line: str) -> bool:
    return not line.strip(' \t,;|"\x1a\0')


def find_layout(lines: list[str]) -> Layout:
    """Judge the layout from a file's first lines, of which the last are taken to be data."""
    sample = list(islice((line for line in reversed(lines) if not is_blank(line)), _SAMPLED))[::-1]
    for separator in (None,) if _has_decimal_commas(sample, lines) else ("\t", ";", "|", ",", None):
        if separator is None or 2 * sum(separator in line for line in sample) > len(sample):
            layout = _with_columns(Layout(separator), sample)
            if (
                separator == ","
                and all(re.fullmatch(r"[-\d,]+", line) for line in sample)
                and _SPLIT.search("\n".join(lines))
            ):
                raise UserError(
                    "commas serve both as decimal marks and between columns: save it with semicolons or points"
                )
            if layout.numeric:
                return _with_headings(layout, lines)
    raise UserError("no rows of numbers were found; text, MAT, WAV, NPY, TDMS and UFF58 files can be read")


def _has_decimal_commas(sample: list[str], lines: list[str]) -> bool:
    """Whether `0,25` is one number rather than two."""
    rows = [row for row in map(str.split, sample) if all(map(_COMMA_NUMBER.fullmatch, row))]
    if 2 * len(rows) <= len(sample) or "\t" in sample[len(sample) // 2]:
        return False
    if len(rows[0]) > 1 or all(re.search(r",\d$|^\D?\d\d?,\d{3,}$", row[0]) for row in rows):
        return True
    return any(re.match(r"\s*(-0,|[-+]?\d+,(0\d|\d+[eE]))", line) for line in lines[len(lines) // 4 :])


def _with_columns(layout: Layout, sample: list[str]) -> Layout:
    rows = [layout.split(line) for line in sample]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    layout = replace(layout, width=width, decimal=_decimal(columns))
    numeric, clocks = [], []
    for index, cells in enumerate(columns):
        values = [layout.value(cell) for cell in cells]
        if 2 * sum(value is not None and value == value for value in values) > len(cells):
            numeric.append(index)
            clocks += [index] if _CLOCK.search(cells[len(cells) // 2]) else []
    return replace(layout, numeric=tuple(numeric), clocks=tuple(clocks))


def _decimal(columns: list[tuple[str, ...]]) -> str:
    if proven := proven_decimal(cell for column in columns for cell in column[len(column) // 2 :]):
        return proven
    marked = [cell for column in columns for cell in column if re.fullmatch(r"[-+]?\d{1,3}[.,]\d{3}", cell)]
    if not marked:
        return "."
    return "," if ("," in marked[-1]) != any(map(_is_grouped, columns)) else "."


def _is_grouped(column: tuple[str, ...]) -> bool:
    """Beside 987, 1.234 is a count with its thousands grouped."""
    shapes = {re.sub(r"\d", "9", cell.lstrip("+-").replace(",", ".")) for cell in column}
    return {"999", "9.999"} <= shapes and "999.999" not in shapes


def _with_headings(layout: Layout, lines: list[str]) -> Layout:
    start = _first_row(layout, lines)
    titles = [line for line in lines[:start] if not is_blank(line) and not re.fullmatch(r"[-=_+|\s]+", line)]
    if layout.width > 1 and layout.split(lines[start]) == [str(n) for n in range(layout.width)]:
        start += 1  # the headings that pandas gives to unnamed columns

    rows: list[list[str]] = []
    for line in reversed(titles[-_HEADING_ROWS:]):
        cells = _heading_cells(layout, line)
        if len(cells) <= layout.numeric[-1] or len(rows) == 2 or (rows and not _are_units(rows[0])):
            break
        if not (len(cells) > 2 and cells[0] and all(parse_number(cell) is not None for cell in cells[1:])):
            rows.insert(0, cells)  # else it is a setting of each channel, such as its rate
    headings, units = [*rows, [], []][:2]
    return replace(layout, start=start, titles=tuple(titles), headings=tuple(headings), units=tuple(units))


def _first_row(layout: Layout, lines: list[str]) -> int:
    """A title can look like a row of numbers, but several in a row do not. A flawed row among the first is a row."""
    run: list[int] = []
    for number, line in enumerate(lines):
        if is_blank(line):
            continue
        run = [*run, number] if layout.holds_numbers(line) or _is_flawed_row(layout, line) else []
        if len(run) == 4:
            break
    if not run:
        raise UserError("the file is truncated, or has too few rows of numbers")
    return run[0]


def _is_flawed_row(layout: Layout, line: str) -> bool:
    """Whether it is a row but for one cell, which still has a decimal number in it, as `ca. 0.25` does."""
    cells = layout.split(line)
    flawed = [cells[n] for n in layout.numeric if layout.value(cells[n]) is None] if len(cells) == layout.width else []
    return len(flawed) == 1 < len(layout.numeric) and bool(re.search(r"\d[.,]\d", flawed[0]))


def _heading_cells(layout: Layout, line: str) -> list[str]:
    line = line.lstrip("#% ")
    if layout.separator or '"' in line:
        return layout.split(line)
    splits = (
        [line.strip()],
        re.split(r"\s{2,}|\t", line.strip()),
        re.split(r"\s+(?![(\[])", line.strip()),
        line.split(),
    )
    return next((cells for cells in splits if len(cells) == layout.width), [])


def _are_units(cells: list[str]) -> bool:
    bracketed = (re.fullmatch(r"[(\[].*[)\]]", cell) for cell in cells)
    known = (acceleration(cell) or plain_unit(cell) in (*SECONDS, *OTHER_UNITS, "hz") for cell in cells)
    return any(bracketed) or any(known)

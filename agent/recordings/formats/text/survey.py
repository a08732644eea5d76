"""Finding a table's layout: its separator, its decimal mark, and where titles and headings give way to numbers."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice, takewhile

from agent.recordings.formats.text.layout import DATE_APART, LABEL, STAMP, WITH_UNIT, Layout, is_blank
from agent.recordings.spelling import is_known_unit, parse_number, proven_decimal
from agent.recordings.timing.stamps import CLOCK
from models.errors import UserError

_SAMPLED = 30  # lines from which the layout is judged
_HEADING_ROWS = 8
_COMMA_NUMBER = re.compile(r"[-+\u2212]?\d+(,\d+)?([eE][-+]?\d+)?")
_SPLIT = re.compile(r"(?m)(^|,)-0,\d*[1-9]\d*,|,-0,\d*[1-9]\d")  # the halves of -0,25


def find_layout(lines: list[str]) -> Layout:
    """Judge the layout from a file's first lines, of which the last are taken to be data."""
    sample = list(islice((line for line in reversed(lines) if not is_blank(line)), _SAMPLED))[::-1]
    commas = _has_decimal_commas(list(map(_after_stamp, sample)), lines)
    for separator in (None,) if commas else ("\t", ";", "|", ",", None):
        if separator is None or 2 * sum(separator in line for line in sample) > len(sample):
            layout = _with_suffixes(_with_partings(Layout(separator), sample), sample)
            layout = _with_columns(layout, sample)
            if (
                separator == ","
                and all(re.fullmatch(r"[-\d,]+", line) for line in sample)
                and _SPLIT.search("\n".join(lines))
            ):
                raise UserError(
                    "commas serve both as decimal marks and between columns: save it with semicolons or points"
                )
            if len(layout.numeric) > len(layout.clocks):
                return _with_labels(_with_headings(layout, lines), sample)
    example = f", only lines such as {sample[len(sample) // 2].strip()!r:.60}" if sample else ""
    raise UserError(f"no rows of numbers were found{example}")


def _after_stamp(line: str) -> str:
    return line[stamp.end() :] if (stamp := STAMP.search(line)) and "\t" not in line else line


def _has_decimal_commas(sample: list[str], lines: list[str]) -> bool:
    """Whether `0,25` is one number rather than two."""
    rows = [row for row in map(str.split, sample) if row and all(map(_COMMA_NUMBER.fullmatch, row))]
    if 2 * len(rows) <= len(sample) or "\t" in sample[len(sample) // 2]:
        return False
    lines = list(map(_after_stamp, lines))
    later = lines[len(lines) // 4 :]
    if len(rows[0]) > 1 or any(re.match(r"\s*(-0,|[-+]?\d+,\d+[eE])", line) for line in later):
        return True
    heading = _last_heading(lines)
    names_two = len(heading) == 2 and (_are_units(heading[:1]) or not _are_units(heading[1:]))
    if any(re.match(r"\s*[-+]?\d+,0\d", line) for line in later):  # decimals, unless a logger pads its counts
        return not (names_two and all(re.fullmatch(r"[^\W\d]\w*", cell) for cell in heading))
    if not all(re.search(r",\d$|^\D?\d\d?,\d{3,}$", row[0]) for row in rows):
        return False
    # Nothing in `25,1500` itself tells, so the heading must.
    if heading:
        return not names_two
    raise UserError(
        f"{rows[0][0]!r} could be one number or two: add a line of headings, with a comma in it if they are two"
    )


def _last_heading(lines: list[str]) -> list[str]:
    """The cells between the commas of the last line above the numbers. A comment counts only if all lines are."""
    above = takewhile(lambda line: not _COMMA_NUMBER.fullmatch(line.strip()), lines)
    titles = [line.strip().rstrip(",") for line in above if not is_blank(line)]
    titles = [line for line in titles if not line.startswith("#")] or titles
    return titles[-1].split(",") if titles else []


def _with_suffixes(layout: Layout, sample: list[str]) -> Layout:
    rows = [layout.split(line) for line in sample]
    numbers = ((column, WITH_UNIT.fullmatch(cell)) for cells in rows for column, cell in enumerate(cells))
    found = Counter((column, number[2]) for column, number in numbers if number and is_known_unit(number[2]))
    return replace(layout, suffixes={column: unit for (column, unit), count in found.items() if 2 * count > len(rows)})


def _with_partings(layout: Layout, sample: list[str]) -> Layout:
    rows = [layout.split(line) for line in sample]
    after_stamps = {cell[stamp.end() :] for cells in rows for cell in cells if (stamp := STAMP.search(cell))}
    stamped = sum(bool(re.search(r"\d", rest)) for rest in after_stamps) > 1  # one alone may be a time zone
    labelled = 2 * sum(any(map(LABEL.search, cells)) for cells in rows) > len(rows)
    dates = (date for line in sample if (date := DATE_APART.search(line)))
    dated = any((layout.separator or " ") in date[2] for date in dates)
    return replace(layout, partings=(STAMP,) * stamped + (LABEL,) * labelled, dated=dated)


def _with_labels(layout: Layout, sample: list[str]) -> Layout:
    """In rows of `label: value`, the labels are the headings."""
    cells = next((cells for cells in map(layout.split, sample[len(sample) // 2 :]) if len(cells) == layout.width), [])
    labels = [n for n, cell in enumerate(cells) if cell.endswith((":", "=")) and n + 1 in layout.numeric]
    labels = [column for column in labels if column not in layout.numeric]
    if not labels:
        return layout
    headings = tuple(cells[n - 1].rstrip(":= ") if n - 1 in labels else "" for n in range(layout.width))
    return replace(layout, headings=headings, units=(), labels=tuple(labels) if LABEL in layout.partings else ())


def _with_columns(layout: Layout, sample: list[str]) -> Layout:
    rows = [layout.split(line) for line in sample]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    layout = replace(layout, width=width, decimal=_decimal(columns))
    numeric, clocks = [], []
    for index, cells in enumerate(columns):
        values = [layout.value(cell) for cell in cells]
        numbers = sum(value is not None and value == value for value in values)
        misspelt = sum(v is None and bool(re.search(r"\d[.,]\d", cell)) for v, cell in zip(values, cells, strict=True))
        if numbers and 2 * (numbers + misspelt) > len(cells):
            numeric.append(index)
            clocks += [index] if CLOCK.search(cells[len(cells) // 2]) else []
    for column in clocks if len(numeric) > len(clocks) else []:
        _check_clock_stands_alone(columns[column])
    return replace(layout, numeric=tuple(numeric), clocks=tuple(clocks))


def _check_clock_stands_alone(cells: tuple[str, ...]) -> None:
    rests = {cell[clock.end() :] for cell in cells if (clock := CLOCK.search(cell))}
    if len(rests) > 2:  # a zone or a date may change once
        raise UserError(f"{cells[len(cells) // 2]!r:.60} holds a time and a value: put a separator between them")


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
        raise UserError("too few rows of numbers were found")
    return run[0]


def _is_flawed_row(layout: Layout, line: str) -> bool:
    """Whether it is a row but for one cell, which still has a number in it, as `ca. 0.25` does."""
    cells = layout.split(line)
    flawed = [cells[n] for n in layout.numeric if layout.value(cells[n]) is None] if len(cells) == layout.width else []
    if not len(flawed) == 1 < len(layout.numeric):
        return False
    begins_as_a_row = bool(cells[layout.numeric[0]]) and flawed[0] != cells[layout.numeric[0]]
    has_decimals = any(re.search(r"\d[.,]\d", cell) for cell in cells)
    return (begins_as_a_row or has_decimals) and bool(re.search(r"(?<![\w/^])\d", flawed[0]))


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
    bracketed = (re.fullmatch(r"[(\[].*[)\]]|-", cell) for cell in cells)
    known = (is_known_unit(cell) for cell in cells if cell.lower() != "n")
    return any(bracketed) or any(known)

"""Tables with named columns in a CSV file, as typed or as saved by a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agent.config import limits
from agent.recordings.spelling import open_text, parse_number, proven_decimal, split_unit
from models.errors import UserError

RANGES = {
    "rate": (limits.LOWEST_RATE, limits.HIGHEST_RATE),
    "rpm": (0, limits.HIGHEST_RPM),
    "scale": (-limits.LARGEST_SAMPLE, limits.LARGEST_SAMPLE),
    "pulses": (1, 10**6),
}

_FACTORS = {("rate", "khz"): 1000, ("rpm", "hz"): 60}
_LARGEST = 2**27  # bytes
_HEADER_WITHIN = 50  # lines
_TOTAL = re.compile(r"((grand |sub)?totals?|sum(me)?|gesamt|count|average|mean)\b[\w :]{0,40}", re.IGNORECASE)

Cells = dict[str, str]


class Form(NamedTuple):
    """One kind of sheet. It must have the first of its `columns`."""

    name: str
    columns: tuple[str, ...]
    lists: str


class Header(NamedTuple):
    lines_above: int
    separator: str
    names: list[str]


@dataclass(frozen=True)
class Sheet:
    path: Path
    form: Form
    rows: dict[int, Cells]  # the filled cells of each, by line number
    decimal: str | None
    other_columns: list[str]

    def without_totals(self, may_be_total: Callable[[Cells], bool]) -> dict[int, Cells]:
        """The rows, less those at the end in which a spreadsheet sums up the others."""
        rows = dict(self.rows)
        for cells in reversed(self.rows.values()):
            if not (_TOTAL.fullmatch(cells.get(self.form.columns[0], "")) and may_be_total(cells)):
                return rows
            rows.popitem()
        raise UserError(f"{self.path}: it lists no {self.form.lists}")

    def number(self, name: str, text: str) -> float:
        """`12,000` is twelve thousand if twelve is out of range, or if another cell shows that the mark is a point."""
        digits, unit = re.split(r"(?i)\s*(k?hz|rpm|$)", text)[:2]
        low, high = RANGES[name]
        factor = _FACTORS.get((name, unit.lower()), 1)
        numbers = {mark: parse_number(digits, mark) for mark in ".,"}
        values = {mark: n * factor for mark, n in numbers.items() if n is not None}
        possible = {mark: value for mark, value in values.items() if low <= value <= high}
        if not possible:
            raise UserError(f"{name} {text!r:.40} is not a number from {low:g} to {high:g}")
        if self.decimal in possible:
            return possible[self.decimal]
        if len(set(possible.values())) > 1:
            choices = " or ".join(f"{value:g}" for value in possible.values())
            raise UserError(
                f"{name} {text!r} could be {choices}: write it without a mark for thousands, or with more decimals"
            )
        return next(iter(possible.values()))


def read_sheet(path: Path, form: Form) -> Sheet:
    try:
        text = _read_text(path, form)
        header = _checked(find_header(text, form), form)
        rows = _read_rows(text, header, form)
    except (UserError, csv.Error) as error:
        raise UserError(f"{path}: {error}") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    decimal = _decimal(list(rows.values())) or ("." if header.separator == "," else None)
    return Sheet(path, form, rows, decimal, [name for name in header.names if name and name not in form.columns])


def find_header(text: str, form: Form) -> Header | None:
    key, headers = form.columns[0], []
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]):
        for separator in ",;\t|" if key in line.lower() else "":
            headings = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            headers.append(Header(number, separator, [_column(heading, form) for heading in headings]))
    headed = [header for header in headers if key in header.names]
    return max(headed, key=lambda header: sum(name in form.columns for name in header.names), default=None)


def means_nothing(cell: str) -> bool:
    return bool(re.fullmatch(r"-|#?n/a|na|nan|null", cell, re.IGNORECASE))


def as_name(cell: str) -> str:
    """A column of numbers with blanks in it is saved as 6205.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def _read_text(path: Path, form: Form) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods") or path.stat().st_size > _LARGEST:
        raise UserError(f"{form.name} is a CSV file of at most {_LARGEST // 2**20} MiB: save the sheet as CSV")
    with open_text(path, judged_by=_LARGEST) as file:
        return file.read()


def _checked(header: Header | None, form: Form) -> Header:
    key, *others = form.columns
    if header is None:
        raise UserError(f"{form.name} needs a heading `{key}`, and may have {', '.join(others)}")
    if twice := [name for name in form.columns if header.names.count(name) > 1]:
        raise UserError(f"two columns are headed `{twice[0]}`")
    return header


def _read_rows(text: str, header: Header, form: Form) -> dict[int, Cells]:
    skipped, separator, names = header
    body = text.split("\n", skipped)[-1] + "\n\n"  # an open quote takes in this ending too
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True)
    rows, line, last_line = {}, skipped, body.count("\n")
    for cells in reader:
        if cells and cells[-1].endswith("\n\n") and reader.line_num == last_line:
            raise UserError(f"line {line + 1} opens a quote that is never closed")
        line, cells = skipped + reader.line_num, [cell.replace("\0", "").strip() for cell in cells]
        if not any(cells) or [_column(cell, form) for cell in cells] == names:
            continue
        if cells[0].startswith("# ") and not any(cells[1:]):
            continue
        if any(cells[len(names) :]):
            raise UserError(f"line {line} has more cells than there are headings: quote those that hold {separator!r}")
        named = zip(names, cells, strict=False)
        if row := {name: cell.removeprefix("'") for name, cell in named if cell and name in form.columns}:
            rows[line] = row
    return rows


def _decimal(rows: list[Cells]) -> str | None:
    for row in rows:
        if grouped := re.fullmatch(r"\d\d?([.,])\d{3}", row.get("rate", "")):  # no rate is below 100
            return "." if grouped[1] == "," else ","
    return proven_decimal(row[name] for row in rows for name in RANGES if name in row)


def _column(heading: str, form: Form) -> str:
    heading = heading.strip(" \t\xa0#").casefold()
    joined = re.sub(r"[\s-]+", "_", heading)
    return joined if joined in form.columns else split_unit(heading)[0]

"""Manifests: the CSV files that describe a set of recordings, as typed or as saved by a spreadsheet."""

import csv
import io
import re
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from agent.config import limits
from agent.config.fields import format_time, parse_rpm_range
from agent.config.units import parse_unit
from agent.diagnosis.verdict import Part
from agent.recordings.dates import day_comes_first, parse_date
from agent.recordings.entry import Entry
from agent.recordings.spelling import open_text, parse_number, proven_decimal, split_unit
from models.errors import UserError

COLUMNS = tuple(field.name for field in fields(Entry) if field.name not in ("source", "rpm_range"))

_LARGEST = 2**27  # bytes
_HEADER_WITHIN = 50  # lines
_RANGES = {
    "rate": (limits.LOWEST_RATE, limits.HIGHEST_RATE),
    "rpm": (0, limits.HIGHEST_RPM),
    "scale": (-limits.LARGEST_SAMPLE, limits.LARGEST_SAMPLE),
    "pulses": (1, 10**6),
}
_TOTAL = re.compile(r"((grand |sub)?totals?|sum(me)?|gesamt|count|average|mean)\b[\w :]{0,40}", re.IGNORECASE)
_FORMULA = re.compile(r"[-=+@'\s]")  # a spreadsheet would run a cell that begins so; it would turn 007 into 7


def read_manifest(path: Path | str) -> list[Entry]:
    path = Path(path)
    try:
        rows, separator = _read_rows(path)
    except (UserError, csv.Error) as error:
        raise UserError(f"{path}: {error}") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    decimal = _decimal(list(rows.values())) or ("." if separator == "," else None)
    day_first = day_comes_first([row["time"] for row in rows.values() if "time" in row])
    entries = []
    for line, row in rows.items():
        try:
            if "path" not in row:
                raise UserError("it has no path")
            rpm_range = parse_rpm_range(row.get("rpm", ""))
            cells = {name: text for name, text in row.items() if not (name == "rpm" and rpm_range)}
            values = {name: _parse(name, text, path.parent, decimal, day_first) for name, text in cells.items()}
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
        entries.append(Entry(source=row["path"], rpm_range=rpm_range, **values))
    return entries


def is_manifest(path: Path) -> bool:
    try:
        with open_text(path) as file:
            return _find_header(file.read(2**16)) is not None
    except (UserError, csv.Error):
        return False


def write_manifest(path: Path, entries: list[Entry]) -> None:
    """Write a new file with the columns in use, and `label`. Paths must lie below its folder."""
    names = [
        name for name in COLUMNS if name in ("path", "label") or any(getattr(e, name) is not None for e in entries)
    ]
    with path.open("x", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel misreads all but ASCII
        writer = csv.writer(file)
        writer.writerow(names)
        writer.writerows([_cell(name, getattr(entry, name), path.parent) for name in names] for entry in entries)


def _read_rows(path: Path) -> tuple[dict[int, dict[str, str]], str]:
    """The filled cells of each row, by line number, and the separator."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods") or path.stat().st_size > _LARGEST:
        raise UserError(f"a manifest is a CSV file of at most {_LARGEST // 2**20} MiB: save the sheet as CSV")
    with open_text(path, judged_by=_LARGEST) as file:
        text = file.read()
    if not (header := _find_header(text)):
        raise UserError(f"a manifest needs a heading `path`, and may have {', '.join(COLUMNS[1:])}")
    skipped, separator, names = header
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise UserError(f"two columns are headed `{twice[0]}`")

    reader = csv.reader(io.StringIO(text.split("\n", skipped)[-1]), delimiter=separator, skipinitialspace=True)
    rows = {}
    for cells in reader:
        line, cells = skipped + reader.line_num, [cell.replace("\0", "").strip() for cell in cells]
        if (
            not any(cells)
            or [_column(cell) for cell in cells] == names
            or (cells[0][:2] == "# " and not any(cells[1:]))
        ):
            continue
        if any(cells[len(names) :]):
            raise UserError(f"line {line} has more cells than there are headings: quote those that hold {separator!r}")
        if row := {name: _text(cell) for name, cell in zip(names, cells, strict=False) if cell and name in COLUMNS}:
            rows[line] = row
    while rows and _is_total(rows[max(rows)], path.parent):
        rows.popitem()
    if not rows:
        raise UserError("it lists no recordings")
    return rows, separator


def _is_total(row: dict[str, str], folder: Path) -> bool:
    """Whether it is one of the rows in which a spreadsheet sums up the others."""
    words = row.get("path", "")
    return bool(_TOTAL.fullmatch(words)) and not (folder / words).exists()


def _find_header(text: str) -> tuple[int, str, list[str]] | None:
    """The lines above the headings, the separator, and the headings."""
    candidates = [
        (
            number,
            separator,
            [_column(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))],
        )
        for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN])
        if "path" in line.lower()
        for separator in ",;\t|"
    ]
    headed = [candidate for candidate in candidates if "path" in candidate[2]]
    return max(headed, key=lambda candidate: sum(name in COLUMNS for name in candidate[2]), default=None)


def _decimal(rows: list[dict[str, str]]) -> str | None:
    for row in rows:
        if grouped := re.fullmatch(r"\d\d?([.,])\d{3}", row.get("rate", "")):  # no rate is below 100
            return "." if grouped[1] == "," else ","
    return proven_decimal(row[name] for row in rows for name in _RANGES if name in row)


def _column(heading: str) -> str:
    heading = heading.strip(" \t\xa0#").casefold()
    return heading if heading in COLUMNS else split_unit(heading)[0]


def _parse(name: str, text: str, folder: Path, decimal: str | None, day_first: bool | None) -> Any:
    if name in ("path", "speed"):
        return folder / text.replace("\\", "/")
    if name != "sensor" and re.fullmatch(r"-|#?n/a|na|nan|null", text, re.IGNORECASE):
        return None
    if name in _RANGES:
        number = _number(name, text, decimal)
        return int(number) if name == "pulses" else number
    if name == "time":
        return parse_date(text, day_first=day_first)
    if name == "unit":
        return parse_unit(text)
    if name == "label":
        known = re.sub(r"[\s-]+", "_", text.casefold())
        return known if known in ("healthy", *get_args(Part)) else text
    if name in ("channel", "bearing", "tacho"):
        return re.sub(r"^(\d+)[.,]0+$", r"\1", text)  # a column of numbers with blanks in it is saved as 6205.0
    return text


def _number(name: str, text: str, decimal: str | None) -> float:
    """`12,000` is twelve thousand if twelve is out of range, or if another cell shows that the mark is a point."""
    digits, unit = re.split(r"(?i)\s*(k?hz|rpm|$)", text)[:2]
    low, high = _RANGES[name]
    numbers = {mark: parse_number(digits, mark) for mark in ".,"}
    values = {mark: n * (1000 if unit.lower() == "khz" else 1) for mark, n in numbers.items() if n is not None}
    possible = {mark: value for mark, value in values.items() if low <= value <= high}
    if not possible:
        raise UserError(f"{name} {text!r:.40} is not a number from {low:g} to {high:g}")
    if decimal in possible:
        return possible[decimal]
    if len(set(possible.values())) > 1:
        choices = " or ".join(f"{value:g}" for value in possible.values())
        raise UserError(
            f"{name} {text!r} could be {choices}: write it without a mark for thousands, or with more decimals"
        )
    return next(iter(possible.values()))


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") else cell


def _cell(name: str, value: Any, folder: Path) -> str:
    if value is None:
        return ""
    if name == "time":
        return format_time(value)
    if isinstance(value, float | int):
        return repr(value).removesuffix(".0")
    text = value.relative_to(folder).as_posix() if isinstance(value, Path) else value
    return f"'{text}" if _FORMULA.match(text) or (name == "sensor" and text[:1].isdigit()) else text

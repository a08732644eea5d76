"""Manifests: the CSV files that describe a set of recordings, as typed or as saved by a spreadsheet."""

import csv
import re
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from agent.config.fields import format_time, parse_rpm_range
from agent.config.units import parse_unit
from agent.diagnosis.verdict import Part
from agent.recordings.dates import day_comes_first, parse_date
from agent.recordings.entry import Entry
from agent.recordings.sheet import RANGES, Form, Sheet, as_name, find_header, means_nothing, read_sheet
from agent.recordings.spelling import open_text
from models.errors import UserError

COLUMNS = tuple(field.name for field in fields(Entry) if field.name not in ("source", "rpm_range"))

_FORM = Form("a manifest", COLUMNS, "recordings")
_FORMULA = re.compile(r"[-=+@'\s]")  # a spreadsheet would run a cell that begins so; it would turn 007 into 7


def read_manifest(path: Path | str) -> list[Entry]:
    path = Path(path)
    sheet = read_sheet(path, _FORM)
    rows = sheet.without_totals(lambda row: not (path.parent / row["path"]).exists())
    day_first = day_comes_first([row["time"] for row in rows.values() if "time" in row])
    entries = []
    for line, row in rows.items():
        try:
            if "path" not in row:
                raise UserError("it has no path")
            rpm_range = parse_rpm_range(row.get("rpm", ""))
            cells = {name: text for name, text in row.items() if not (name == "rpm" and rpm_range)}
            values = {name: _parse(name, text, sheet, day_first) for name, text in cells.items()}
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
        entries.append(Entry(source=row["path"], rpm_range=rpm_range, **values))
    return entries


def is_manifest(path: Path) -> bool:
    try:
        with open_text(path) as file:
            return find_header(file.read(2**16), _FORM) is not None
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


def _parse(name: str, text: str, sheet: Sheet, day_first: bool | None) -> Any:
    if name in ("path", "speed"):
        return sheet.path.parent / text.replace("\\", "/")
    if name != "sensor" and means_nothing(text):
        return None
    if name in RANGES:
        number = sheet.number(name, text)
        return int(number) if name == "pulses" else number
    if name == "time":
        return parse_date(text, day_first=day_first)
    if name == "unit":
        return parse_unit(text)
    if name == "label":
        known = re.sub(r"[\s-]+", "_", text.casefold())
        return known if known in ("healthy", *get_args(Part)) else text
    if name in ("channel", "bearing", "tacho"):
        return as_name(text)
    return text


def _cell(name: str, value: Any, folder: Path) -> str:
    if value is None:
        return ""
    if name == "time":
        return format_time(value)
    if isinstance(value, float | int):
        return repr(value).removesuffix(".0")
    text = value.relative_to(folder).as_posix() if isinstance(value, Path) else value
    return f"'{text}" if _FORMULA.match(text) or (name == "sensor" and text[:1].isdigit()) else text

"""Excel and OpenDocument workbooks, through calamine. Each sheet is read as a text table."""

import io
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook

from agent.recordings.formats.arrays import SHORTEST_SIGNAL
from agent.recordings.formats.contents import Contents
from agent.recordings.formats.text import read_table
from agent.recordings.timing.stretches import Gap
from models.errors import UserError


def read(path: Path) -> Contents:
    sheets = _tables(path)
    if len(sheets) == 1:
        return sheets.popitem()[1]
    places = [(name, index) for name, sheet in sheets.items() for index in range(len(sheet.channels))]
    channels = [
        replace(channel, name=f"{name}/{channel.name}", table=name)
        for name, sheet in sheets.items()
        for channel in sheet.channels
    ]
    notes: list[str] = []

    def read_columns(indices: list[int]) -> Iterator[np.ndarray | Gap]:
        if len({places[index][0] for index in indices}) > 1:
            raise UserError("these channels are on different sheets, so they are not one recording")
        sheet = sheets[places[indices[0]][0]]
        yield from sheet.read([places[index][1] for index in indices])
        notes.extend(sheet.notes)

    return Contents(channels, read_columns, notes=notes)


def _tables(path: Path) -> dict[str, Contents]:
    """The sheets that hold samples. Beside those, one that is short or unreadable is taken for notes."""
    tables, complaint = {}, f"no sheet has {SHORTEST_SIGNAL} rows"
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            if len(rows) < SHORTEST_SIGNAL:
                continue
            try:
                tables[name] = read_table(partial(io.StringIO, _as_text(rows)))
            except UserError as error:
                complaint = f"sheet {name!r}: {error}"
    if not tables:
        raise UserError(complaint)
    return tables


def _as_text(rows: list[list[Any]]) -> str:
    stamped = {column for row in rows for column, value in enumerate(row) if isinstance(value, datetime)}
    lines = ("\t".join(_cell(value, stamped=column in stamped) for column, value in enumerate(row)) for row in rows)
    return "\n".join(lines) + "\n"


def _cell(value: object, *, stamped: bool) -> str:
    if stamped and type(value) is date:  # calamine gives midnight as a date
        return f"{value} 00:00:00"
    return repr(value).removesuffix(".0") if isinstance(value, float) else " ".join(str(value).split())

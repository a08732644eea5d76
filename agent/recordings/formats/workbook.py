"""Excel and OpenDocument workbooks, through calamine. Each sheet is read as a text table."""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook

from agent.recordings.clock import Gap
from agent.recordings.formats.arrays import SHORTEST_SIGNAL
from agent.recordings.formats.contents import Contents
from agent.recordings.formats.text import read_table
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
            text = "".join("\t".join(map(_cell, row)) + "\n" for row in rows)
            try:
                tables[name] = read_table(partial(io.StringIO, text))
            except UserError as error:
                complaint = f"sheet {name!r}: {error}"
    if not tables:
        raise UserError(complaint)
    return tables


def _cell(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else " ".join(str(value).split())

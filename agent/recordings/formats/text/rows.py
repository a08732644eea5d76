"""A table's rows as numbers. Stretches that are not `plain` are read line by line."""

import math
from collections.abc import Iterator
from itertools import groupby, starmap
from typing import TextIO

import numpy as np

from agent.recordings.formats.stacking import stacked
from agent.recordings.formats.text.layout import Layout, is_blank
from agent.recordings.formats.text.plain import parse_chunk, parse_plain
from agent.recordings.formats.text.titles import is_setting
from agent.recordings.timing.stretches import Gap
from models.errors import UserError

_CHUNK = 2**20  # characters
_CUT_ROW = "the last row is cut short, and was left out"
_REPEATED_HEADER = "the header is repeated among the rows, which were read as one recording"


def read_rows(file: TextIO, layout: Layout, columns: list[int], notes: list[str]) -> Iterator[np.ndarray | Gap]:
    """What is passed over is added to `notes`. In a table with times, a `Gap` stands for each repeated header."""
    for _ in range(layout.start):
        file.readline()
    number, careful = layout.start + 1, _LineReader(layout, columns)
    codes = {column: code for column, code in layout.codes.items() if column not in columns}
    before = ""
    while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
        number += before.count("\n")  # only now, so that a file of one chunk is not counted at all
        before = chunk
        if not chunk.endswith("\n") and _ends_in_a_cut_number(layout, chunk.rsplit("\n", 200)[1:]):
            chunk = chunk[: chunk.rindex("\n") + 1]
            notes.append(_CUT_ROW)
        block = None if careful.complaint else parse_chunk(layout, chunk, columns)
        yield from careful.parse(chunk.split("\n"), first=number) if block is None else [block]
        if change := _change_of_code(layout, chunk, codes):
            notes.append(change)
            codes = {}
    notes += careful.notes


def first_values(layout: Layout, lines: list[str], column: int) -> np.ndarray:
    """A column's values in some lines, with NaN for whatever is no number."""
    if (block := parse_plain(layout, "\n".join(lines), [column])) is not None:
        return block[0]
    rows = (layout.split(line) for line in lines if not is_blank(line) and not layout.is_title(line))
    return np.array([layout.value(cells[column]) for cells in rows if len(cells) > column], float)


def _change_of_code(layout: Layout, chunk: str, codes: dict[int, float]) -> str | None:
    for column, code in codes.items():
        values = first_values(layout, chunk.split("\n"), column)
        if len(others := values[np.isfinite(values) & (values != code)]):
            change = f"{layout.column_name(column)} changes from {code:g} to {others[0]:g}"
            return f"all rows were read as one signal, though {change}: if it names sensors, give each a file"
    return None


class _LineReader:
    """Lines without samples may end the table, as a footer does. `complaint` is raised if samples follow them."""

    def __init__(self, layout: Layout, columns: list[int]) -> None:
        self.complaint = ""
        self.notes: list[str] = []
        self._layout, self._columns = layout, columns
        self._in_header = False

    def parse(self, lines: list[str], *, first: int) -> Iterator[np.ndarray | Gap]:
        numbered = ((number, line) for number, line in enumerate(lines, first) if not is_blank(line))
        for is_header, group in groupby(numbered, lambda each: self._layout.is_title(each[1])):
            if is_header:
                for number, line in group:
                    self._title(number, line)
                yield from [Gap(0.0)] if self._layout.timed else []
            else:
                rows = filter(None, starmap(self._row, group))
                yield np.array(list(rows), float).reshape(-1, len(self._columns)).T

    def _title(self, number: int, line: str) -> None:
        if line not in self._layout.titles and is_setting(line, self._layout):
            self._complain(f"line {number} changes a setting or a heading: {line.strip()!r:.80}")
        self._in_header = True

    def _row(self, number: int, line: str) -> list[float] | None:
        layout, cells = self._layout, self._layout.split(line)
        if len(cells) > layout.numeric[0] and layout.value(cells[layout.numeric[0]]) is None:
            if not line.lstrip().startswith("#"):
                self._complain(f"line {number} has no number where a sample should be: {line.strip()!r:.80}")
            return None
        if len(cells) <= layout.numeric[-1] or any(cells[layout.width :]):
            self._misshapen(number, cells)
            return None
        values = [value for n in self._columns if (value := layout.value(cells[n])) is not None]
        if len(values) < len(self._columns) or not all(map(math.isfinite, values)):
            self._complain(f"line {number} has no number where a sample should be: {line.strip()!r:.80}")
            return None
        self._accept(cells)
        return values

    def _misshapen(self, number: int, cells: list[str]) -> None:
        layout = self._layout
        complaint = f"line {number} has {len(cells)} columns where the others have {layout.width}"
        begins_as_a_row = len(cells) > layout.numeric[0]
        if begins_as_a_row and (len(cells) > layout.width or _CUT_ROW in self.notes):
            raise UserError(self.complaint or complaint)
        if begins_as_a_row:
            self.notes.append(_CUT_ROW)
        self._complain(complaint)

    def _accept(self, cells: list[str]) -> None:
        if self.complaint:
            raise UserError(self.complaint)
        for column, key in self._layout.keys.items():
            if column < len(cells) and cells[column] not in (key, ""):
                raise stacked(self._layout.column_name(column), key, cells[column])
        if self._in_header and not self._layout.timed and _REPEATED_HEADER not in self.notes:
            self.notes.append(_REPEATED_HEADER)

    def _complain(self, complaint: str) -> None:
        self.complaint = self.complaint or complaint


def _ends_in_a_cut_number(layout: Layout, lines: list[str]) -> bool:
    """Such as `1.3E-`, or, where all others are written alike, `1.3E-0` for `1.3E-03`."""
    *others, last = [layout.split(line)[-1] for line in lines if not is_blank(line)] or [""]
    whole = bool(others) and all(cell[-1:].isdigit() for cell in others)
    if not whole or is_blank(lines[-1]):
        return False
    if lines[-1].lstrip()[0] not in "+-.0123456789" and lines[-1][:1] != lines[0][:1]:
        return False  # a footer
    digits = {len(cell.partition(layout.decimal)[2]) for cell in others}
    short = len(others) > 100 and len(digits) == 1 and len(last.partition(layout.decimal)[2]) < digits.pop()
    return short or not last[-1:].isdigit()

"""A table's rows as numbers. NumPy parses the plain stretches; odd ones are read line by line."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from agent.recordings.formats.text.layout import Layout, clock_seconds, is_blank
from models.errors import UserError

_CHUNK = 2**20  # characters


def read_rows(path: Path, encoding: str, layout: Layout, columns: list[int]) -> Iterator[np.ndarray]:
    with path.open(encoding=encoding, errors="replace") as file:
        for _ in range(layout.start):
            file.readline()
        number, ending = layout.start + 1, ""
        while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
            if not chunk.endswith("\n"):
                _check_last_line(layout, chunk.rsplit("\n", 200)[1:])
            block = None if ending else _parse_plain(layout, chunk, columns)
            if block is None:
                block, ending = _parse_odd(layout, chunk.split("\n"), columns, first=number, ending=ending)
            number += chunk.count("\n")
            yield block


def first_values(layout: Layout, lines: list[str], column: int) -> np.ndarray:
    """A column's values in some lines, with NaN for whatever is no number."""
    if (block := _parse_plain(layout, "\n".join(lines), [column])) is not None:
        return block[0]
    rows = (layout.split(line) for line in lines if not is_blank(line))
    return np.array([layout.value(cells[column]) for cells in rows if len(cells) > column], float)


def _parse_plain(layout: Layout, text: str, columns: list[int]) -> np.ndarray | None:
    """Parse lines that are all complete rows, or give up."""
    if layout.decimal == ",":
        if layout.separator == "," or ("." in text and not layout.clocks):
            return None
        text = text.replace(",", ".")
    # The first column is parsed too, as it is there that a row of totals differs from a row of samples.
    # Without a separator to count, all are, so that a short row shows.
    used = sorted({*columns, layout.numeric[0]} if layout.separator else layout.numeric)
    if not text.strip():
        return None
    try:
        table = np.loadtxt(
            text.split("\n"),
            delimiter=layout.separator,
            usecols=used if layout.separator or len(used) < layout.width else None,
            converters={column: clock_seconds for column in layout.clocks if column in used},
            comments=None,
            quotechar='"',
            ndmin=2,
        )
        block = table.T[[used.index(column) for column in columns]]
    except (ValueError, IndexError):
        return None
    complete = not layout.separator or text.count(layout.separator) == len(table) * (layout.width - 1)
    return block if complete and table.shape[1] == len(used) and np.isfinite(block).all() else None


def _parse_odd(
    layout: Layout, lines: list[str], columns: list[int], *, first: int, ending: str
) -> tuple[np.ndarray, str]:
    """Lines without samples may end the table, as a footer does; `ending` is the complaint if samples follow them."""
    rows = []
    for number, line in enumerate(lines, first):
        cells = layout.split(line)
        lead, *values = (layout.value(cells[n]) if n < len(cells) else None for n in (layout.numeric[0], *columns))
        if is_blank(line) or (lead is None and line.lstrip().startswith("#")):
            continue
        if lead is not None and (len(cells) <= layout.numeric[-1] or any(cells[layout.width :])):
            raise UserError(
                f"line {number} has {len(cells)} columns where the others have {layout.width}: "
                "the file is truncated or damaged"
            )
        if lead is None or not all(value is not None and math.isfinite(value) for value in values):
            ending = ending or f"line {number} has no number where a sample should be: {line.strip()!r:.80}"
        elif ending:
            raise UserError(ending)
        else:
            rows.append(values)
    return np.array(rows, float).reshape(-1, len(columns)).T, ending


def _check_last_line(layout: Layout, lines: list[str]) -> None:
    """Refuse a last number that was cut: `1.3E-`, or, where all others are written alike, `1.3E-0` for `1.3E-03`."""
    *others, last = [layout.split(line)[-1] for line in lines if not is_blank(line)] or [""]
    whole = bool(others) and all(cell[-1:].isdigit() for cell in others)
    if not whole or is_blank(lines[-1]) or lines[-1].lstrip()[0] not in "+-.0123456789":
        return
    digits = {len(cell.partition(layout.decimal)[2]) for cell in others}
    short = len(others) > 100 and len(digits) == 1 and len(last.partition(layout.decimal)[2]) < digits.pop()
    if short or not last[-1:].isdigit():
        raise UserError(f"the file is truncated: it ends in the middle of the row {lines[-1]!r:.80}")

"""Stretches of a table in which every line is a complete row. NumPy parses them."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agent.recordings.formats.text.layout import Layout
from agent.recordings.timing.stamps import clock_seconds

_GROUPED = re.compile(r"(?<![\d:.])\d{1,3}\.\d{3}")  # 1.500, but no date or time of day
_MOST_AT_ONCE = 16  # columns that are parsed in case they are wanted


class _Chunk(NamedTuple):
    layout: Layout | None = None
    text: str = ""
    is_repeat: bool = False  # of the one before it
    tried_whole: bool = False
    table: np.ndarray | None = None  # all of its numeric columns, if they were tried and are plain


_latest = _Chunk()


def parse_chunk(layout: Layout, text: str, columns: list[int]) -> np.ndarray | None:
    """What `parse_plain` gives.

    A manifest lists a file once for each of its channels. For as long as chunks are wanted again like that, all their
    columns are parsed at once, which takes little longer than one.
    """
    global _latest
    before, numeric = _latest, list(layout.numeric)
    is_repeat = before.layout is layout and before.text == text
    if is_repeat and before.tried_whole:
        table, tried_whole = before.table, True
    else:
        tried_whole = (is_repeat or before.is_repeat) and len(numeric) <= _MOST_AT_ONCE
        table = parse_plain(layout, text, numeric) if tried_whole else None
    _latest = _Chunk(layout, text, is_repeat, tried_whole, table)
    if table is None or not set(columns) <= set(numeric):
        return parse_plain(layout, text, columns)
    return table[[numeric.index(column) for column in columns]]


def parse_plain(layout: Layout, text: str, columns: list[int]) -> np.ndarray | None:
    """Parse lines that are all complete rows, or give up."""
    text = layout.parted(text)
    if layout.decimal == ",":
        if layout.separator == "," or ("." in text and (not layout.clocks or _GROUPED.search(text))):
            return None
        text = text.replace(",", ".")
    # The first column is parsed too, as it is there that a row of totals differs from a row of samples.
    # Without a separator to count, all are, so that a short row shows.
    used = sorted({*columns, layout.numeric[0], *layout.keys, *(() if layout.separator else layout.numeric)})
    if not text.strip():
        return None
    converters: dict[int | str, Callable[[str], float]] = {n: clock_seconds for n in layout.clocks if n in used}
    converters.update((column, _expecting(key)) for column, key in layout.keys.items())
    try:
        table = np.loadtxt(
            text.split("\n"),
            delimiter=layout.separator,
            usecols=used if layout.separator or len(used) < layout.width else None,
            converters=converters,
            comments=None,
            quotechar='"',
            ndmin=2,
        )
        block = table.T[[used.index(column) for column in columns]]
    except (ValueError, IndexError):
        return None
    complete = not layout.separator or text.count(layout.separator) == len(table) * (layout.width - 1)
    return block if complete and table.shape[1] == len(used) and np.isfinite(block).all() else None


def _expecting(key: str) -> Callable[[str], float]:
    @lru_cache(maxsize=8)
    def convert(cell: str) -> float:
        if cell.strip() != key:
            raise ValueError(cell)
        return 0.0

    return convert

"""CSV, TSV and instruments' text exports."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TextIO

import numpy as np

from agent.config.units import plain_unit
from agent.recordings.formats.arrays import contents_of
from agent.recordings.formats.contents import (
    Channel,
    Contents,
    describe_column,
    describe_stamps,
    describe_text,
    mark_spectra,
)
from agent.recordings.formats.stacking import is_key, may_be_key, stacked
from agent.recordings.formats.text.layout import Layout, is_blank
from agent.recordings.formats.text.rows import first_values, read_rows
from agent.recordings.formats.text.survey import find_layout
from agent.recordings.formats.text.titles import Titles, read_titles
from agent.recordings.spelling import open_text
from agent.recordings.timing.stamps import clock_period
from agent.recordings.timing.stretches import Gap
from models.errors import UserError

_HEAD = 2**16  # characters from which the layout is judged
_LONGEST_LINE = 2**26
_MOST_COLUMNS = 1000  # past this, each line is taken for a channel
_GLANCE = 16  # rows; enough to see that a column swings like a signal
_KEY_ROWS = 256  # from which a column that tells signals apart is known


def read(path: Path) -> Contents:
    with open_text(path) as file:
        return read_table(partial(path.open, encoding=file.encoding, errors="replace"))


def read_table(open_table: Callable[[], TextIO]) -> Contents:
    with open_table() as file:
        lines = (file.read(_HEAD) + file.readline(_LONGEST_LINE)).split("\n")
    if len(longest := max(lines[0], lines[-1], *lines[-2:], key=len)) >= _LONGEST_LINE:
        raise UserError(f"a line is longer than {_LONGEST_LINE // 2**20} MiB: write one sample to a line")
    if len(re.findall(r"\d[\s,;]", longest[:_HEAD])) > _MOST_COLUMNS:
        return _read_across(open_table, longest)

    layout, channels, titles = _survey(tuple(lines))
    shown = [column for column in range(layout.width) if column not in layout.labels]
    notes: list[str] = []

    def read_columns(indices: list[int]) -> Iterator[np.ndarray | Gap]:
        length = 0
        with open_table() as file:
            for block in read_rows(file, layout, [shown[index] for index in indices], notes):
                length += 0 if isinstance(block, Gap) else block.shape[1]
                yield block
        if length < titles.length:
            raise UserError(f"the file is truncated: it has {length} of the {titles.length} samples that it promises")

    return Contents([channels[column] for column in shown], read_columns, notes=notes)


@lru_cache(maxsize=1)  # a manifest lists a file once for each of its channels
def _survey(head: tuple[str, ...]) -> tuple[Layout, list[Channel], Titles]:
    lines = list(head)
    layout = find_layout(lines)
    rows = lines[layout.start :]
    layout = replace(layout, keys=_keys(layout, rows))
    channels = [_describe(layout, column, rows) for column in range(layout.width)]
    titles = read_titles(layout, [column for column, channel in enumerate(channels) if channel.role == "signal"])
    channels = mark_spectra([_titled(each, column, titles, layout, rows) for column, each in enumerate(channels)])
    if titles.by_frequency or _are_magnitudes(channels, layout, rows):
        channels = [replace(channel, role="spectrum") for channel in channels]
    timed = any(channel.role == "time" and channel.clock for channel in channels)
    layout = replace(layout, timed=timed, codes=_codes(channels, layout, rows))
    return layout, channels, titles


def _describe(layout: Layout, column: int, rows: list[str]) -> Channel:
    heading = layout.heading(column)
    first = "".join(layout.split(rows[0])[column : column + 1])
    if column not in layout.numeric or column in layout.keys:
        return describe_text(heading, first)
    head = first_values(layout, rows[:_GLANCE], column)
    if column in layout.clocks or np.count_nonzero(np.diff(head) < 0) < 2:  # it may be a time: look further
        head = first_values(layout, rows[:-1] or rows, column)
    if column in layout.clocks:
        return describe_stamps(heading, head, period=clock_period(first))
    return describe_column(heading, head, unit=plain_unit(layout.unit(column)))


def _titled(channel: Channel, column: int, titles: Titles, layout: Layout, rows: list[str]) -> Channel:
    if channel.role != "signal":
        return channel
    unit = channel.unit or titles.units[column]
    counts = not unit and all(_are_counts(first_values(layout, some, column)) for some in (rows[:_GLANCE], rows[:-1]))
    return replace(channel, unit=unit, mentioned=titles.mentioned, rates=titles.rates[column], counts=counts)


def _are_counts(values: np.ndarray) -> bool:
    numbers = values[np.isfinite(values)]
    return bool(numbers.any() and (numbers % 1 == 0).all())


def _are_magnitudes(channels: list[Channel], layout: Layout, rows: list[str]) -> bool:
    """A spectrum without headings: beside a ramp that is no plain time, values scatter widely but never below zero."""
    if channels[0].name or channels[0].unit or channels[0].role not in ("time", "counter"):
        return False
    columns = [first_values(layout, rows, index) for index, each in enumerate(channels) if each.role == "signal"]
    return bool(columns) and all(c.min() >= 0 and np.median(c) > 0 and c.std() > 0.45 * c.mean() for c in columns)


def _keys(layout: Layout, rows: list[str]) -> dict[int, str]:
    """The columns that say which signal a row belongs to, each with the one value that it may have."""
    if layout.width == 1:
        return {}
    table = [layout.split(row) for row in rows[:-1][:_KEY_ROWS] if not is_blank(row) and not layout.is_title(row)]
    table = [
        cells for cells in table if len(cells) == layout.width and layout.value(cells[layout.numeric[0]]) is not None
    ]
    keys = {}
    for column, cells in enumerate(zip(*table, strict=True)):
        if column not in layout.clocks and is_key(layout.heading(column), cells, numeric=column in layout.numeric):
            first, *others = dict.fromkeys(filter(None, cells)) or [""]
            if others:
                raise stacked(layout.column_name(column), first, others[0])
            keys[column] = first
    return keys


def _codes(channels: list[Channel], layout: Layout, rows: list[str]) -> dict[int, float]:
    """The columns of numbers that may say which signal a row belongs to, each with its first value."""
    counted = [column for column, channel in enumerate(channels) if channel.role == "signal" and not channel.unit]
    heads = {column: first_values(layout, rows[:-1][:_KEY_ROWS] or rows, column) for column in counted}
    return {column: head[0] for column, head in heads.items() if may_be_key(layout.heading(column), head)}


def _read_across(open_table: Callable[[], TextIO], sample: str) -> Contents:
    """Read a file that has a line for each channel."""
    with open_table() as file:
        text = file.read(_LONGEST_LINE + 1)
    if len(text) > _LONGEST_LINE:
        raise UserError(f"lines this long are read only up to {_LONGEST_LINE // 2**20} MiB: write one sample to a line")
    separator = next((mark for mark in "\t;," if mark in sample), None)
    text = text if separator == "," else text.replace(",", ".")
    rows = [line.strip().rstrip(",;") for line in text.split("\n") if len(line) > _MOST_COLUMNS]
    try:
        return contents_of({"": np.loadtxt(rows, delimiter=separator, ndmin=2)})
    except ValueError as error:
        raise UserError(f"its long lines are not equal rows of numbers ({str(error)!r:.120})") from None

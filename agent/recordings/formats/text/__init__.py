"""CSV, TSV and instruments' text exports."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.recordings.formats.arrays import contents_of
from agent.recordings.formats.contents import Channel, Contents, describe_column, mark_spectra
from agent.recordings.formats.text.layout import Layout, find_layout
from agent.recordings.formats.text.rows import first_values, read_rows
from agent.recordings.formats.text.titles import Titles, read_titles
from agent.recordings.spelling import open_text, plain_unit
from models.errors import UserError

_HEAD = 2**16  # characters from which the layout is judged
_LONGEST_LINE = 2**26
_MOST_COLUMNS = 1000  # past this, each line is taken for a channel
_GLANCE = 16  # rows; enough to see that a column swings like a signal
_KEY = re.compile(r"(sensor|axis|channel|device|tag)[ _]?(id|name)?", re.IGNORECASE)


def read(path: Path) -> Contents:
    with open_text(path) as file:
        lines, encoding = (file.read(_HEAD) + file.readline(_LONGEST_LINE)).split("\n"), file.encoding
    if len(longest := max(lines[0], lines[-1], *lines[-2:], key=len)) >= _LONGEST_LINE:
        raise UserError(f"a line is longer than {_LONGEST_LINE // 2**20} MiB: write one sample to a line")
    if len(re.findall(r"\d[\s,;]", longest[:_HEAD])) > _MOST_COLUMNS:
        return _read_across(path, encoding, longest)

    layout = find_layout(lines)
    titles, rows = read_titles(layout), lines[layout.start :]
    _refuse_stacked(layout, rows)
    channels = mark_spectra([_describe(layout, column, rows, titles) for column in range(layout.width)])
    if titles.by_frequency or _are_magnitudes(channels, layout, rows):
        channels = [replace(channel, role="spectrum") for channel in channels]

    def read_columns(columns: list[int]) -> Iterator[np.ndarray]:
        length = 0
        for block in read_rows(path, encoding, layout, columns):
            length += block.shape[1]
            yield block
        if length < titles.length:
            raise UserError(f"the file is truncated: it has {length} of the {titles.length} samples that it promises")

    return Contents(channels, read_columns)


def _describe(layout: Layout, column: int, rows: list[str], titles: Titles) -> Channel:
    heading, unit = (cells[column] if column < len(cells) else "" for cells in (layout.headings, layout.units))
    if column not in layout.numeric:
        return Channel(heading, "text")
    head = first_values(layout, rows[:_GLANCE], column)
    if column in layout.clocks or not (np.diff(head) < 0).any():  # it may be a time, which is worth a longer look
        head = first_values(layout, rows, column)
    if column in layout.clocks:
        head = np.unwrap(head[np.isfinite(head)], period=86400)
        return replace(describe_column("time", head, unit="s"), name=heading, role="time")
    channel = describe_column(heading, head, unit=plain_unit(unit))
    if channel.role == "signal":
        unit = channel.unit or titles.unit
        counts = not unit and _are_counts(head) and _are_counts(first_values(layout, rows[:-1], column))
        return replace(channel, unit=unit, rates=titles.rates, counts=counts)
    return channel


def _are_counts(values: np.ndarray) -> bool:
    numbers = values[np.isfinite(values)]
    return bool(numbers.any() and (numbers % 1 == 0).all())


def _are_magnitudes(channels: list[Channel], layout: Layout, rows: list[str]) -> bool:
    """A spectrum without headings: beside a ramp that is no plain time, values scatter widely but never below zero."""
    if channels[0].name or channels[0].unit or channels[0].role not in ("time", "counter"):
        return False
    columns = [first_values(layout, rows, index) for index, each in enumerate(channels) if each.role == "signal"]
    return bool(columns) and all(c.min() >= 0 and np.median(c) > 0 and c.std() > 0.45 * c.mean() for c in columns)


def _refuse_stacked(layout: Layout, rows: list[str]) -> None:
    for column, heading in enumerate(layout.headings):
        if _KEY.fullmatch(heading):
            keys = {cell for row in rows[:-1] for cell in layout.split(row)[column : column + 1] if cell}
            if 1 < len(keys) < len(rows) / 100:
                raise UserError(f"the rows mix several values of {heading!r}: give each a column or a file of its own")


def _read_across(path: Path, encoding: str, sample: str) -> Contents:
    """Read a file that has a line for each channel."""
    if path.stat().st_size > _LONGEST_LINE:
        raise UserError(f"lines this long are read only up to {_LONGEST_LINE // 2**20} MiB: write one sample to a line")
    separator = next((mark for mark in "\t;," if mark in sample), None)
    text = path.read_text(encoding) if separator == "," else path.read_text(encoding).replace(",", ".")
    rows = [line.strip().rstrip(",;") for line in text.split("\n") if len(line) > _MOST_COLUMNS]
    return contents_of({"": np.loadtxt(rows, delimiter=separator, ndmin=2)})

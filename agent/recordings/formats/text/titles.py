"""What the lines above a table, such as `Sample rate: 25600`, say about it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from agent.config.units import acceleration, plain_unit
from agent.recordings.formats.contents import hertz, names_unit, stated_rate
from agent.recordings.formats.text.layout import Layout
from agent.recordings.spelling import OTHER_UNITS, SECONDS, parse_number, split_unit

_LONGEST = 2000  # characters
_TITLE = re.compile(r"""[#%\s"]*+([^:=\t;,"]{1,200}?)["\s]*(?:[:=\t;,]|\s(?=\d))[:=\t;,"\s]*+(.*)""")
_QUANTITY = re.compile(r"(\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?)[\s;,]*([^\d\s;,]*)")
_MENTION = re.compile(r"(?:\bin +|[(\[]|\bunits?\b[\s:=,;]*+)([^\s,;:=()\[\]]{1,16}+)", re.IGNORECASE)
_ONLY_A_NUMBER = re.compile(r"\W*\d[\W\d]*")
_LENGTH = re.compile(r"blocksize|(numberof|total)samples|samplecount")
_X_UNIT = re.compile(r"x(axis)?(units?(label)?|dimension)")
_Y_UNIT = re.compile(
    r"(ch(annel)?\d*)?(y(axis)?|engineering|eng|data|signal|measurement|vertical|amplitude|acc(el(eration)?)?|sensor)?"
    r"units?(label)?|einheit|eu"
)


@dataclass(frozen=True)
class Titles:
    rates: dict[int, tuple[float, ...]]  # of each signal's column
    units: dict[int, str]
    mentioned: tuple[str, ...]  # units that stand in prose, as in `Acceleration in m/s^2`
    length: int  # rows promised, or 0
    by_frequency: bool


def read_titles(layout: Layout, signals: list[int]) -> Titles:
    titles = [title for line in layout.titles if (title := _title(line))]

    def stated(pattern: re.Pattern[str]) -> list[str]:
        return [text for key, text in titles if pattern.fullmatch(_plain_key(key))]

    rates_by_key: defaultdict[str, list[float]] = defaultdict(list)
    for key, text in titles:
        rates_by_key[key] += _rates(key, text, layout)
    rates: dict[int, set[float]] = {column: set() for column in signals}
    for listed in rates_by_key.values():
        for place, column in enumerate(signals):
            rates[column].update([listed[place]] if len(listed) == len(signals) else listed)
    return Titles(
        rates={column: tuple(sorted(found)) for column, found in rates.items()},
        units=_units(stated(_Y_UNIT), layout, signals),
        mentioned=_mentioned(layout),
        length=next((int(text) for text in stated(_LENGTH) if text.isdecimal()), 0),
        by_frequency=any(split_unit(text)[1].endswith("hz") or "freq" in text.lower() for text in stated(_X_UNIT)),
    )


def is_setting(line: str, layout: Layout) -> bool:
    """Whether a line of a header says what the samples are, unlike one that gives a date or a count."""
    if layout.headings and layout.split(line)[0] == layout.headings[0]:
        return True
    title = _title(line)
    return title is not None and bool(_Y_UNIT.fullmatch(_plain_key(title[0])) or _rates(*title, layout))


def _title(line: str) -> tuple[str, str] | None:
    match = _TITLE.fullmatch(line.strip(' \t;,"')[:_LONGEST])
    return (match[1], match[2]) if match else None


def _plain_key(key: str) -> str:
    return re.sub(r"[\W_]", "", key.casefold())


def _units(texts: Sequence[str], layout: Layout, signals: list[int]) -> dict[int, str]:
    """One for each signal in turn, one for each column, or one for all."""
    cells = [plain_unit(cell) for text in texts for cell in re.split(r"[\t;,]", text) if cell.strip()]
    listed = [unit for unit in cells if unit not in (*SECONDS, "rpm")]
    known = list(dict.fromkeys(unit for unit in listed if acceleration(unit) or unit in OTHER_UNITS))
    if len(listed) == len(signals):
        return dict(zip(signals, listed, strict=True))
    if len(cells) == layout.width > 1:
        return dict(enumerate(cells))
    if len(known) > 1:
        return dict.fromkeys(signals, " or ".join(known))
    return dict.fromkeys(signals, known[0] if known else "")


def _mentioned(layout: Layout) -> tuple[str, ...]:
    """Not the units of settings, as in `Range (g): 16`, nor those in headings, which are their own columns'."""
    lines = [line[:_LONGEST] for line in layout.titles[: -1 if layout.headings and layout.width > 1 else None]]
    units = [
        plain_unit(mention[1].rstrip("."))
        for line in lines
        if tuple(layout.split(line)) != layout.headings or layout.width == 1
        for mention in _MENTION.finditer(line)
        if not _ONLY_A_NUMBER.fullmatch(line, mention.end())
    ]
    units += [plain_unit(key) for column, key in layout.keys.items() if names_unit(layout.heading(column))]
    return tuple(unit for unit in units if acceleration(unit) or unit in OTHER_UNITS)


def _rates(key: str, text: str, layout: Layout) -> list[float]:
    """One for each channel, or one for all."""
    cells = [cell.strip(' "') for cell in text.split(layout.separator)] if layout.separator else []
    if len(cells) > 1 and cells[1] and (hertz(plain_unit(cells[1])) or plain_unit(cells[1]) in SECONDS):
        cells = [f"{cells[0]} {cells[1]}"]
    rates = [rate for cell in cells if (rate := _rate(key, cell, layout.decimal))]
    return rates or list(filter(None, [_rate(key, text, layout.decimal)]))


def _rate(key: str, text: str, decimal: str) -> float | None:
    """`25,600` is read in whichever way makes it a possible rate."""
    if not (match := _QUANTITY.match(text)):
        return None
    numbers = filter(None, (parse_number(match[1], mark) for mark in (decimal, ",", ".")))
    return next(filter(None, (stated_rate(key, number, unit=plain_unit(match[2])) for number in numbers)), None)

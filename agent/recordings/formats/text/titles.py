"""What the lines above a table, such as `Sample rate: 25600`, say about it."""

import re
from dataclasses import dataclass

from agent.recordings.formats.contents import stated_rate
from agent.recordings.formats.text.layout import Layout
from agent.recordings.spelling import acceleration, parse_number, plain_unit, split_unit

_LONGEST = 200  # characters
_TITLE = re.compile(r"""[#%\s"]*+([^:=\t;,"]+?)["\s]*(?:[:=\t;,]|\s(?=\d))[:=\t;,"\s]*+(.*)""")
_QUANTITY = re.compile(r"(\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?)[\s;,]*([^\d\s;,]*)")
_LENGTH = re.compile(r"blocksize|(numberof|total)samples|samplecount")
_X_UNIT = re.compile(r"x(axis)?(units?(label)?|dimension)")
_Y_UNIT = re.compile(r"(y(axis)?|engineering|data|signal|measurement|vertical|amplitude)?units?(label)?|einheit")


@dataclass(frozen=True)
class Titles:
    rates: tuple[float, ...]
    unit: str
    length: int  # rows promised, or 0
    by_frequency: bool


def read_titles(layout: Layout) -> Titles:
    matches = (_TITLE.fullmatch(line.strip(' \t;,"')[:_LONGEST]) for line in layout.titles)
    titles = {match[1]: match[2] for match in matches if match}

    def stated(pattern: re.Pattern[str]) -> list[str]:
        return [text for key, text in titles.items() if pattern.fullmatch(re.sub(r"[\W_]", "", key.casefold()))]

    rates = {rate for key, text in titles.items() for rate in _rates(key, text, layout)}
    cells = [cell for text in stated(_Y_UNIT) for cell in re.split(r"[\t;,]", text)]
    units = {plain_unit(cell) for cell in cells if cell.strip()}
    return Titles(
        rates=tuple(sorted(rates)),
        unit=next(iter(accelerations)) if len(accelerations := set(filter(acceleration, units))) == 1 else "",
        length=next((int(text) for text in stated(_LENGTH) if text.isdecimal()), 0),
        by_frequency=any(split_unit(text)[1].endswith("hz") or "freq" in text.lower() for text in stated(_X_UNIT)),
    )


def _rates(key: str, text: str, layout: Layout) -> list[float]:
    """One for each channel, or one for all."""
    cells = text.split(layout.separator) if layout.separator else []
    rates = [rate for cell in cells if (rate := _rate(key, cell.strip(), layout.decimal))]
    return rates or list(filter(None, [_rate(key, text, layout.decimal)]))


def _rate(key: str, text: str, decimal: str) -> float | None:
    """`25,600` is read in whichever way makes it a possible rate."""
    if not (match := _QUANTITY.match(text)):
        return None
    numbers = filter(None, (parse_number(match[1], mark) for mark in (decimal, ",", ".")))
    return next(filter(None, (stated_rate(key, number, unit=plain_unit(match[2])) for number in numbers)), None)

"""Text, numbers and units as people, instruments and spreadsheets write them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

from charset_normalizer import from_bytes

from agent.config.units import acceleration, plain_unit
from models.errors import UserError

_TYPOGRAPHY = str.maketrans("\u2212\u2013\uff0d\uff0eD\xa0\u202f'\u2019", "---.E    ")  # minus signs, Fortran, grouping
_GROUPED = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{group} ]\d{{3}})+([{decimal}]\d*)?")
    for decimal, group in ((".", ","), (",", "."))
}
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_VOLTS_AND_COUNTS = ("mv", "uv", "volt", "volts", "mvolt", "mvolts", "voltage", "counts", "lsb")
_VELOCITIES = ("m/s", "mm/s", "um/s", "in/s", "ips", "deg/s", "°/s", "rad/s", "dps")
# Short ones such as `v` may mean something else at the end of a name, and count only where a unit is expected.
OTHER_UNITS = (
    *_VOLTS_AND_COUNTS,
    *_VELOCITIES,
    "v",
    "ma",
    "pa",
    "kpa",
    "bar",
    "n",
    "kn",
    "mm",
    "um",
    "mil",
    "mils",
    "ut",
    "ug",
    "gal",
)
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


def open_text(path: Path, *, judged_by: int = 2**16) -> TextIO:
    with path.open("rb") as file:
        start = file.read(judged_by).rstrip(bytes(range(128, 256)))  # it may have been cut within a character
    match = from_bytes(start, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise UserError("this is not text in UTF-8, UTF-16 or Windows-1252")
    return path.open(encoding=match.encoding.replace("utf_8", "utf_8_sig"), errors="replace")


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number in a cell, which may have its thousands grouped, or None."""
    text, group = text.translate(_TYPOGRAPHY).strip(), "," if decimal == "." else "."
    if group in text or " " in text:
        if not _GROUPED[decimal].fullmatch(text):
            return None
        text = text.replace(group, "").replace(" ", "")
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return None


def proven_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cell is a number with that one only: `0,5` proves a comma, but `1,500` nothing."""
    votes = [(parse_number(cell, ".") is None) - (parse_number(cell, ",") is None) for cell in cells]
    return {1: ",", -1: ".", 0: None}[(sum(votes) > 0) - (sum(votes) < 0)]


def split_unit(heading: str) -> tuple[str, str]:
    """A heading's name and plain unit, from `Acc X (m/s²)`, `acc_x_g`, `time in ms` or `t/s`; the unit may be empty."""
    heading = normalize("NFKC", heading[:256])
    brackets = list(re.finditer(r"[\s:_]*[(\[]([^()\[\]]*)[)\]]\s*", heading))
    for match in reversed(brackets):
        if _is_unit(unit := plain_unit(match[1])) or unit in OTHER_UNITS:
            return f"{heading[: match.start()]} {heading[match.end() :]}".strip(), unit
    for gap in re.finditer(r"^|\s+in\s+|[\s_,/:]+", heading):
        if _is_unit(unit := plain_unit(heading[gap.end() :])):
            return heading[: gap.start()], unit
    for unit in map(plain_unit, re.split(r"[\s_]+", heading)):
        if unit in _VOLTS_AND_COUNTS or (unit != "g" and acceleration(unit)):  # `g_x` may be a gyroscope's
            return heading, unit
    if brackets and brackets[-1].end() == len(heading):
        return heading[: brackets[-1].start()], plain_unit(brackets[-1][1])
    return heading, ""


def is_known_unit(text: str) -> bool:
    return bool(acceleration(text)) or plain_unit(text) in (*SECONDS, *OTHER_UNITS, "hz")


def _is_unit(unit: str) -> bool:
    return bool(acceleration(unit)) or unit in (*SECONDS, *_VOLTS_AND_COUNTS, *_VELOCITIES, "hz", "khz", "rpm")

"""Text, numbers and units as people, instruments and spreadsheets write them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

from charset_normalizer import from_bytes

from agent.config.fields import Unit
from models.errors import UserError

_TYPOGRAPHY = str.maketrans("\u2212\u2013\uff0d\uff0eD\xa0\u202f'\u2019", "---.E    ")  # minus signs, Fortran, grouping
_GROUPED = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{group} ]\d{{3}})+([{decimal}]\d*)?")
    for decimal, group in ((".", ","), (",", "."))
}
_ACCELERATIONS: dict[str, tuple[Unit, float]] = {
    "g": ("g", 1),
    "gs": ("g", 1),
    "gn": ("g", 1),
    "mg": ("g", 1e-3),
    "m/s2": ("m/s2", 1),
    "cm/s2": ("m/s2", 1e-2),
    "mm/s2": ("m/s2", 1e-3),
    "in/s2": ("m/s2", 0.0254),
    "ft/s2": ("m/s2", 0.3048),
}
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
OTHER_UNITS = ("v", "mv", "volt", "volts", "counts", "lsb", "pa", "m/s", "mm/s", "in/s", "mm", "um", "mil", "mils")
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


def plain_unit(text: str) -> str:
    """One spelling for the many: `[m/sec²]` is `m/s2`, and `Milliseconds` is `ms`."""
    unit = re.sub(r"[\s()\[\]^*·'\"]", "", normalize("NFKC", text).casefold()).replace("\N{GREEK SMALL LETTER MU}", "u")
    unit = re.sub(r"sec(ond)?s?", "s", unit.replace("milli", "m").replace("micro", "u").replace("nano", "n"))
    return re.sub(r"(/s/s|/ss|s[-\u2212]2|_?s2)$", "/s2", unit).replace("//", "/")


def split_unit(heading: str) -> tuple[str, str]:
    """A heading's name and plain unit, from `Acc X (m/s²)`, `acc_x_g`, `time in ms` or `t/s`; the unit may be empty."""
    heading = normalize("NFKC", heading[:256])
    if match := re.fullmatch(r"(.*?)[\s:_]*[(\[]([^()\[\]]*)[)\]]\s*", heading):
        return match[1], plain_unit(match[2])
    for gap in re.finditer(r"^|\s+in\s+|[\s_,/]+", heading):
        unit = plain_unit(heading[gap.end() :])
        if unit in (*_ACCELERATIONS, *SECONDS, "hz", "khz", "rpm"):
            return heading[: gap.start()], unit
    return heading, ""


def acceleration(unit: str) -> tuple[Unit, float] | None:
    """The frame unit and the factor to it; None for volts, pascals and all else that is no acceleration."""
    return _ACCELERATIONS.get(plain_unit(unit))

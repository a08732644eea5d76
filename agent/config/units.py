"""Units, in one spelling for files, manifests, frames and the configuration."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple, cast
from unicodedata import normalize

from models.errors import UserError

Unit = Literal["g", "m/s2", "raw"]  # those that samples are held in
StatedUnit = Literal["g", "mg", "m/s2", "cm/s2", "mm/s2", "in/s2", "ft/s2", "raw"]


class Conversion(NamedTuple):
    unit: Unit
    factor: float = 1.0

    @property
    def is_fine(self) -> bool:
        """Whether whole numbers can describe a vibration, as in mg. In g they can only be a converter's counts."""
        return self.factor <= 0.01


CONVERSIONS: dict[str, Conversion] = {
    "g": Conversion("g"),
    "mg": Conversion("g", 1e-3),
    "m/s2": Conversion("m/s2"),
    "cm/s2": Conversion("m/s2", 1e-2),
    "mm/s2": Conversion("m/s2", 1e-3),
    "in/s2": Conversion("m/s2", 0.0254),
    "ft/s2": Conversion("m/s2", 0.3048),
    "raw": Conversion("raw"),
}

_STANDARD_GRAVITY = 9.80665
_LONGEST = 64  # characters
_RESPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        (r"[\s()\[\]^*·'\"]", ""),
        ("\N{GREEK SMALL LETTER MU}|micro", "u"),
        (r"^millis$", "ms"),
        (r"milli-?|met(er|re)s?", "m"),
        (r"nano", "n"),
        (r"_?squared$", "2"),
        (r"sec(ond)?s?", "s"),
        (r"_?per_?", "/"),
        (r"/s(\ufffd+|â2)$", "/s2"),  # a ² that was written in another encoding
        (r"(/s/s|/ss|[._]?s[-\u2212]2|[_p]?s_?2)$", "/s2"),
        (r"//", "/"),
        (r"^g(s|n|-?force|[-_]?(pk|peak))$", "g"),
    )
]


def plain_unit(text: str) -> str:
    """One spelling for the many: `[m/sec²]` is `m/s2`, and `Milliseconds` is `ms`."""
    return _respelt(text[:_LONGEST])


def parse_unit(text: object) -> StatedUnit:
    if (unit := plain_unit(str(text))) in CONVERSIONS:
        return cast(StatedUnit, unit)
    raise UserError(f"unit {text!r:.40} is not one of {', '.join(CONVERSIONS)}")


def to_g(unit: str | None) -> float:
    """What a sample in that unit is multiplied by before it is judged. Raw ones are left as they are."""
    held_in, factor = CONVERSIONS[unit or "raw"]
    return factor / _STANDARD_GRAVITY if held_in == "m/s2" else factor


def acceleration(unit: str) -> Conversion | None:
    """None for volts, pascals and all else that is no acceleration."""
    conversion = CONVERSIONS.get(plain_unit(unit))
    return conversion if conversion and conversion.unit != "raw" else None


@lru_cache(maxsize=256)
def _respelt(text: str) -> str:
    unit = normalize("NFKC", text).casefold()
    for pattern, spelling in _RESPELLINGS:
        unit = pattern.sub(spelling, unit)
    return unit

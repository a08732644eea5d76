"""What a standard designation says of a bearing's rates.

It fixes the bore and the outside diameter (ISO 15 and ISO 355), and leaves the inside to the maker. Makers size the
rolling elements to the section between the two and fit in as many as the design allows, which bounds each order.
"""

import math
import re
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from agent.diagnosis.bearings.geometry import from_geometry
from agent.diagnosis.verdict import Part

Range = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """The lowest and the highest order that each part may have, as in `Bearing`."""

    outer_race: Range
    inner_race: Range
    ball: Range
    cage: Range
    name: str = field(default="", compare=False)

    @property
    def ranges(self) -> dict[Part, Range]:
        return {"outer_race": self.outer_race, "inner_race": self.inner_race, "ball": self.ball, "cage": self.cage}


class Designation(NamedTuple):
    series: str  # such as 63 or NU2
    size: str  # the two digits that give the bore
    suffix: str


class _Design(NamedTuple):
    """Rules of thumb, wide enough for the usual makers."""

    element: Range  # its diameter, as a share of the outside diameter less the bore
    fill: Range  # the share of the pitch circle that one row takes up
    contact_angle: Range


_DEEP_GROOVE = _Design((0.26, 0.33), (0.55, 0.63), (0, 0))
_ANGULAR_CONTACT = _Design((0.27, 0.33), (0.75, 0.92), (15, 40))
_CYLINDRICAL = _Design((0.24, 0.30), (0.70, 0.87), (0, 0))
_SPHERICAL = _Design((0.22, 0.28), (0.80, 0.93), (8, 15))
_TAPERED = _Design((0.21, 0.27), (0.80, 0.94), (10, 16))

_SERIES = {
    **dict.fromkeys(("60", "62", "63"), _DEEP_GROOVE),
    **dict.fromkeys(("70", "72", "73"), _ANGULAR_CONTACT),
    **dict.fromkeys(map("".join, product(("N", "NJ", "NU", "NUP"), ("10", "2", "22", "3", "23"))), _CYLINDRICAL),
    **dict.fromkeys(("222", "223"), _SPHERICAL),
    **dict.fromkeys(("302", "303", "322", "323"), _TAPERED),
}

# In millimetres. The outside diameters are by the diameter series, which is the last digit of a series.
_BORES = (10, 12, 15, 17, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 90, 100, 120, 150, 200)
_OUTSIDE = {
    "0": (26, 28, 32, 35, 42, 47, 55, 62, 68, 75, 80, 90, 95, 100, 110, 115, 125, 140, 150, 180, 225, 310),
    "2": (30, 32, 35, 40, 47, 52, 62, 72, 80, 85, 90, 100, 110, 120, 125, 130, 140, 160, 180, 215, 270, 360),
    "3": (35, 37, 42, 47, 52, 62, 72, 80, 90, 100, 110, 120, 130, 140, 150, 160, 170, 190, 215, 260, 320, 420),
}

_MAKER = r"(?:SKF|FAG|INA|NSK|NTN|SNR|KOYO|NACHI|TIMKEN|ZKL)? ?(?:HR|E|4T)? ?"
_ANY_SERIES = "|".join(re.sub(r"^([A-Z]+)", r"\1 ?", series) for series in _SERIES)
_SIZE = r"[01]\d|2[01]|[2-8][02468]|9[0246]"  # from a bore of 110 mm on, they go in steps of 10 mm
_SUFFIX = r"(?:(?:2(?=[A-Z])|[A-Z/. ])[A-Z0-9/. ]*)?"  # seals, cage, clearance, grease
_DESIGNATION = re.compile(f"{_MAKER}({_ANY_SERIES})({_SIZE})({_SUFFIX})")
_ANOTHER = re.compile(rf"\b(?:{_ANY_SERIES})(?:{_SIZE})")
_MINIATURE = re.compile(r"(?<!\d)6[023][3-9]2[RZ]")  # 6082RS is a sealed 608, and no bearing of 410 mm


def read_designation(text: str) -> Designation | None:
    spelling = re.sub(r"[\s\-\u2010-\u2015]+", " ", text.upper()).strip()
    found = _DESIGNATION.fullmatch(spelling)
    if not found or _ANOTHER.search(found[3]) or _MINIATURE.search(spelling):
        return None
    return Designation(found[1].replace(" ", ""), found[2], found[3].strip())


def estimate(designation: Designation) -> Estimate:
    design, size = _SERIES[designation.series], int(designation.size)
    bore = _BORES[size] if size < 4 else 5 * size
    outside = bore * float(np.interp(bore, _BORES, np.divide(_OUTSIDE[designation.series[-1]], _BORES)))
    pitch = (bore + outside) / 2
    extremes = []
    for share, fill, angle in product(*design):
        diameter = share * (outside - bore)
        elements = round(fill * math.pi * pitch / diameter)
        extremes.append(list(from_geometry(elements, diameter, pitch, angle).orders.values()))
    outer_race, inner_race, ball, cage = ((min(orders), max(orders)) for orders in zip(*extremes, strict=True))
    return Estimate(outer_race, inner_race, ball, cage)

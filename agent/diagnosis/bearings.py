"""Bearing geometry, and the rates at which a defect on each part is struck."""

import math
import re
from dataclasses import dataclass

from agent.diagnosis.verdict import Part
from models.errors import UserError

_PARTS: tuple[Part, ...] = ("outer_race", "inner_race", "ball", "cage")


@dataclass(frozen=True)
class Bearing:
    """How often a defect on each part is struck in one turn of the shaft, with the outer race held still."""

    outer_race: float
    inner_race: float
    ball: float | None = None  # twice the spin: the defect meets both races
    cage: float | None = None

    @property
    def orders(self) -> dict[Part, float]:
        return {part: order for part in _PARTS if (order := getattr(self, part))}


def from_geometry(elements: int, element_diameter: float, pitch_diameter: float, contact_angle: float = 0) -> Bearing:
    """One row of rolling elements, without slip. The diameters share any one unit; the angle is in degrees."""
    ratio = element_diameter / pitch_diameter
    tilt = ratio * math.cos(math.radians(contact_angle))
    cage = (1 - tilt) / 2
    return Bearing(elements * cage, elements * (1 - cage), (1 - tilt**2) / ratio, cage)


# As the authors of public datasets give them. Makers differ inside one designation, mostly by under 1% in the rates.
CATALOGUE = {
    "6203": from_geometry(8, 6.77, 28.50),  # Sehri and Dumond 2023, doi:10.17632/y2px5tg92h.5
    "6204": from_geometry(8, 7.94, 34.57),  # Lee, Kim and Kim 2024, doi:10.1016/j.dib.2024.110940
    "6205": from_geometry(
        9, 7.94, 39.04
    ),  # Chen et al. 2026, doi:10.1016/j.dib.2026.112583; gives CWRU's published rates
    # Thuan and Hong 2023, doi:10.17632/cbv7jyx4p9.3; the pitch is the mean of the bore and the outside diameter
    "6206": from_geometry(9, 9.0, 46.0),
    "6207": from_geometry(9, 11.0, 53.5),
    "6208": from_geometry(9, 12.0, 60.0),
    "30204": from_geometry(15, 6.20, 35.8, 12.6),  # Lee, Kim and Kim 2024
    "N204": from_geometry(11, 7.50, 34.0),  # Lee, Kim and Kim 2024
    "NJ204": from_geometry(11, 7.50, 34.0),  # Lee, Kim and Kim 2024
    "ER10K": from_geometry(8, 0.3125, 1.319),  # PHM Society 2009 data challenge
    "ER16K": from_geometry(9, 7.94, 38.52),  # Huang and Baddour 2018, doi:10.17632/v43hmbwxpm.2
    "UER204": from_geometry(8, 7.92, 34.55),  # Wang et al. 2020, doi:10.1109/TR.2018.2882682
    "ZA2115": from_geometry(16, 0.331, 2.815, 15.17),  # Qiu, Lee, Lin and Yu 2006, J. Sound Vib. 289
}

_SEALS_AND_CLEARANCE = re.compile(r"(2?(RS[H1L]?|RZ|Z)|ZZ|DDU|LL[BU])?(/?C[2-5N])?$")  # these leave the geometry alone
_MOST_ELEMENTS = 200
_FORM = "elements/element diameter/pitch diameter[/contact angle], such as 9/7.94/39.04"
_ORDERS_FORM = "orders of the shaft, such as bpfo=3.05 bpfi=4.95, with bsf and ftf if you know them"


def parse_bearing(text: str) -> Bearing:
    """Read a catalogue name, `elements/element diameter/pitch diameter[/contact angle]` or `bpfo=3.05 bpfi=4.95`."""
    name = re.sub(r"[\s-]", "", text[:100]).upper()
    if known := CATALOGUE.get(_SEALS_AND_CLEARANCE.sub("", name, count=1)):
        return known
    return _parse_orders(text) if "=" in text else _parse_geometry(text)


def _parse_orders(text: str) -> Bearing:
    """As makers publish them, in orders of the shaft. `bsf` is the ball's spin."""
    term = r"(bpfo|bpfi|bsf|ftf)\s*=\s*(\d{1,4}(?:[.,]\d{1,9})?)\s*x?[\s,;]*"
    spelling = text[:200].strip().lower()
    terms = re.findall(term, spelling)
    orders = {name: float(number.replace(",", ".")) for name, number in terms}
    if not re.fullmatch(f"(?:{term})+", spelling) or len(orders) < len(terms) or not {"bpfo", "bpfi"} <= orders.keys():
        problem = "it needs bpfo and bpfi, each once"
    elif not 1 < orders["bpfo"] <= orders["bpfi"] <= _MOST_ELEMENTS:
        problem = f"bpfo must be over 1 and not over bpfi, which is at most {_MOST_ELEMENTS}: they are not in Hz"
    elif not all(0 < order <= orders["bpfi"] + orders["bpfo"] for order in orders.values()):
        problem = "bsf and ftf must be over 0, and orders like the others"
    else:
        return Bearing(
            orders["bpfo"], orders["bpfi"], 2 * orders["bsf"] if "bsf" in orders else None, orders.get("ftf")
        )
    raise UserError(f"bearing {text[:100]!r} is not possible, as {problem}: give {_ORDERS_FORM}")


def _parse_geometry(text: str) -> Bearing:
    try:
        elements, element, pitch, *angle = (float(field.replace(",", ".")) for field in text.split("/", 3))
    except ValueError:
        choices = f"one of {', '.join(CATALOGUE)}; or {_FORM}; or {_ORDERS_FORM}"
        raise UserError(f"unknown bearing {text[:100]!r}: give {choices}") from None
    if not (elements.is_integer() and 3 <= elements <= _MOST_ELEMENTS):
        problem = f"the number of elements must be a whole number from 3 to {_MOST_ELEMENTS}"
    elif not pitch / _MOST_ELEMENTS < element < 0.6 * pitch:
        problem = "the element diameter must be well under the pitch diameter, and in the same unit"
    elif elements * element > 1.05 * math.pi * pitch:
        problem = "so many elements do not fit around the pitch circle; count one row only"
    elif angle and not 0 <= angle[0] <= 90:
        problem = "the contact angle must be from 0 to 90 degrees"
    else:
        return from_geometry(int(elements), element, pitch, *angle)
    raise UserError(f"bearing {text[:100]!r} is not possible, as {problem}: give {_FORM}")

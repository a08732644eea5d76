"""Reads the `bearing` of a configuration, a manifest or an option."""

import math
import re
from dataclasses import replace
from functools import lru_cache

from agent.diagnosis.bearings.catalogue import CATALOGUE
from agent.diagnosis.bearings.designations import Estimate, estimate, read_designation
from agent.diagnosis.bearings.geometry import Bearing, from_geometry
from models.errors import UserError

_SEALS_AND_CLEARANCE = re.compile(r"(2?(RS[H1L]?|RZ|Z)|ZZ|DDU|LL[BU])?(/?C[2-5N])?$")  # these leave the geometry alone
_ADAPTER_SLEEVE = re.compile(r"H ?\d{3,4}", re.IGNORECASE)  # makers join it to the bearing with a plus
_MOST_BEARINGS = 4
_MOST_ELEMENTS = 200
_FORM = "elements/element diameter/pitch diameter[/contact angle], such as 9/7.94/39.04"
_ORDERS_FORM = "orders of the shaft, such as bpfo=3.05 bpfi=4.95, with bsf and ftf if you know them"


@lru_cache(maxsize=1024)  # a plant has many sensors and few kinds of bearing
def parse_bearings(text: str | None) -> tuple[Bearing | Estimate, ...]:
    """Read `6311`, `9/7.94/39.04` or `bpfo=3.05 bpfi=4.95`, or several of those joined by `+`."""
    names = [" ".join(name[:200].split()) for name in text.split("+", _MOST_BEARINGS)] if text else []
    if len(names) > _MOST_BEARINGS:
        raise UserError(f"bearing {str(text)[:100]!r} lists more than {_MOST_BEARINGS}: give those nearest the sensor")
    names = names[:1] + [name for name in names[1:] if not _ADAPTER_SLEEVE.fullmatch(name)]
    return tuple(dict.fromkeys(replace(_parse_one(name), name=name) for name in names))


def parse_bearing(text: str) -> Bearing:
    """Read one whose rates are known."""
    bearing = _parse_one(text)
    if isinstance(bearing, Estimate):
        raise UserError(f"the rates of bearing {text[:100]!r} are not known: give {_FORM}")
    return bearing


def _parse_one(text: str) -> Bearing | Estimate:
    name = re.sub(r"[\s-]", "", text[:100]).upper()
    if known := CATALOGUE.get(_SEALS_AND_CLEARANCE.sub("", name, count=1)):
        return known
    if designation := read_designation(text[:100]):
        reinforced = designation.suffix.startswith("E")  # it has other rolling elements
        known = None if reinforced else CATALOGUE.get(designation.series + designation.size)
        return known or estimate(designation)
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
        choices = f"a designation such as 6205, 7310, NU210, 22216 or 30208; or {_FORM}; or {_ORDERS_FORM}"
        raise UserError(f"unknown bearing {text[:100]!r}: give {choices}. Join several with +") from None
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

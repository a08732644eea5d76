"""From an alarm's course to its outlook. `bearingwatch evaluate outlook` scores it, on the lives that tuned it."""

import math
from collections.abc import Iterable, Sequence

from agent.diagnosis.outlook.course import Point
from agent.diagnosis.outlook.growth import DOUBLING_DB, find_growth, has_jumped
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.verdict import Outlook

STEADY = Outlook("steady")

_LEAST_LEFT_DB = 2.0  # a bearing that is past `end_db` and still turns has a little left


def give_outlook(points: Sequence[Point], parameters: Parameters) -> Outlook:
    """From the course alone, whatever was said of it before."""
    if growth := find_growth(points, parameters):
        return outlook_of_growth(growth.doubling_hours, height_db=points[-1].db, parameters=parameters)
    return Outlook("jumped") if has_jumped(points, parameters) else STEADY


def outlook_of_growth(doubling_hours: float, *, height_db: float, parameters: Parameters) -> Outlook:
    """The hours left are a range about the time in which that growth would reach `end_db`."""
    doublings = max(parameters.end_db - height_db, _LEAST_LEFT_DB) / DOUBLING_DB
    earliest = parameters.earliest_share * doublings * doubling_hours
    return _growing(doubling_hours, earliest, parameters.latest_over_earliest * earliest)


def most_pressing(outlooks: Iterable[Outlook]) -> Outlook:
    """The one with the earliest end, or else one that has jumped."""
    return min(outlooks, key=lambda one: (one.hours[0] if one.hours else math.inf, one.trend == "steady"))


def _growing(doubling: float, earliest: float, latest: float) -> Outlook:
    """Two digits are more than a forecast is good for."""
    doubling, earliest, latest = (float(f"{hours:.2g}") for hours in (doubling, earliest, latest))
    return Outlook("growing", doubling, (earliest, latest))

"""What an alarm's course shows: growth, a jump or a surge.

Load lifts all bands alike, but only so far, and comes back to where it has been. So a rise counts only if it reaches a
new height, and either changes the spectrum's shape or goes beyond what load does.
"""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from agent.diagnosis.outlook.course import CALM, Point, mean_of
from agent.diagnosis.parameters import Parameters

DOUBLING_DB = 6.02
DAY = 86400.0

_SHARES = (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32)  # of the course: the latest spans in which growth is looked for
_FEWEST_POINTS = 2  # in each third of a span
_SCATTERS = 3.0  # times the usual step from one point to the next, which growth must exceed
_EVEN_SHARE = 0.15  # of a span's growth that each half must hold, for it not to be one step
_WARM_UP = 3600.0  # seconds; growth in a shorter span must be plain, as a machine's warming up is not
_JUMP_POINTS = 5  # within which a jump is complete


class Growth(NamedTuple):
    """From the first third of a span to its last."""

    db: float
    seconds: float

    @property
    def doubling_hours(self) -> float:
        return DOUBLING_DB / self.db * self.seconds / 3600


def find_growth(points: Sequence[Point], parameters: Parameters) -> Growth | None:
    """That of the longest span which has grown all along, unless a later part of it grows twice as fast."""
    if not points:
        return None
    found = None
    for share in _SHARES:
        growth = _growth_since(points, points[-1].seconds * (1 - share), parameters)
        if growth and (found is None or _overtakes(growth, found, parameters)):
            found = growth
    return found


def has_jumped(points: Sequence[Point], parameters: Parameters) -> bool:
    """Whether it doubled at a stroke within the last running day, and has stayed up."""
    highest = CALM
    for before, point in zip([CALM] * _JUMP_POINTS + list(points), points, strict=False):
        highest = max(highest, before, key=_db)
        recent = points[-1].seconds - point.seconds <= DAY
        stayed = points[-1].db - highest.db >= DOUBLING_DB / 2
        if recent and stayed and has_risen(highest, point, DOUBLING_DB, most_load_db=parameters.usual_load_db):
            return True
    return False


def has_surged(points: Sequence[Point], parameters: Parameters) -> bool:
    """Whether, after its first day, it once rose by `surge_db` within a day, and has not come all the way back.

    A spall's edges wear smooth, so a bearing often quietens after a surge, and is none the better for it.
    """
    highest, passed = None, 0  # of the points that are a day older than the one in hand
    for point in points:
        while points[passed].seconds <= point.seconds - DAY:
            highest = max(highest or points[passed], points[passed], key=_db)
            passed += 1
        if highest is None or points[-1].db - highest.db < parameters.rise_db:
            continue
        if has_risen(highest, point, parameters.surge_db, most_load_db=parameters.usual_load_db):
            return True
    return False


def has_risen(before: Point, after: Point, db: float, *, most_load_db: float) -> bool:
    """Whether by that much, with a third of that which load cannot account for."""
    rise_db = after.db - before.db
    load_db = min(max(after.shared_db - before.shared_db, 0.0), most_load_db)
    return rise_db >= db and rise_db - load_db >= db / 3


def _growth_since(points: Sequence[Point], start: float, parameters: Parameters) -> Growth | None:
    length = points[-1].seconds - start
    if length < parameters.longest_wait:
        return None
    span = [point for point in points if point.seconds >= start]
    thirds: list[list[Point]] = [[], [], []]
    for point in span:
        thirds[min(int(3 * (point.seconds - start) / length), 2)].append(point)
    if min(map(len, thirds)) < _FEWEST_POINTS:
        return None

    first, middle, last = map(mean_of, thirds)
    db = last.db - first.db
    scatter_db = median(abs(after.db - before.db) for before, after in pairwise(span))
    least_db = parameters.plain_rise_db
    if length >= _WARM_UP:
        least_db = min(max(_SCATTERS * scatter_db, parameters.rise_db), least_db)
    even = min(middle.db - first.db, last.db - middle.db) >= _EVEN_SHARE * db
    highest_db = max(map(_db, points[: len(points) - len(span)] or [first]))
    new_height = last.db > highest_db + least_db / 2
    goes_on = mean_of(points[-_FEWEST_POINTS:]).db > last.db - least_db / 2
    # The means of two thirds differ by less than the extremes of load do.
    risen = has_risen(first, last, least_db, most_load_db=parameters.usual_load_db / 2)
    return Growth(db, last.seconds - first.seconds) if risen and even and new_height and goes_on else None


def _overtakes(later: Growth, longer: Growth, parameters: Parameters) -> bool:
    return later.db >= parameters.plain_rise_db and later.doubling_hours < longer.doubling_hours / 2


def _db(point: Point) -> float:
    return point.db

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
_EVEN_SHARE = 0.15  # of a span's growth by which its middle must differ from either end
_LEAST_RESHAPING_DB = 0.75  # that noise does not make
_SHORTEST_SPAN = 180.0  # seconds; whatever is quicker is a jump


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
    """Whether it stands twice as high as it ever did until a running day ago."""
    if not points:
        return False
    older = (point for point in points if point.seconds <= points[-1].seconds - DAY)
    highest = max([CALM, *older], key=_db)
    return has_risen(highest, points[-1], DOUBLING_DB, most_load_db=parameters.usual_load_db)


def has_surged(points: Sequence[Point], parameters: Parameters) -> bool:
    """Whether, after its first day, it once rose plainly within a day to a new height, and is not all the way back.

    A spall's edges wear smooth, so a bearing often quietens after a surge, and is none the better for it.
    """
    first_day = max((point for point in points if point.seconds <= DAY), key=_db, default=CALM)
    before, passed = None, 0  # the highest of the points that are a day older than the one in hand
    for point in points:
        while points[passed].seconds <= point.seconds - DAY:
            before = max(before or points[passed], points[passed], key=_db)
            passed += 1
        if before is None or points[-1].db - before.db < parameters.rise_db:
            continue
        if point.seconds - points[passed - 1].seconds > 2 * DAY:  # points so far apart cannot show a day's rise
            continue
        highest = max(before, first_day, key=_db)
        if has_risen(highest, point, parameters.plain_rise_db, most_load_db=parameters.usual_load_db):
            return True
    return False


def has_risen(before: Point, after: Point, db: float, *, most_load_db: float) -> bool:
    """Whether by that much, with a third of the rise that load cannot account for."""
    rise_db = after.db - before.db
    load_db = min(max(after.shared_db - before.shared_db, 0.0), most_load_db)
    return rise_db >= db and rise_db - load_db >= max(rise_db / 3, _LEAST_RESHAPING_DB)


def _growth_since(points: Sequence[Point], start: float, parameters: Parameters) -> Growth | None:
    length = points[-1].seconds - start
    if length < _SHORTEST_SPAN:
        return None
    span = [point for point in points if point.seconds >= start]
    thirds: list[list[Point]] = [[], [], []]
    for point in span:
        thirds[min(int(3 * (point.seconds - start) / length), 2)].append(point)
    if min(map(len, thirds)) < _FEWEST_POINTS:
        return None

    first, last = mean_of(thirds[0]), mean_of(thirds[2])
    scatter_db = median(abs(after.db - before.db) for before, after in pairwise(span))
    least_db = parameters.plain_rise_db
    if length >= DAY:  # in less, a slight rise may be warming up, or the morning's load
        least_db = min(max(_SCATTERS * scatter_db, parameters.rise_db), least_db)
    most_load_db = parameters.usual_load_db / 2  # the means of two thirds differ by less than the extremes of load do
    highest = max(points[: len(points) - len(span)], key=_db, default=first)
    risen = has_risen(first, last, least_db, most_load_db=most_load_db)
    new_height = has_risen(highest, last, least_db / 2, most_load_db=most_load_db)
    goes_on = mean_of(points[-_FEWEST_POINTS:]).db > last.db - least_db / 2
    growth = Growth(last.db - first.db, last.seconds - first.seconds)
    return growth if risen and new_height and goes_on and _is_gradual(thirds, growth) else None


def _is_gradual(thirds: Sequence[Sequence[Point]], growth: Growth) -> bool:
    """Whether the middle third lies between the others, which it does not if they differ by one step."""
    first, middle, last = ([point.db for point in third] for third in thirds)
    low_db, high_db = median(first) + _EVEN_SHARE * growth.db, median(last) - _EVEN_SHARE * growth.db
    return sum(low_db <= db <= high_db for db in middle) >= max(_FEWEST_POINTS, len(middle) / 3)


def _overtakes(later: Growth, longer: Growth, parameters: Parameters) -> bool:
    return later.db >= parameters.plain_rise_db and later.doubling_hours < longer.doubling_hours / 2


def _db(point: Point) -> float:
    return point.db

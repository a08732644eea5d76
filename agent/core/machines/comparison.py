"""Two sensors of one machine side by side: whether they hear the same thing, and which is nearer to it.

The weights were chosen on the pump sets that docs/machines.md calls the development ones.
"""

import math
from typing import NamedTuple

from agent.core.machines.summary import Summary
from agent.diagnosis.verdict import RowEvidence

_SAME_RATE = 0.008  # as a share: a slipping cage, and a motor's speed under changing load
_SAME_BALL = 0.04  # a tumbling ball keeps no exact rate
_NEAR_RATE = 0.035  # of a part's, for a row to be its own
_SAME_SHAFT = 0.05  # of its speed
_FIRM_DB = 18.0  # a row that a sound bearing seldom shows
_MULTIPLES = (1, 2, 3)
_SIDEBANDS = (1, 2)  # orders of the shaft

# Points for how a row fits the bearing under a sensor.
_NAMED, _LOOSELY_NAMED, _MAY_FIT, _HARDLY_FITS, _MISFIT = 2.0, 1.5, 1.0, 0.5, -3.0
_FIRST = 1.0
_RISE_DB, _MOST_FOR_RISE = 3.0, 2.0  # decibels for a point
_STRENGTH_DB, _MOST_FOR_STRENGTH = 5.0, 1.5
_SPIKINESS_WEIGHT = 0.7  # beside the height of the row
_NOISE_WEIGHT = 0.3  # of both, beside the rise


class Lead(NamedTuple):
    """Points for one sensor being nearer to the damage than another."""

    geometry: float
    first: float
    strongest: float

    @property
    def total(self) -> float:
        return self.geometry + self.first + self.strongest


def row_of(summary: Summary) -> RowEvidence | None:
    lines = summary.verdict.defect_lines
    return lines.row if lines else None


def rise_of(summary: Summary) -> float | None:
    baseline = summary.verdict.baseline
    return baseline.rise_db if baseline else None


def hear_the_same(one: Summary, other: Summary) -> bool:
    row, other_row = row_of(one), row_of(other)
    if not (row and other_row):
        return False
    of_a_ball = "ball" in (one.fits, other.fits) and not (_is_race(one) or _is_race(other))
    return is_one_row(row, other_row, of_a_ball=of_a_ball, of_one_shaft=_may_share_a_shaft(one, other))


def is_one_row(row: RowEvidence, other: RowEvidence, *, of_a_ball: bool, of_one_shaft: bool) -> bool:
    """The path to a sensor may favour a harmonic of it, or a sideband."""
    tolerance = _SAME_BALL if of_a_ball else _SAME_RATE
    if _is_multiple(row.hz, other.hz, tolerance):
        return True
    if not (of_one_shaft and row.order and other.order):
        return False
    # Orders hold where the speed has changed between the looks.
    apart = abs(row.order - other.order)
    is_sideband = any(abs(apart - orders) < _SAME_RATE / 2 * row.order for orders in _SIDEBANDS)
    return is_sideband or _is_multiple(row.order, other.order, tolerance)


def has_firm_row(summary: Summary) -> bool:
    """An alarmed sensor also shows the weak rows that come and go by chance. One that has named its part is no such."""
    row, fault = row_of(summary), summary.verdict.fault
    return row is not None and (row.strength_db >= _FIRM_DB or (fault is not None and fault == summary.fits))


def could_make(source: Summary, row: RowEvidence | None) -> bool:
    """Whether the bearing under a sensor that cannot be heard may be what makes the row."""
    if not (source.orders and row and row.order):
        return True
    return any(low * (1 - _NEAR_RATE) <= row.order <= high * (1 + _NEAR_RATE) for low, high in source.orders)


def misfits(summary: Summary) -> bool:
    """Whether its row is no rate of the bearing that it was given."""
    return _fit(summary) == _MISFIT


def is_named(summary: Summary) -> bool:
    """Whether its row is that of one part of the bearing that it was given."""
    return _fit(summary) >= _LOOSELY_NAMED and has_firm_row(summary)


def lead(one: Summary, other: Summary) -> Lead:
    geometry = _fit(one) - _fit(other) if hear_the_same(one, other) else 0.0
    first = _FIRST * (came_first(one, other) - came_first(other, one))
    return Lead(geometry, first, _strongest(one, other))


def came_first(one: Summary, other: Summary) -> bool:
    """Only if the other was seen to be quiet afterwards, since it may merely send less often."""
    if not one.verdict.severity or one.since is None or other.quiet_at is None:
        return False
    return one.since <= other.quiet_at


def rise_over_db(one: Summary, other: Summary) -> float | None:
    """How much further the one stands over its own history. No gain or mounting changes that."""
    rise_db, other_db = rise_of(one), rise_of(other)
    if rise_db is None or other_db is None or not _at_one_time(one, other):
        return None
    return rise_db - other_db


def _strongest(one: Summary, other: Summary) -> float:
    """A row's height and the signal's spikiness only compare with the noise, which differs from place to place."""
    if not _at_one_time(one, other):
        return 0.0
    row, other_row = row_of(one), row_of(other)
    over_noise_db = 0.0
    if row and other_row and hear_the_same(one, other):
        spikier_db = _spikiness_db(one) - _spikiness_db(other)
        over_noise_db = row.strength_db - other_row.strength_db + _SPIKINESS_WEIGHT * spikier_db
    if (rise_db := rise_over_db(one, other)) is None:
        return _clip(over_noise_db / _STRENGTH_DB, _MOST_FOR_STRENGTH)
    return _clip((rise_db + _NOISE_WEIGHT * over_noise_db) / _RISE_DB, _MOST_FOR_RISE)


def _spikiness_db(summary: Summary) -> float:
    kurtosis = summary.verdict.levels.kurtosis if summary.verdict.levels else 0.0
    return 10 * math.log10(max(kurtosis - 2.5, 0.5))


def _at_one_time(one: Summary, other: Summary) -> bool:
    """Partitions are not read in step, so one sensor's latest look may be from much later in the damage."""
    if one.time is None or other.time is None or not (one.pace and other.pace):
        return True
    return abs(one.time - other.time) <= 4 * max(one.pace, other.pace)


def _fit(summary: Summary) -> float:
    row, evidence = row_of(summary), summary.verdict.defect_lines
    if not (row and evidence and evidence.bearing and evidence.rpm):
        return _MAY_FIT
    if evidence.estimated:
        return _LOOSELY_NAMED if summary.fits else _HARDLY_FITS
    if summary.fits:
        return _NAMED if _is_race(summary) else _LOOSELY_NAMED
    near = any(math.isclose(line.expected_hz, row.hz, rel_tol=_NEAR_RATE) for line in evidence.lines)
    return _MAY_FIT if near else _MISFIT


def _may_share_a_shaft(one: Summary, other: Summary) -> bool:
    """A belt or a gear turns the second at another speed, where like bearings have the same orders."""
    speeds = [each.verdict.defect_lines.rpm if each.verdict.defect_lines else None for each in (one, other)]
    if speeds[0] and speeds[1] and math.isclose(speeds[0], speeds[1], rel_tol=_SAME_SHAFT):
        return True
    return one.speed_varies or other.speed_varies


def _is_race(summary: Summary) -> bool:
    return summary.fits in ("outer_race", "inner_race")


def _is_multiple(rate: float, other: float, tolerance: float) -> bool:
    ratio = max(rate, other) / min(rate, other)
    return any(math.isclose(ratio, multiple, rel_tol=tolerance) for multiple in _MULTIPLES)


def _clip(points: float, most: float) -> float:
    return max(-most, min(points, most))

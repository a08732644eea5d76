"""The signs of damage in one reading, and how much each weighs."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from agent.diagnosis.bearings import Bearing
from agent.diagnosis.lines.reading import Candidate, Reading
from agent.diagnosis.lines.rows import Row
from agent.diagnosis.lines.shaft import Shaft
from agent.diagnosis.measure import Features, Vibration
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.envelope import Envelope
from agent.diagnosis.signals.spectrum import heights_at, median
from agent.diagnosis.verdict import Part

Kind = Literal["row", "echo", "sway", "violence", "impacts", "in_step"]

_SUSPECT = -1.0  # a margin just short of an alarm


@dataclass(frozen=True)
class Sign:
    """`margin_db` is how far it is past what raises an alarm; below 0 it is only suspect."""

    kind: Kind
    margin_db: float
    part: Part | None = None
    row: Row | None = None
    rise_db: float | None = None  # of the row, over the sensor's history


def row_sign(
    candidate: Candidate,
    vibration: Vibration,
    *,
    shaft: Shaft | None,
    bearing: Bearing | None,
    rise_db: float | None,
    parameters: Parameters,
) -> Sign:
    """Sound bearings show steady lines too, but no impacts. So impacts add to a row's weight, as its growth does."""
    row, parts = candidate.row, candidate.parts
    needed_db = parameters.named_db if bearing and parts else parameters.unnamed_db
    impacts_db = min(max(vibration.impulsiveness_db, 0), parameters.impacts_db)
    margin_db = row.strength_db + parameters.impacts_weight * impacts_db - needed_db
    if not shaft and row.hz <= parameters.shaft_range_hz[1]:
        rise_db = None  # a change of speed would make it seem new
    if _may_be_no_bearing(candidate, vibration, shaft, parameters):
        margin_db = min(margin_db, _SUSPECT)
        rise_db = rise_db if (rise_db or 0) >= parameters.growth_db else None
    if rise_db is not None:
        margin_db = max(margin_db, rise_db - parameters.growth_db)
    return Sign("row", margin_db, parts[0] if len(parts) == 1 else None, row, rise_db)


def _may_be_no_bearing(candidate: Candidate, vibration: Vibration, shaft: Shaft | None, parameters: Parameters) -> bool:
    """Whether nothing but its growth can tell the row from a sound machine's."""
    if shaft:  # a belt's joint, or another shaft, strikes as slowly as a cage does
        return candidate.row.hz < parameters.defect_orders[0] * shaft.hz and candidate.parts != ["ball"]
    might_be_shaft = candidate.row.hz <= parameters.shaft_range_hz[1]
    return might_be_shaft or vibration.impulsiveness_db < parameters.smooth_db  # or a drive


def impact_signs(
    look: Features, reading: Reading, envelope: Envelope, *, bearing: Bearing | None, parameters: Parameters
) -> list[Sign]:
    """Of impacts that make no row of their own. A tumbling ball's are such, and so are cavitation's."""
    vibration, shaft = look.vibration, reading.shaft
    assert vibration and look.levels
    dense = vibration.impulsiveness_db > parameters.impacts_db
    sparse = vibration.kurtosis > parameters.kurtosis
    if _only_seems_in_step(look, reading, struck=dense or sparse, parameters=parameters):
        return [Sign("in_step", _SUSPECT)]
    if any(row.strength_db >= parameters.rhythm_db and not _is_sway(row, shaft, parameters) for row in reading.rows):
        return []

    signs = []
    if shaft and bearing and vibration.spikiest_db > parameters.impacts_db:
        signs += _echo_signs(vibration, shaft, bearing, parameters)
    if shaft and dense and sparse:
        signs.append(Sign("sway", _sway_db(envelope, shaft, bearing, parameters) - parameters.sway_db))
    if (dense or sparse) and (look.levels.rms_g or 0) >= parameters.violent_g:
        signs.append(Sign("violence", 0.0))
    # Impacts that come in fits fill less than half of the look, but more than a knock does.
    fitful = look.levels.kurtosis > parameters.kurtosis and vibration.kurtosis > parameters.usual_kurtosis
    if dense or sparse or fitful:
        signs.append(Sign("impacts", _SUSPECT))
    return signs


def _only_seems_in_step(look: Features, reading: Reading, *, struck: bool, parameters: Parameters) -> bool:
    if reading.in_step:
        return struck or reading.in_step.strength_db > parameters.unnamed_db
    if not (struck and reading.shaft and reading.rows) or look.rpm:
        return False
    # With no speed stated, what was taken for the shaft may be the defect itself.
    return math.isclose(reading.rows[0].hz, reading.shaft.hz, rel_tol=parameters.slip)


def _is_sway(row: Row, shaft: Shaft | None, parameters: Parameters) -> bool:
    """Whether the row may be a cage's, or its second harmonic. Those move the impacts, and do not make them."""
    low, high = parameters.cage_orders
    order = row.hz / shaft.hz if shaft else math.inf
    return order <= high * (1 + 2 * parameters.same_speed) or 2 * low <= order <= 2 * high


def _echo_signs(vibration: Vibration, shaft: Shaft, bearing: Bearing, parameters: Parameters) -> list[Sign]:
    echo = vibration.echo
    if not (echo and bearing.ball):
        return []
    order = echo.hz / shaft.hz
    slowest, fastest = parameters.echo_rates
    if not slowest <= order / bearing.ball <= fastest:
        return []
    contested = any(abs(race / order - 1) < parameters.same_speed for race in (bearing.outer_race, bearing.inner_race))
    margin_db = min(echo.db - parameters.sway_db, parameters.scatter_db / 2)  # never proof enough in one look
    return [Sign("echo", margin_db, None if contested else "ball", Row(echo.hz, echo.db, 0, 0.0, 0))]


def _sway_db(envelope: Envelope, shaft: Shaft, bearing: Bearing | None, parameters: Parameters) -> float:
    """How far impacts come and go with the cage, which brings a ball to the load once or twice in its turn."""
    low, high = parameters.cage_orders
    if bearing and bearing.cage:
        low, high = bearing.cage * (1 - 2 * parameters.slip), bearing.cage * (1 + parameters.slip)
    turns = shaft.hz * envelope.seconds
    if turns * (1 - 2 * high) < 1.5:  # bins from the shaft's own line
        return 0.0
    places = np.linspace(low * turns, high * turns, round(4 * (high - low) * turns) + 2)
    around_db = median(envelope.db[round(low / 2 * turns) : round(turns)])  # bursts at random lift all of it
    return float(heights_at(envelope.db, places * np.array([[1], [2]])).max() - max(around_db - parameters.noise_db, 0))

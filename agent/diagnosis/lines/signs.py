"""The signs of damage in one reading, and how much each weighs."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from agent.diagnosis.lines.interference import stands_alone
from agent.diagnosis.lines.reading import Candidate, Reading
from agent.diagnosis.lines.rows import Row
from agent.diagnosis.lines.scene import Scene
from agent.diagnosis.signals.spectrum import heights_at, median
from agent.diagnosis.verdict import Interference, Part

Kind = Literal["row", "echo", "sway", "violence", "impacts", "in_step"]

_SUSPECT = -1.0  # a margin just short of an alarm


@dataclass(frozen=True)
class Sign:
    """`margin_db` is how far it is past what raises an alarm; below 0 it is suspect at most."""

    kind: Kind
    margin_db: float
    part: Part | None = None
    row: Row | None = None
    rise_db: float | None = None  # of the row, over the sensor's history


def row_sign(candidate: Candidate, scene: Scene, *, rise_db: float | None, strongest_db: float) -> Sign:
    """Sound bearings show steady lines too, but no impacts. So impacts add to a row's weight, as its growth does."""
    row, parameters = candidate.row, scene.parameters
    needed_db = parameters.named_db if scene.bearing and candidate.parts else parameters.unnamed_db
    impacts_db = min(max(scene.vibration.impulsiveness_db, 0), parameters.impacts_db)
    margin_db = row.strength_db + parameters.impacts_weight * impacts_db - needed_db

    if scene.shaft is None and row.hz <= parameters.shaft_range_hz[1]:
        rise_db = None  # it may be the shaft's, which a change of speed would make seem new
    if _may_be_no_bearing(candidate, scene):
        margin_db = min(margin_db, _SUSPECT)
        rise_db = rise_db if (rise_db or 0) >= parameters.growth_db else None
    if rise_db is not None:
        margin_db = max(margin_db, rise_db - parameters.growth_db)

    # A row that is weaker than another may be a mere side effect of it, such as a sound race struck by debris.
    overshadowed = row.strength_db < strongest_db - (parameters.lead_db if scene.bearing else 0)
    part = candidate.parts[0] if len(candidate.parts) == 1 and not overshadowed else None
    return Sign("row", margin_db, part, row, rise_db)


def impact_signs(reading: Reading, scene: Scene) -> list[Sign]:
    """Of impacts that make no row of their own. A tumbling ball's are such, and so are cavitation's."""
    vibration, levels, parameters = scene.vibration, scene.look.levels, scene.parameters
    assert levels
    dense = vibration.impulsiveness_db > parameters.impacts_db
    sparse = vibration.kurtosis > parameters.kurtosis
    violent = (dense or sparse) and (levels.rms_g or 0) >= parameters.violent_g
    if reading.in_step and (dense or sparse or reading.in_step.strength_db > parameters.unnamed_db):
        return [Sign("in_step", _SUSPECT, row=reading.in_step)]
    if any(_accounts_for_impacts(row, interference, scene) for row, interference in reading.rows.items()):
        return _mistaken_shaft_signs(reading, scene) if dense or sparse else []

    signs = _echo_signs(scene)
    if dense and sparse:
        # A known cage rate leaves fewer places in which noise could pass for it.
        help_db = (parameters.unnamed_db - parameters.named_db) / 2 if scene.bearing and scene.bearing.cage else 0
        signs.append(Sign("sway", _sway_db(scene) + help_db - parameters.sway_db))
    if violent:
        signs.append(Sign("violence", 0.0))
    # Impacts that come in fits fill less than half of the look, but more than a knock does.
    fitful = levels.kurtosis > parameters.kurtosis and vibration.kurtosis > parameters.usual_kurtosis
    if dense or sparse or fitful:
        signs.append(Sign("impacts", _SUSPECT))
    return signs


def _may_be_no_bearing(candidate: Candidate, scene: Scene) -> bool:
    """Whether nothing but its growth can tell the row from a sound machine's."""
    parameters = scene.parameters
    if scene.shaft:  # a belt's joint, or another shaft, strikes as slowly as a cage does
        return candidate.row.hz < parameters.defect_orders[0] * scene.shaft_hz and candidate.parts != ["ball"]
    may_be_shaft = candidate.row.hz <= parameters.shaft_range_hz[1]
    may_be_drive = scene.vibration.impulsiveness_db < parameters.smooth_db
    return may_be_shaft or may_be_drive


def _mistaken_shaft_signs(reading: Reading, scene: Scene) -> list[Sign]:
    """With no speed stated, what was taken for the shaft may be the defect itself, or its cage."""
    strongest, interference = next(iter(reading.rows.items()))
    if scene.look.running_rpm or interference != "shaft":
        return []
    if math.isclose(strongest.hz, scene.shaft_hz, rel_tol=scene.parameters.slip):
        return [Sign("in_step", _SUSPECT)]
    many_elements = strongest.hz > scene.parameters.fewest_elements * scene.shaft_hz
    return [Sign("in_step", _SUSPECT)] if many_elements and stands_alone(strongest, scene) else []


def _accounts_for_impacts(row: Row, interference: Interference | None, scene: Scene) -> bool:
    """Knocks fill their rate's high harmonics. A shaft or a cage that only sways other impacts fills the first few."""
    if row.strength_db < scene.parameters.rhythm_db:
        return False
    if scene.shaft is None:
        return True
    order = row.hz / scene.shaft_hz
    fires_every_second_turn = interference == "shaft" and order < 0.75
    return fires_every_second_turn or (interference is not None and order >= scene.parameters.defect_orders[0])


def _echo_signs(scene: Scene) -> list[Sign]:
    echo, bearing, parameters = scene.vibration.echo, scene.bearing, scene.parameters
    if not (echo and scene.shaft and bearing and bearing.ball) or scene.vibration.spikiest_db <= parameters.impacts_db:
        return []
    order = echo.hz / scene.shaft_hz
    slowest, fastest = parameters.echo_rates
    if not slowest <= order / bearing.ball <= fastest:
        return []
    contested = any(abs(race / order - 1) < parameters.same_speed for race in (bearing.outer_race, bearing.inner_race))
    margin_db = min(echo.db - parameters.sway_db, parameters.scatter_db / 2)  # never proof enough in one look
    return [Sign("echo", margin_db, None if contested else "ball", Row(echo.hz, echo.db, 0, 0.0, 1))]


def _sway_db(scene: Scene) -> float:
    """How far impacts come and go with the cage, which brings a ball to the load once or twice in its turn."""
    parameters, turns, db = scene.parameters, scene.turns, scene.envelope.db
    low, high = parameters.cage_orders
    if scene.bearing and scene.bearing.cage:
        low, high = scene.bearing.cage * (1 - 2 * parameters.slip), scene.bearing.cage * (1 + parameters.slip)
    if turns * (1 - 2 * high) < 1.5 or turns >= len(db):  # the shaft's own line is too near
        return 0.0
    places = np.linspace(low * turns, high * turns, round(4 * (high - low) * turns) + 2)
    highest_db = heights_at(db, places * np.array([[1], [2]])).max()
    around_db = median(db[round(low / 2 * turns) : round(turns)])  # bursts at random lift all of it
    return float(highest_db - max(around_db - parameters.noise_db, 0))

"""Rows of lines that a sound machine makes, and that must not be taken for a bearing's."""

import math

from agent.diagnosis.lines.rows import Row
from agent.diagnosis.lines.shaft import Shaft
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.spectrum import MAINS_DRIFT, MAINS_HZ
from agent.diagnosis.verdict import Interference


def explain(
    row: Row, *, shaft: Shaft | None, seconds: float, impulsiveness_db: float, swing: float, parameters: Parameters
) -> Interference | None:
    """What makes the row, if no bearing need. `swing` is the share by which the stated speed changed in the look."""
    blur_hz = parameters.blur_bins / seconds
    smear_hz = min(swing, parameters.slip) / 2 * row.hz  # order tracking smears hum, and past that leaves no row of it
    if _on_mains(row.hz, slack_hz=blur_hz + smear_hz):
        return "mains"
    if shaft and shaft.found and abs(math.remainder(row.hz, shaft.hz / 2)) <= blur_hz + shaft.doubt * row.hz:
        return "shaft"  # looseness, vanes, a coupling, or cylinders that fire once in two turns. A bearing slips
    if not stands_alone(row, shaft, parameters):
        return "slower_row"  # a belt's joint, or another shaft
    if shaft and _from_drive(row.hz / shaft.hz, impulsiveness_db, doubt=shaft.doubt, parameters=parameters):
        return "drive"
    return None


def stands_alone(row: Row, shaft: Shaft | None, parameters: Parameters) -> bool:
    """Whether the row stands above every slower row that contains it."""
    lead_db = row.strength_db - row.slower_db
    # An inner race's own sidebands fill that slower row which is nearest the shaft's.
    own_sidebands = shaft and nearly_in_step(row, shaft, parameters)
    needed_db = parameters.lead_db / 2 if own_sidebands else parameters.lead_db
    return lead_db >= min(needed_db, (row.strength_db - parameters.noise_db) / 2)


def nearly_in_step(row: Row, shaft: Shaft, parameters: Parameters) -> bool:
    """Whether the strongest slower row that contains it is next to the shaft's."""
    return math.isclose(row.hz / row.divisor, shaft.hz, rel_tol=2 * parameters.slip)


def _on_mains(hz: float, *, slack_hz: float) -> bool:
    """Leakage, magnetic pull and rectifiers."""
    slack_hz += MAINS_DRIFT * hz
    return any(abs(hz - multiple * mains) <= slack_hz for mains in MAINS_HZ for multiple in (1, 2, 4, 6))


def _from_drive(order: float, impulsiveness_db: float, *, doubt: float, parameters: Parameters) -> bool:
    """The field turns a little faster than the shaft, by the motor's slip, which grows as a drive slows it down.

    Sidebands of the switching frequency, and of the rotor bars', beat at the number of poles for each turn of the
    field. They are tones, with no impacts at all. A drive's six commutations in each cycle do make slight impacts.
    """

    def just_over(multiple: int, slip: float) -> bool:
        synchronous = multiple * math.floor(order * (1 + doubt) / multiple)
        return order * (1 - doubt) <= synchronous * (1 + slip)

    if impulsiveness_db < parameters.smooth_db:
        return just_over(2, parameters.motor_slip)
    return impulsiveness_db < parameters.impacts_db and just_over(6, parameters.motor_slip / 4)

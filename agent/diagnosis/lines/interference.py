"""Rows of lines that a sound machine makes, and that must not be taken for a bearing's."""

import math
from bisect import bisect_left, bisect_right

from agent.diagnosis.lines.rows import Row
from agent.diagnosis.lines.scene import Scene
from agent.diagnosis.signals.spectrum import MAINS_DRIFT, MAINS_HZ
from agent.diagnosis.verdict import Interference

_HUM_HZ = sorted(multiple * mains for mains in MAINS_HZ for multiple in (1, 2, 4, 6))


def explain(row: Row, scene: Scene) -> Interference | None:
    """What makes the row, if it takes no bearing to."""
    if _on_mains(row, scene):
        return "mains"
    if _in_step(row, scene):
        return "shaft"
    if not stands_alone(row, scene):
        return "slower_row"  # a belt's joint, or another shaft
    if _from_drive(row, scene):
        return "drive"
    return None


def stands_alone(row: Row, scene: Scene) -> bool:
    """Whether the row stands above every slower row that contains it."""
    needed_db = scene.parameters.lead_db
    if nearly_in_step(row, scene):  # an inner race's own sidebands fill that row
        needed_db /= 2
    over_noise_db = row.strength_db - scene.parameters.noise_db
    return row.strength_db - row.slower_db >= min(needed_db, over_noise_db / 2)


def nearly_in_step(row: Row, scene: Scene) -> bool:
    """Whether the strongest slower row that contains it is next to the shaft's."""
    return math.isclose(row.hz / row.divisor, scene.shaft_hz, rel_tol=2 * scene.parameters.slip)


def _on_mains(row: Row, scene: Scene) -> bool:
    """Leakage, magnetic pull and rectifiers. Order tracking smears them, and past a little leaves no row at all."""
    if scene.look.levels and (scene.look.levels.rms_g or 0) >= scene.parameters.violent_g:
        return False  # no hum is violent
    smear = min(scene.look.rpm_swing, scene.parameters.slip) / 2
    slack_hz = scene.parameters.blur_bins / scene.envelope.seconds + (MAINS_DRIFT + smear) * row.hz
    return bisect_left(_HUM_HZ, row.hz - slack_hz) < bisect_right(_HUM_HZ, row.hz + slack_hz)


def _in_step(row: Row, scene: Scene) -> bool:
    """Looseness, vanes, a coupling, or cylinders that fire once in two turns. A bearing slips, and is out of step."""
    shaft = scene.shaft
    if shaft is None:
        return False
    blur_hz = scene.parameters.blur_bins / scene.envelope.seconds
    order = row.hz / shaft.hz
    if min(abs(order - 1), abs(order / 2 - 1)) <= scene.parameters.slip:
        return True  # unbalance, misalignment or the motor's field: no race is struck so slowly
    if shaft.found:
        return abs(math.remainder(row.hz, shaft.hz / 2)) <= blur_hz + shaft.doubt * row.hz
    # A speed that is only stated is too rough for that, but a row so near one of its first harmonics is no chance.
    return (
        row.hz < scene.parameters.fewest_elements * shaft.hz
        and abs(math.remainder(row.hz, shaft.hz)) <= blur_hz + shaft.doubt / 4 * row.hz
    )


def _from_drive(row: Row, scene: Scene) -> bool:
    """The field turns a little faster than the shaft, by the motor's slip, which grows as a drive slows it down.

    Sidebands of the switching frequency, and of the rotor bars', beat at the number of poles for each turn of the
    field. They are tones, with no impacts at all. A drive's six commutations in each cycle do make slight impacts.
    """
    shaft, parameters = scene.shaft, scene.parameters
    if shaft is None or scene.vibration.impulsiveness_db >= parameters.impacts_db:
        return False
    if scene.vibration.impulsiveness_db < parameters.smooth_db:
        multiple, slip = 2, parameters.motor_slip
    else:
        multiple, slip = 6, parameters.motor_slip / 4
    order = row.hz / shaft.hz
    synchronous = multiple * math.floor(order * (1 + shaft.doubt) / multiple)
    return order * (1 - shaft.doubt) <= synchronous * (1 + slip)

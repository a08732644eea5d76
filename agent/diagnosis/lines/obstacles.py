"""Why the defect lines cannot rule damage out, in the words that a verdict carries, and what those words ask for."""

import math
import re

from agent.diagnosis.lines.scene import Scene

_UNSTEADY = "defect lines need a steadier speed than that of a start or a stop"


def find_obstacle(scene: Scene) -> str | None:
    rate, parameters = scene.vibration.rate, scene.parameters
    if rate < parameters.lowest_rate:
        return f"defect lines need a sample rate of {parameters.lowest_rate:.0f} Hz to rule damage out"
    if scene.look.rpm_swing > 1:
        return _UNSTEADY
    if scene.shaft is None:
        return _too_few_seconds(scene)
    in_each, in_all = parameters.fewest_turns / 2, 2 * parameters.fewest_turns
    if scene.turns < in_each:
        return f"defect lines need {in_all:.0f} revolutions, and {in_each:.0f} in each burst, not {scene.turns:.1f}"
    if (turns := scene.turns * scene.looks) < in_all:
        return f"defect lines need {in_all:.0f} revolutions in all, not {turns:.1f}"
    needed = 10 * scene.bearing.inner_race * scene.shaft_hz if scene.bearing else 0
    if rate < needed:
        return f"defect lines need a sample rate of {needed:.0f} Hz at this speed, not {rate:.0f} Hz"
    return None


def is_of_speed(obstacle: str) -> bool:
    return obstacle == _UNSTEADY


def needed_rate(obstacle: str) -> str | None:
    """With its unit, if the sensor samples too slowly."""
    found = re.search(r"a sample rate of (\d+ Hz)", obstacle)
    return found[1] if found else None


def needed_burst(obstacle: str) -> str | None:
    """With its unit, if the bursts are so short that no number of them adds up to enough."""
    found = re.search(r"and ([\d.]+)( s)? in each burst", obstacle)
    return found[1] + (found[2] or " revolutions") if found else None


def _too_few_seconds(scene: Scene) -> str | None:
    seconds, most_looks = scene.envelope.seconds, scene.parameters.averaged_looks
    if seconds * most_looks < 1:
        in_each = math.ceil(1000 / most_looks) / 1000
        return f"defect lines need a second of signal, and {in_each} s in each burst, not {seconds:.2g} s"
    in_all = seconds * scene.looks
    return f"defect lines need a second of signal, not {in_all:.2g} s" if in_all < 1 else None

"""The order in which sensors are listed."""

import re

from agent.core.machines.plant import Concern, concern
from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis.verdict import Verdict
from agent.pages.wording import STATES, Standing, standing

Place = tuple[int, list[float], int]  # the lower, the worse

URGENT = ("fault", "anomalous", "condition")

_DIGITS = re.compile(r"[0-9]+")
_ORDER = {name: number for number, name in enumerate(STATES)}


def place_of(sensor: str, verdict: Verdict, machine: MachineVerdict | None) -> Place:
    """A neighbour's alarm follows all other alarms, and is last of all once its source is repaired."""
    if machine and verdict.severity:
        if any(leftover.sensor == sensor for leftover in machine.leftovers):
            return 3, [], 0
        if any(sensor in damage.heard_at for damage in machine.damage):
            return 1, [-value for value in concern(verdict)], 0
    return place(standing(verdict), concern(verdict))


def place(listed: Standing, rank: Concern) -> Place:
    """Levels rank what is wrong. Among the rest they would only shuffle the list while it is being read."""
    return (0, [-value for value in rank], _ORDER[listed]) if listed in URGENT else (2, [], _ORDER[listed])


def natural(name: str) -> str:
    """A sort key that puts pump-2 before pump-10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), name.casefold())

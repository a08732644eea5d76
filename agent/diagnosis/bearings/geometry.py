"""Bearing geometry, and the rates at which a defect on each part is struck."""

import math
from dataclasses import dataclass, field

from agent.diagnosis.verdict import Part

_PARTS: tuple[Part, ...] = ("outer_race", "inner_race", "ball", "cage")


@dataclass(frozen=True)
class Bearing:
    """How often a defect on each part is struck in one turn of the shaft, with the outer race held still."""

    outer_race: float
    inner_race: float
    ball: float | None = None  # twice the spin: the defect meets both races
    cage: float | None = None
    name: str = field(default="", compare=False)

    @property
    def orders(self) -> dict[Part, float]:
        return {part: order for part in _PARTS if (order := getattr(self, part))}


def from_geometry(elements: int, element_diameter: float, pitch_diameter: float, contact_angle: float = 0) -> Bearing:
    """One row of rolling elements, without slip. The diameters share any one unit; the angle is in degrees."""
    ratio = element_diameter / pitch_diameter
    tilt = ratio * math.cos(math.radians(contact_angle))
    cage = (1 - tilt) / 2
    return Bearing(elements * cage, elements * (1 - cage), (1 - tilt**2) / ratio, cage)

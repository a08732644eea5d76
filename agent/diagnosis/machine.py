"""What the user has said about the machine under a sensor."""

from dataclasses import dataclass

from agent.diagnosis.bearings import Bearing, Estimate
from agent.diagnosis.verdict import IsoClass


@dataclass(frozen=True)
class Machine:
    bearings: tuple[Bearing | Estimate, ...] = ()
    iso_class: IsoClass | None = None
    learn: float = 86400.0  # seconds of running over which a baseline is learnt
    rpm: tuple[float, float] | None = None  # the lowest and the highest that the configuration gives
    scale: float | None = None  # what the configuration multiplies the samples by, its unit included

    @property
    def middle_rpm(self) -> float | None:
        return sum(self.rpm) / 2 if self.rpm else None

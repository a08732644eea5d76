"""What the user has said about the machine under a sensor."""

from dataclasses import dataclass

from agent.diagnosis.bearings import Bearing
from agent.diagnosis.verdict import IsoClass


@dataclass(frozen=True)
class Machine:
    bearing: Bearing | None = None
    iso_class: IsoClass | None = None
    learn: float = 86400.0  # seconds of running over which a baseline is learnt

"""The thresholds that decide. `bearingwatch evaluate rigs` chooses them again with each rig left out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    line_db: float = 14.5  # a line that names its part with no other help
    rise_db: float = 1.0  # the least rise of a band that counts, and then only if a line has risen too
    line_rise_db: float = 1.0  # the least rise of that line
    spreads: float = 4.0  # how far a band must rise, in units of its own wander while it was learnt


DEFAULTS = Parameters()

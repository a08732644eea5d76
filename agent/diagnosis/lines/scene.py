"""All that is known while one look's rows are read."""

from dataclasses import dataclass

from agent.diagnosis.bearings import Bearing, Estimate
from agent.diagnosis.lines.shaft import Shaft
from agent.diagnosis.measure import Features, Vibration
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.envelope import Envelope


@dataclass(frozen=True)
class Scene:
    look: Features
    vibration: Vibration
    envelope: Envelope  # of this look and those before it, added up
    looks: int  # that it adds up
    shaft: Shaft | None
    given: Bearing | Estimate | None  # the one of the sensor's bearings that the rows are held against
    parameters: Parameters

    @property
    def bearing(self) -> Bearing | None:
        """Only if its rates are known. An estimate's are too wide for a fit to add weight to a row."""
        return self.given if isinstance(self.given, Bearing) else None

    @property
    def shaft_hz(self) -> float:
        """0 if it is not known."""
        return self.shaft.hz if self.shaft else 0.0

    @property
    def turns(self) -> float:
        """Of the shaft in one look, which is also the number of bins to an order."""
        return self.shaft_hz * self.envelope.seconds

"""What an operator has said about a sensor's alarm."""

from dataclasses import dataclass
from typing import Literal

from agent.diagnosis.reasons import PART_NAMES
from models.card import Part

AnswerKind = Literal["dismissed", "repaired", "forgotten"]


@dataclass(frozen=True)
class Answer:
    kind: AnswerKind
    time: float  # epoch seconds
    note: str | None = None
    found: Part | None = None  # at the repair
    maybe_elsewhere: bool = False  # the finding was told to several sensors, and this is not known to be its bearing

    @property
    def reason(self) -> str:
        """For the verdict that it leads to. The note stays apart, since it is a user's own text."""
        if self.kind == "dismissed":
            return "Dismissed as normal here: an alarm comes back only if the evidence grows or something else appears."
        if self.kind == "forgotten":
            return "Forgotten: this sensor is no longer watched."
        where = " here or nearby" if self.maybe_elsewhere else ""
        finding = f", and {PART_NAMES[self.found]} damage was found{where}" if self.found else ""
        return f"Repaired{finding}; the baseline starts anew."

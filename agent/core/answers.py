"""What an operator has said about a sensor's alarm."""

from dataclasses import dataclass
from typing import Literal

from models.card import Part


@dataclass(frozen=True)
class Answer:
    kind: Literal["dismissed", "repaired"]
    time: float  # epoch seconds
    note: str | None = None
    found: Part | None = None  # at the repair

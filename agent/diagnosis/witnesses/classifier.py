"""The classifier as a witness: it speaks only about a sensor whose signal it mostly recognises."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from agent.diagnosis.verdict import ClassifierEvidence, Part

if TYPE_CHECKING:
    from models.opinion import Opinion

_MEMORY = 16  # opinions over which familiarity is judged
_FAMILIAR, _UNFAMILIAR = 0.7, 0.4  # share of those at which it starts to speak, and stops
_CONFIDENT = 0.7
_TO_REASSURE, _TO_RAISE, _TO_CHANGE, _TO_CLEAR = 2, 3, 8, 12  # agreeing opinions

Finding = Literal["healthy", "anomalous", "inner_race", "outer_race", "ball", "cage"]


@dataclass
class ClassifierWitness:
    """An alarming `finding` stands until the classifier itself withdraws it: losing familiarity is no recovery."""

    finding: Finding | None = None
    label: str = ""  # that led to the finding
    evidence: ClassifierEvidence | None = None
    heard: int = 0
    familiar_share: float = 0.0
    candidate: Finding | None = None
    agreeing: int = 0

    @property
    def alarmed(self) -> bool:
        return self.finding not in (None, "healthy")

    @property
    def part(self) -> Part | None:
        return None if self.finding in (None, "healthy", "anomalous") else self.finding

    def hear(self, opinion: "Opinion") -> None:
        self.heard += 1
        self.familiar_share += (opinion.familiar - self.familiar_share) / min(self.heard, _MEMORY)
        was_familiar = self.heard > _MEMORY and self.evidence is not None and self.evidence.familiar
        familiar = self.familiar_share >= (_UNFAMILIAR if was_familiar else _FAMILIAR)
        self.evidence = ClassifierEvidence(opinion.model, opinion.label.name, opinion.confidence, familiar)
        if self.finding == "healthy" and self.familiar_share < _UNFAMILIAR:
            self.finding = None
        if not opinion.familiar or opinion.confidence < _CONFIDENT:
            self.agreeing = max(self.agreeing - 1, 0)
            return

        state = opinion.label.state
        part = opinion.label.fault if opinion.names_part else None
        said: Finding = part or ("healthy" if state == "healthy" else "anomalous")
        self.agreeing = min(self.agreeing + 1, _TO_CLEAR) if said == self.candidate else 1
        self.candidate = said
        needed = (_TO_CLEAR, _TO_CHANGE) if self.alarmed else (_TO_REASSURE, _TO_RAISE)
        if self.familiar_share >= _FAMILIAR and self.agreeing >= needed[said != "healthy"]:
            self.finding, self.label = said, opinion.label.name

    def conclude(self) -> None:
        """A file too short for persistence is judged on what there is, if all of it agrees."""
        if self.finding is None and self.heard and self.agreeing == self.heard and self.evidence:
            self.finding, self.label = self.candidate, self.evidence.label

    def for_new_model(self) -> "ClassifierWitness":
        return ClassifierWitness(self.finding, self.label) if self.alarmed else ClassifierWitness()

"""The classifier as a witness: it speaks only about a sensor whose signal it mostly recognises."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Persistent
from agent.diagnosis.verdict import ClassifierEvidence, Part

if TYPE_CHECKING:
    from models.opinion import Opinion

Finding = Literal["healthy", "anomalous"] | Part


@dataclass
class ClassifierWitness:
    """An alarming `finding` stands until the classifier itself withdraws it: losing familiarity is no recovery."""

    finding: Persistent[Finding | None] = field(default_factory=lambda: Persistent.of(None))
    label: str = ""  # that led to the finding
    evidence: ClassifierEvidence | None = None
    heard: int = 0
    familiar_share: float = 0.0
    inherited: bool = False  # the finding is a former model's

    @property
    def alarmed(self) -> bool:
        return self.finding.value not in (None, "healthy")

    @property
    def vouches(self) -> bool:
        return self.finding.value == "healthy"

    @property
    def part(self) -> Part | None:
        finding = self.finding.value
        return None if finding in (None, "healthy", "anomalous") else finding

    def hear(self, opinion: "Opinion", parameters: Parameters, *, dismissed: Collection[Finding] = ()) -> None:
        familiar = self._note_familiarity(opinion, parameters)
        self.evidence = ClassifierEvidence(opinion.model, opinion.label.name, opinion.confidence, familiar)
        if self.vouches and self.familiar_share < parameters.unfamiliar_share:
            self.finding.set(None)
        trusted = self.familiar_share >= parameters.familiar_share
        if not (trusted and opinion.familiar and opinion.confidence >= parameters.confidence):
            if not self.inherited:
                self.finding.observe(self.finding.value, needed=parameters.votes_to_clear)
            return

        part = opinion.label.fault if opinion.names_part else None
        said: Finding = part or ("healthy" if opinion.label.state == "healthy" else "anomalous")
        needed = parameters.votes_to_clear if self.alarmed else parameters.votes_to_raise
        self.finding.observe(None if said in dismissed else said, needed=needed)
        if self.finding.value == said:
            self.label, self.inherited = opinion.label.name, False

    def see_others(self, *, calm: bool, parameters: Parameters) -> None:
        """A former model cannot withdraw its alarm, so looks in which the other witnesses are `calm` do."""
        if not self.inherited or (self.evidence and self.evidence.familiar):
            return
        if self.finding.observe(None if calm else self.finding.value, needed=parameters.votes_to_clear):
            self.inherited = False

    def conclude(self) -> None:
        """A file too short for persistence is judged on what there is, if all of it agrees."""
        if self.finding.value is None and self.evidence and self.finding.count == self.heard:
            self.finding.set(self.finding.candidate)
            self.label = self.evidence.label

    def dismiss(self) -> None:
        self.finding.set(None if self.alarmed else self.finding.value)
        self.inherited = False

    def for_new_model(self) -> "ClassifierWitness":
        if not self.alarmed:
            return ClassifierWitness()
        return ClassifierWitness(Persistent.of(self.finding.value), self.label, inherited=True)

    def _note_familiarity(self, opinion: "Opinion", parameters: Parameters) -> bool:
        self.heard += 1
        self.familiar_share += (opinion.familiar - self.familiar_share) / min(self.heard, parameters.votes_remembered)
        was_familiar = self.heard > parameters.votes_remembered and self.evidence and self.evidence.familiar
        return self.familiar_share >= (parameters.unfamiliar_share if was_familiar else parameters.familiar_share)

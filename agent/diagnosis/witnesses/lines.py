"""The defect lines as a witness: which part's line stands out, look after look."""

import math
from dataclasses import dataclass, field

from agent.diagnosis.lines.combs import SIDEBANDS
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.verdict import LinesEvidence, Part

_MEMORY = 3  # looks over which a line's strength is averaged
_ONE_LOOK_DB, _TWO_LOOKS_DB = 4.0, 1.0  # past the threshold, for so few looks to be proof enough
_LEAD_DB, _CHANGE_DB = 1.5, 4.0  # over every other part: to be named, and to replace a part already named
_SAME_RATE = 0.005
_HELPED_DB = 3.5  # off the threshold, for a line that has risen along with the baseline
_DOUBT_DB, _GONE_DB = 1.0, 3.0  # under the threshold
_QUIET_LOOKS, _QUIET_LOOKS_IF_VOUCHED, _MOST_RELAPSES = 5, 2, 8
_FORGOTTEN = 20  # looks without a reading

Strengths = dict[Part, float]


@dataclass
class LinesWitness:
    """`alarmed` with no `part` means that lines stand out, but for more than one part alike."""

    alarmed: bool = False
    part: Part | None = None
    evidence: LinesEvidence | None = None
    recent: list[Strengths] = field(default_factory=list)
    quiet_looks: int = 0
    missed_looks: int = 0
    relapses: int = 0

    @property
    def speaks(self) -> bool:
        return bool(self.recent) and self.evidence is not None and not self.evidence.abstained

    @property
    def strengths(self) -> Strengths:
        """Averaged over the latest looks."""
        parts = self.recent[0] if self.recent else {}
        return {part: sum(look[part] for look in self.recent) / len(self.recent) for part in parts}

    def see(self, evidence: LinesEvidence, *, vouched: bool, thresholds: Parameters) -> None:
        """Take in a look. The alarm clears sooner if the classifier has `vouched` for the bearing."""
        if not evidence.lines:
            self.missed_looks += 1
            if self.missed_looks >= _FORGOTTEN or not self.recent:
                self.evidence, self.recent = evidence, []
            return
        if self.part is None or not self.recent or any(line.found_hz for line in evidence.lines):
            self.evidence = evidence  # else the look that showed the fault stays, since a line may come and go
        latest = {line.part: line.strength_db for line in evidence.lines}
        self.recent, self.missed_looks = [*self.recent[1 - _MEMORY :], latest], 0

        quiet = max(latest.values()) < thresholds.line_db - (0 if vouched else _GONE_DB)
        self.quiet_looks = self.quiet_looks + 1 if quiet else 0
        proof = {part: self._proof(part) for part in latest}
        if not quiet and max(proof.values()) >= thresholds.line_db:
            self._raise(proof)
        elif self.alarmed and self.quiet_looks >= self._patience(vouched):
            self.alarmed, self.part, self.evidence, self.recent = False, None, evidence, [latest]
            self.relapses = min(self.relapses + 1, _MOST_RELAPSES)

    def sharpen(self, risen: Part, thresholds: Parameters) -> None:
        """Name a weaker line that has `risen` over its own history while the baseline is alarmed."""
        if self._leader(self.strengths) == risen and self.strengths[risen] >= thresholds.line_db - _HELPED_DB:
            self.alarmed, self.part, self.quiet_looks = True, risen, 0

    def conclude(self, thresholds: Parameters) -> None:
        if max(self.strengths.values(), default=0.0) >= thresholds.line_db:
            self._raise(self.strengths)

    def suspects(self, thresholds: Parameters) -> bool:
        """Whether a line is too strong to call the bearing healthy, even if too weak to call it damaged."""
        return max(self.strengths.values(), default=0.0) >= thresholds.line_db - _DOUBT_DB

    def for_new_bearing(self) -> "LinesWitness":
        """The impacts were real, so the alarm stands until the new geometry renames or clears it."""
        return LinesWitness(self.alarmed, self.part)

    def _proof(self, part: Part) -> float:
        """A line's strength, less a margin for how few looks bear it out."""
        newest, *older = (look[part] for look in reversed(self.recent))
        once = newest - _ONE_LOOK_DB
        return (
            max(once, min(newest, older[0]) - _TWO_LOOKS_DB, (newest + sum(older)) / len(self.recent))
            if older
            else once
        )

    def _raise(self, proof: Strengths) -> None:
        self.alarmed = True
        leader = self._leader(proof)
        if leader and (self.part is None or self.strengths[leader] >= self.strengths[self.part] + _CHANGE_DB):
            self.part = leader

    def _leader(self, strengths: Strengths) -> Part | None:
        """The strongest part, if it is clearly so. Of two parts with one rate, sidebands tell which it is."""
        top = max(strengths.values())
        close = [line for line in self.evidence.lines if strengths[line.part] > top - _LEAD_DB] if self.evidence else []
        if len(close) == 2 and math.isclose(close[0].found_hz or 0, close[1].found_hz or 1, rel_tol=_SAME_RATE):
            close = [line for line in close if line.sidebands >= SIDEBANDS]
        return close[0].part if len(close) == 1 else None

    def _patience(self, vouched: bool) -> int:
        """Quiet looks that clear the alarm: more for a ball, which comes and goes, and twice as many each relapse."""
        looks = _QUIET_LOOKS_IF_VOUCHED if vouched else _QUIET_LOOKS * (2 if self.part == "ball" else 1)
        return looks * 2**self.relapses

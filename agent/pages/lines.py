"""How far a verdict's defect lines may be trusted, for the advice, the plots and the table of parts."""

import math
from typing import Literal

from agent.diagnosis.parameters import DEFAULTS
from agent.diagnosis.verdict import DefectLine, Verdict

Doubt = Literal["explained", "weak", "shared"]

DOUBTS: dict[Doubt, str] = {
    "explained": "the peaks there belong to something else, such as another part's line, the shaft or the mains",
    "weak": "sound bearings show lines as high",
    "shared": "the line fits another part as well",
}

_PLAIN_DB = DEFAULTS.named_db - DEFAULTS.suspect_db
_SAME_LINE = 0.005  # as a share of its rate


def has_its_line(verdict: Verdict) -> bool:
    """Whether the envelope spectrum bears out the part that is named, which the classifier alone may have done."""
    lines = verdict.defect_lines
    if lines and lines.lines:
        return any(line.part == verdict.fault and line.found_hz and not line.interference for line in lines.lines)
    row = lines.row if lines else None
    return bool(row and row.part and row.part == verdict.fault and row.strength_db > _PLAIN_DB)


def doubt_about(line: DefectLine, verdict: Verdict) -> Doubt | None:
    """Why a line that stands out is no evidence against its part."""
    if not line.found_hz:
        return None
    if line.interference:
        return "explained"
    if line.part == verdict.fault:
        return None
    others = (one for one in verdict.defect_lines.lines if one.part != line.part) if verdict.defect_lines else ()
    if any(math.isclose(other.found_hz or 0.0, line.found_hz, rel_tol=_SAME_LINE) for other in others):
        return "shared"
    return "weak" if line.strength_db <= _PLAIN_DB and not line.echo else None


def doubts(verdict: Verdict) -> dict[Doubt, str]:
    """Those that apply to any of its lines, with their meanings."""
    found = {doubt_about(line, verdict) for line in verdict.defect_lines.lines} if verdict.defect_lines else set()
    return {doubt: meaning for doubt, meaning in DOUBTS.items() if doubt in found}

"""What the witnesses of bearing damage make of a look, as far as it bears on the machine's condition."""

from typing import NamedTuple

from agent.diagnosis.measure import Vibration
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.witnesses.baseline import Rises
from agent.diagnosis.witnesses.lines import LinesWitness


class Context(NamedTuple):
    damaged: bool  # a part has been named, or impacts repeat as no sound machine's do
    struck: bool  # that, or there are any impacts, which may be a tumbling ball's
    found_rpm: float | None
    rises: Rises


def context_of(
    vibration: Vibration, lines: LinesWitness, rises: Rises, *, part_named: bool, parameters: Parameters
) -> Context:
    sign = lines.sign if lines.alarm.on or lines.suspect.on or lines.suspect.state.pending else None
    rhythmic = sign is not None and (sign.kind in ("row", "echo") or (sign.kind == "sway" and sign.margin_db >= 0))
    damaged = part_named or rhythmic
    impacts = vibration.impulsiveness_db > parameters.impacts_db or vibration.kurtosis > parameters.kurtosis
    found_rpm = lines.evidence.rpm if lines.evidence and lines.evidence.rpm_found else None
    return Context(damaged, damaged or impacts or sign is not None, found_rpm, rises)

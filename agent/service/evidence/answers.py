"""What an operator's answer says about the waveforms in a ledger."""

from msgspec.structs import replace

from agent.core.answers import Answer
from agent.state.evidence import Ledger, Series

# Seconds of the sensor's age. A repair clears an alarm by itself, and may be reported only days later.
_LATE_ANSWER = 14 * 86400.0


def take_answer(ledger: Ledger, answer: Answer | None, *, age: float) -> Ledger:
    """The ledger itself if it has had this answer. `age` is the sensor's."""
    if answer is None or (ledger.answered is not None and answer.time <= ledger.answered):
        return ledger
    meant = _meant_by(answer, ledger, age)
    series = [_answered(one, answer) if one in meant else one for one in ledger.series]
    if answer.found and meant:  # a lull between the alarms of a damaged bearing was no healthy time
        onset = min(map(ledger.series.index, meant))
        series[onset:] = [one for one in series[onset:] if one.kind == "alarm"]
    repaired = answer.kind == "repaired"
    series = [_ended(one, age) if repaired or one.kind == "alarm" else one for one in series]
    kept = tuple(one for one in series if one.waveforms)
    return replace(ledger, answered=answer.time, repairs=ledger.repairs + repaired, series=kept)


def _meant_by(answer: Answer, ledger: Ledger, age: float) -> list[Series]:
    """The bearing's latest alarm, unless that is long over or has its answer, and any that named the part found."""
    alarms = [one for one in ledger.series if one.kind == "alarm" and one.repairs == ledger.repairs]
    recent = [one for one in alarms[-1:] if one.ended is None or age - one.ended <= _LATE_ANSWER]
    meant = [one for one in recent if one.answer is None]
    if answer.found:  # a finding overrules a dismissal
        meant += [one for one in alarms if any(listed.fault == answer.found for listed in one.waveforms)]
    return meant


def _answered(alarm: Series, answer: Answer) -> Series:
    return replace(
        alarm, answer="dismissed" if answer.kind == "dismissed" else "repaired", found=answer.found, note=answer.note
    )


def _ended(series: Series, age: float) -> Series:
    return replace(series, ended=age) if series.ended is None else series

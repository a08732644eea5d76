"""What an operator's answer says about the waveforms in a ledger."""

from msgspec.structs import replace

from agent.core.answers import Answer
from agent.state.evidence import Ledger, Series
from models.card import Part

# Seconds of the sensor's age. A repair clears an alarm by itself, and may be reported only days later.
_LATE_ANSWER = 14 * 86400.0


def take_answer(ledger: Ledger, answer: Answer | None, *, age: float) -> Ledger:
    """The ledger itself if it has had this answer. `age` is the sensor's."""
    if answer is None or (ledger.answered is not None and answer.time <= ledger.answered):
        return ledger
    meant = _meant_by(answer, ledger, age)
    doubted = _may_have_been_damage(ledger, answer) if answer.kind == "repaired" else []
    series = [replace(one, answer=None) if one in doubted and one not in meant else one for one in ledger.series]
    series = [_answered(one, answer) if one in meant else one for one in series]
    if answer.found and meant:  # a lull between the alarms of a damaged bearing was no healthy time
        onset, bearing = min(map(ledger.series.index, meant)), meant[0].repairs
        series[onset:] = [one for one in series[onset:] if one.kind == "alarm" or one.repairs != bearing]
    repaired = answer.kind == "repaired"
    series = [_ended(one, age) if repaired or one.kind == "alarm" else one for one in series]
    kept = tuple(one for one in series if one.waveforms)
    return replace(ledger, answered=answer.time, repairs=ledger.repairs + repaired, series=kept)


def _meant_by(answer: Answer, ledger: Ledger, age: float) -> list[Series]:
    """The bearing's latest alarm, unless that is long over or has its answer, and any that named the part found."""
    alarms = _alarms(ledger, ledger.repairs)
    if answer.found and not alarms:  # a finding may be added to the last repair
        alarms = [one for one in _alarms(ledger, ledger.repairs - 1) if not one.found and _is_recent(one, age)]
    latest = [one for one in alarms[-1:] if _is_recent(one, age)]
    if not answer.found:
        return [one for one in latest if one.answer is None]
    named = [one for one in alarms if answer.found in _parts(one)]
    if answer.maybe_elsewhere:
        return named
    return named + [one for one in latest if one.answer != "dismissed" or _is_of_unnamed_impacts(one)]


def _may_have_been_damage(ledger: Ledger, repair: Answer) -> list[Series]:
    """The bearing's dismissed alarms that a finding or a later alarm puts in doubt. They must not teach `healthy`."""
    alarms, doubted = _alarms(ledger, ledger.repairs), []
    for number, alarm in enumerate(alarms):
        later = [one for one in alarms[number + 1 :] if one.answer != "dismissed"]
        came_back = any(_parts(alarm) & _parts(one) for one in later)
        if alarm.answer == "dismissed" and (came_back or (_is_of_unnamed_impacts(alarm) and (later or repair.found))):
            doubted.append(alarm)
    return doubted


def _alarms(ledger: Ledger, repairs: int) -> list[Series]:
    return [one for one in ledger.series if one.kind == "alarm" and one.repairs == repairs]


def _is_recent(alarm: Series, age: float) -> bool:
    return alarm.ended is None or age - alarm.ended <= _LATE_ANSWER


def _parts(alarm: Series) -> set[Part]:
    return {listed.fault for listed in alarm.waveforms if listed.fault}


def _is_of_unnamed_impacts(alarm: Series) -> bool:
    return not _parts(alarm) and any(listed.impacts for listed in alarm.waveforms)


def _answered(alarm: Series, answer: Answer) -> Series:
    return replace(
        alarm, answer="dismissed" if answer.kind == "dismissed" else "repaired", found=answer.found, note=answer.note
    )


def _ended(series: Series, age: float) -> Series:
    return replace(series, ended=age) if series.ended is None else series

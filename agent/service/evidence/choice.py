"""Which of a sensor's looks are kept, and for how long. A ledger is a function of the sensor's sightings alone.

One waveform shows a fault, but a network needs several, to learn from some and be validated on others. So the healthy
time and each alarm get a series: a few looks at once, and a few later, when the load or the damage may differ.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from agent.core.evidence.sighting import Sighting
from agent.diagnosis.parameters import DEFAULTS
from agent.diagnosis.verdict import Verdict
from agent.service.evidence.answers import take_answer
from agent.state.evidence import Kind, Ledger, Listed, Series

EMPTY = Ledger(time=None, age=0.0, answered=None, repairs=0, numbered=0, series=())
MOST_SERIES = {"healthy": 3, "labelled": 6, "unlabelled": 2}

_DUE = (0, 0, 0, 1 / 24, 1 / 4, 3 / 4)  # when each take of a series begins, in shares of `learn` from its start
_TAKE_SECONDS = 2.0  # a take is one look, or as many short bursts as last this long
_MOST_IN_TAKE = 4
_FALLEN = 0.8  # of an alarm's first RMS; a quieter look may be of a bearing that has been replaced since


def advance(ledger: Ledger, sighting: Sighting) -> Ledger:
    """The same ledger if nothing changes. A waveform that is kept is number `ledger.numbered`, and lies nowhere yet."""
    after = take_answer(ledger, sighting.answer, age=sighting.age)
    if not _seen_before(ledger, sighting):
        after = _take_in(after, sighting)
        if after is not ledger:
            after = replace(after, time=sighting.time, age=sighting.age)
    return ledger if after is ledger else replace(after, series=_within_bounds(after.series))


def _seen_before(ledger: Ledger, sighting: Sighting) -> bool:
    """As after a crash. Time alone runs back with the sensor's clock, and age alone when its checkpoint is lost."""
    return ledger.time is not None and sighting.time <= ledger.time and sighting.age <= ledger.age


def _take_in(ledger: Ledger, sighting: Sighting) -> Ledger:
    alarm = _open(ledger, "alarm")
    if sighting.status.severity and not alarm:
        ledger = _begin(_end_healthy_time(ledger, sighting.age), "alarm")
        alarm = ledger.series[-1]
    if alarm:
        return _follow_alarm(ledger, alarm, sighting)
    return _follow_health(ledger, sighting) if sighting.calm and _has_look(sighting) else ledger


def _follow_alarm(ledger: Ledger, alarm: Series, sighting: Sighting) -> Ledger:
    after = alarm
    if axes := [axis for axis in sighting.alarmed_axes if axis not in alarm.axes]:
        after = replace(after, axes=(*alarm.axes, *axes))
    if sighting.waveform and _shows_more(alarm, sighting):
        whole = tuple(listed for listed in alarm.waveforms if listed.whole)
        ledger, after = _keep(ledger, replace(after, waveforms=whole), sighting)
    if not sighting.status.severity and not _awaits_look(after):
        after = replace(after, ended=sighting.age)
    return ledger if after is alarm else _put(ledger, alarm, after)


def _awaits_look(alarm: Series) -> bool:
    """Votes raise an alarm within a look. It is owed that look, even if it is over by the look's end."""
    return not (alarm.waveforms and alarm.waveforms[-1].whole)


def _shows_more(alarm: Series, sighting: Sighting) -> bool:
    if _awaits_look(alarm) or _is_news(alarm, sighting):
        return True
    if not (_has_look(sighting) and sighting.status.severity and sighting.borne_out):
        return False
    return _is_due(alarm, sighting) and _rms(sighting) >= _FALLEN * alarm.waveforms[0].rms


def _is_news(alarm: Series, sighting: Sighting) -> bool:
    """Whether it is the first to be critical, or to name its part."""
    _, fault, severity = sighting.status
    escalates = severity == "critical" and all(listed.severity != severity for listed in alarm.waveforms)
    names = fault is not None and all(listed.fault != fault for listed in alarm.waveforms)
    return escalates or names


def _follow_health(ledger: Ledger, sighting: Sighting) -> Ledger:
    """Each bearing has one healthy series, and nothing in it is ever replaced by a later look."""
    if not any(series.kind == "healthy" and series.repairs == ledger.repairs for series in ledger.series):
        ledger = _begin(ledger, "healthy")
    healthy = _open(ledger, "healthy")
    if not healthy or not _is_due(healthy, sighting):
        return ledger
    ledger, after = _keep(ledger, healthy, sighting)
    return _put(ledger, healthy, after)


def _end_healthy_time(ledger: Ledger, age: float) -> Ledger:
    """Damage grows before it raises an alarm, so the later half of the time until then does not count as healthy."""
    if not (healthy := _open(ledger, "healthy")):
        return ledger
    first, *others = healthy.waveforms
    early = [listed for listed in others if listed.age <= (first.age + age) / 2]
    return _put(ledger, healthy, replace(healthy, ended=age, waveforms=(first, *early)))


def _is_due(series: Series, sighting: Sighting) -> bool:
    takes = int(sum(min(max(listed.seconds / _TAKE_SECONDS, 1 / _MOST_IN_TAKE), 1) for listed in series.waveforms))
    passed = abs(sighting.age - series.waveforms[0].age) if series.waveforms else 0.0
    return takes < len(_DUE) and passed >= _DUE[takes] * sighting.learn


def _within_bounds(series: Sequence[Series]) -> tuple[Series, ...]:
    """Alarms that nobody answered cannot displace those with a label, nor can one label displace the others."""
    kept = list(series)
    for sort, most in MOST_SERIES.items():
        while len(alike := [one for one in kept if _sort(one) == sort]) > most:
            labels = Counter(one.label for one in alike)
            kept.remove(max(alike, key=lambda one: labels[one.label]))
    return tuple(kept)


def _sort(series: Series) -> str:
    if series.kind == "healthy":
        return "healthy"
    return "labelled" if series.label else "unlabelled"


def _open(ledger: Ledger, kind: Kind) -> Series | None:
    return next((series for series in ledger.series if series.kind == kind and series.ended is None), None)


def _begin(ledger: Ledger, kind: Kind) -> Ledger:
    series = Series(kind, ledger.repairs, ended=None, axes=(), answer=None, found=None, note=None, waveforms=())
    return replace(ledger, series=(*ledger.series, series))


def _keep(ledger: Ledger, series: Series, sighting: Sighting) -> tuple[Ledger, Series]:
    assert sighting.waveform
    listed = Listed(
        number=ledger.numbered,
        age=sighting.age,
        seconds=sighting.waveform.seconds,
        whole=sighting.waveform.whole,
        rms=_rms(sighting),
        impacts=_has_impacts(sighting.waveform.verdict),
        fault=sighting.status.fault,
        severity=sighting.status.severity,
        partition=0,
        offsets=(),
    )
    return replace(ledger, numbered=ledger.numbered + 1), replace(series, waveforms=(*series.waveforms, listed))


def _put(ledger: Ledger, old: Series, new: Series) -> Ledger:
    return replace(ledger, series=tuple(new if series is old else series for series in ledger.series))


def _has_look(sighting: Sighting) -> bool:
    return sighting.waveform is not None and sighting.waveform.whole


def _has_impacts(verdict: Verdict) -> bool:
    has_row = verdict.defect_lines is not None and verdict.defect_lines.row is not None
    return has_row or (verdict.levels is not None and verdict.levels.kurtosis >= DEFAULTS.usual_kurtosis)


def _rms(sighting: Sighting) -> float:
    """Over all axes."""
    assert sighting.waveform
    return float(sighting.waveform.samples.var(axis=1).sum() ** 0.5)

"""The one plain sentence that goes with a verdict."""

from typing import NamedTuple

from agent.diagnosis.history.dismissal import Dismissal
from agent.diagnosis.verdict import LinesEvidence, Part, Status
from agent.diagnosis.witnesses.activity import Activity
from agent.diagnosis.witnesses.baseline import BaselineWitness
from agent.diagnosis.witnesses.classifier import ClassifierWitness
from agent.diagnosis.witnesses.lines import LinesWitness
from agent.diagnosis.witnesses.severity import Escalation

PART_NAMES: dict[Part, str] = {"outer_race": "outer race", "inner_race": "inner race", "ball": "ball", "cage": "cage"}
_CAUSES = {
    "flat": "the signal is one constant value: check the sensor, its cable and its supply",
    "stuck": "the signal sticks at one value: check the sensor and its cable",
    "saturated": "the signal is saturated: lower the gain or use a sensor of wider range",
    "garbled": "the samples look byte-swapped: check their dtype and byte order",
    "still": "the machine is at rest: the signal shows only a few distinct values",
    "no_speed": "the machine is at rest: its speed is 0 rpm",
    "quiet": "the machine is at rest: the signal is faint and shows no rotation",
    "fallen": "the machine is at rest: the vibration is far below its running level",
}
_REST_UNCLEAR = "cannot tell rest from running"
_IMPACTS = {
    "sway": "irregular impacts come and go at the rate of a bearing's cage",
    "violence": "the signal is violent and full of impacts that nothing explains",
    "impacts": "the signal has impacts that nothing explains, which may be a damaged ball, debris or cavitation",
    "in_step": "impacts keep step with the shaft or the mains, but a damaged bearing may have that rate too",
}


class Testimony(NamedTuple):
    activity: Activity
    classifier: ClassifierWitness
    lines: LinesWitness
    baseline: BaselineWitness
    escalation: Escalation
    dismissal: Dismissal
    rough: bool  # the sensor has a condition, on any axis


def give_reason(status: Status, testimony: Testimony) -> str:
    state, fault, severity = status
    if state in ("stopped", "sensor_fault"):
        cause = testimony.activity.motion if state == "stopped" else testimony.activity.flaw.value
        text = _CAUSES[str(cause)] + (f"; the {PART_NAMES[fault]} fault stays open" if fault else "")
    elif severity:
        text = f"{PART_NAMES[fault]} damage: {_grounds(testimony)}" if fault else _grounds(testimony)
        text += "; it has grown since an alarm was dismissed" if testimony.dismissal.grown.on else ""
        text += f"; critical, as {testimony.escalation.why}" if severity == "critical" else ""
    elif state == "suspect" and testimony.dismissal.doubt.on:
        text = "the vibration has been above what was dismissed as normal here; more looks will tell if that lasts"
    elif state == "suspect":
        text = f"{_sign(testimony.lines)}; that is worth a look, but is too weak or unclear for an alarm"
    else:
        text = _reassurance(testimony) if state == "healthy" else _doubt(testimony)
    return f"{text[0].upper()}{text[1:]}."


def label_name(label: str) -> str:
    """A class of the classifier, in words."""
    words = label.replace("_", " ")
    return f"{words} damage" if label in PART_NAMES else words


def cannot_tell_rest(reason: str) -> bool:
    return _REST_UNCLEAR in reason


def _grounds(testimony: Testimony) -> str:
    _, classifier, lines, baseline, *_ = testimony
    grounds = []
    if lines.sign and (lines.alarm.on or lines.part.value):
        grounds.append(_sign(lines))
    if classifier.alarmed:
        unnamed = "" if classifier.part or classifier.label not in PART_NAMES else ", but was not shown every part"
        grounds.append(f"the classifier recognises {label_name(classifier.label)}{unnamed}")
    if baseline.alarm.on:
        grounds.append(_rise(baseline))
    if len(grounds) == 1 and baseline.alarm.on and lines.evidence:
        return f"{grounds[0]}; {lines.evidence.abstained or 'no defect line names a part'}"
    return ", and ".join(grounds) or "it was found earlier, and has not been gone for long enough to clear"


def _sign(lines: LinesWitness) -> str:
    sign, evidence = lines.sign, lines.evidence
    if not (sign and evidence):
        return "there were signs of damage"
    if sign.kind in _IMPACTS or not (row := evidence.row):
        return _IMPACTS.get(sign.kind, "there were signs of damage")
    impacts = "bursts of impacts, too irregular for a sharp line, repeat" if sign.kind == "echo" else "impacts repeat"
    order = f" ({row.order:.2f} orders of {evidence.rpm:.0f} rpm)" if row.order else ""
    rise = f" and {row.rise_db:.0f} dB above this sensor's history" if (row.rise_db or 0) >= 1 else ""
    height = f"{row.strength_db:.0f} dB above the noise{rise}"
    return f"{impacts} at {row.hz:.1f} Hz{order}, {height}{_fit(sign.part, evidence)}"


def _fit(part: Part | None, evidence: LinesEvidence) -> str:
    if part and evidence.lines:
        expected_hz = next(line.expected_hz for line in evidence.lines if line.part == part)
        whose = f" of {evidence.bearing}" if evidence.bearing else ""
        return f", where the {PART_NAMES[part]}{whose} is expected at {expected_hz:.1f} Hz"
    if part and evidence.estimated:
        return f", which fits the {PART_NAMES[part]} of {evidence.bearing} by rates estimated from its designation"
    if part:
        return f", as those of a ball bearing's {PART_NAMES[part]} do"
    if evidence.lines:
        return ", which fits no one part of the given bearing: check the bearing, its speed and its neighbours"
    if evidence.rpm and evidence.estimated:
        return "; the bearing's rates are only estimated, so give its maker's to have the part named"
    if evidence.rpm:
        return "; give the bearing to have the part named"
    return "; the signal does not show the shaft's speed, so give the rpm and the bearing to have the part named"


def _rise(baseline: BaselineWitness) -> str:
    evidence = baseline.evidence
    if evidence.band_hz is None or evidence.rise_db is None or evidence.rise_db < 1:
        return "the vibration has departed from this sensor's history"
    low, high = evidence.band_hz
    return f"the band {low:.0f}-{high:.0f} Hz is {evidence.rise_db:.1f} dB above its baseline"


def _reassurance(testimony: Testimony) -> str:
    _, classifier, lines, baseline, *_ = testimony
    if testimony.dismissal.stands:
        return "nothing stands out beyond what was dismissed as normal here"
    is_as_ever = baseline.evidence.learnt == 1 and not baseline.alarm.state.pending and not testimony.rough
    grounds = {
        "the classifier recognises a healthy bearing": classifier.vouches,
        "no defect line stands out": lines.vouches,
        "the vibration is within its baseline": is_as_ever,
    }
    return ", and ".join(text for text, holds in grounds.items() if holds) or "no sign of damage has persisted"


def _doubt(testimony: Testimony) -> str:
    activity, classifier, lines, baseline, *_ = testimony
    if lines.evidence is None:
        return "there is too little signal to judge yet"
    if activity.motion == "unclear":
        return f"the signal {_REST_UNCLEAR}: it is no more than a sensor's noise or a neighbour's vibration"
    if lines.suspect.state.pending:
        return f"{_sign(lines)}; the next look will tell whether that lasts"
    model = (
        "" if classifier.evidence is None or classifier.evidence.familiar else "the model does not know this machine, "
    )
    obstacle = lines.evidence.abstained or "defect lines have not been read yet"
    return f"it cannot be judged yet: {model}{obstacle}, and the baseline is {baseline.evidence.learnt:.0%} learnt"

"""What the reader should do next about a sensor."""

from typing import Literal

from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis import reasons
from agent.diagnosis.lines import obstacles
from agent.diagnosis.parameters import DEFAULTS
from agent.diagnosis.verdict import Condition, Verdict
from agent.pages.lines import has_its_line
from agent.pages.wording import PARTS, Standing, duration, is_watched, state_of

Source = Literal["stream", "history", "recording"]

_NOT_WATCHED: dict[Standing, str] = {
    "sensor_fault": "Check the sensor, its cable and its data format.",
    "silent": "Check the sensor's power and its link. If its frames do reach Kafka, check the id that they carry.",
    "refused": "Its power and link are working. Mend the frames at the gateway, or describe them in [[sensors]].",
    "unheard": "Check its id, letter for letter, and its gateway.",
}
_HEARS = "This sensor hears the damaged bearing at {}. Repair that one, and then look here again."
_REMEDIES: dict[Condition, str] = {
    "unbalance": "Look for dirt or lost material on the rotor, and balance it.",
    "misalignment": "Check the coupling, and align the shafts.",
    "looseness": "Check the holding-down bolts, the base and the bearing's fit.",
    "friction": "Check the lubrication; on a pump, check for cavitation too.",
}
_FOLLOW_UP: dict[Source, str] = {
    "stream": "Watch the trend",
    "history": "Keep recording it, and watch the trend",
    "recording": "Record it again within days",
}
_WHERE_TO_GIVE: dict[Source, str] = {
    "stream": "in its row of the asset list, or in its [[sensors]] entry",
    "history": "in the manifest, or as options of diagnose",
    "recording": "in the manifest, or as options of diagnose",
}


def advice(
    sensor: str,
    verdict: Verdict,
    *,
    source: Source,
    learn: float,
    machine: MachineVerdict | None = None,
    hears: str | None = None,
) -> list[str]:
    """Steps, the most pressing first. `learn` is the running time, in seconds, that a baseline takes.

    `hears` is the sensor at a damaged bearing whose impacts this one shows too.
    """
    steps = _about_alarm(sensor, verdict, source, machine) if verdict.severity else []
    if not is_watched(verdict):
        blind = "nothing shows whether the damage grows" if verdict.severity else "the bearing is not being watched"
        return [*steps, f"{_NOT_WATCHED[state_of(verdict)]} Until then, {blind}."]
    if verdict.condition:
        steps.append(_REMEDIES[verdict.condition])
    elif verdict.condition_evidence and not verdict.severity:
        steps.append("Have this machine looked at on the next round: its vibration is high, and fits no usual cause.")
    if verdict.state == "suspect" and hears:
        steps.append(f"Not an alarm. {_HEARS.format(hears)}")
    elif verdict.state == "suspect":
        steps.append(f"Not an alarm. Check this bearing on the next round. {_FOLLOW_UP[source]}.")
    if verdict.state == "unknown":
        steps += _to_get_a_verdict(verdict, source, learn)
    lines = verdict.defect_lines
    if verdict.state in ("suspect", "anomalous") and lines and lines.row and not lines.bearing and not lines.lines:
        steps.append(f"To have the part named, give its bearing and its rpm {_WHERE_TO_GIVE[source]}.")
    return steps


def _about_alarm(sensor: str, verdict: Verdict, source: Source, machine: MachineVerdict | None) -> list[str]:
    if machine and (elsewhere := _about_source(sensor, machine)):
        return [elsewhere]
    unplaced = _about_candidates(machine) if machine and sensor in machine.candidates else None
    if verdict.severity == "critical":
        at_once = f"Inspect this machine {'before it runs again' if verdict.state == 'stopped' else 'now'}."
        return [at_once, unplaced] if unplaced else [at_once]
    if unplaced:
        return [unplaced]
    follow_up = f"{_FOLLOW_UP[source]} to see how fast it grows." if is_watched(verdict) else "Measure it by hand."
    if not verdict.fault:
        return [follow_up if verdict.condition else f"Check lubrication, mounting and load. {follow_up}"]
    if not has_its_line(verdict):
        doubt = f"No line in the envelope spectrum is known to be the {PARTS[verdict.fault].lower()}'s"
        steps = [f"{doubt}, so confirm the damage before replacing this bearing. {follow_up}"]
        if not (verdict.defect_lines and verdict.defect_lines.bearing):
            steps.append(f"To have that line looked for, give its bearing and its rpm {_WHERE_TO_GIVE[source]}.")
        return steps
    if verdict.outlook and verdict.outlook.hours and is_watched(verdict):
        return [f"Plan to replace this bearing within {duration(verdict.outlook.hours[0])} of running."]
    return [f"Plan to replace this bearing. {follow_up}"]


def _about_source(sensor: str, machine: MachineVerdict) -> str | None:
    """For an alarm that is another bearing's."""
    if source := next((damage.sensor for damage in machine.damage if sensor in damage.heard_at), None):
        return _HEARS.format(source)
    if source := next((leftover.source for leftover in machine.leftovers if leftover.sensor == sensor), None):
        return f"This sensor heard the bearing at {source}, whose alarm has ended. Wait for this one to end too."
    return None


def _about_candidates(machine: MachineVerdict) -> str | None:
    if machine.state != "fault":
        return None
    if machine.waiting_for:
        return "It may be hearing a neighbour. Wait for the machine's other sensors before replacing this bearing."
    if len(machine.candidates) > 1:
        return f"The damage is at one of {', '.join(machine.candidates)}. Check each before replacing any."
    return None


def _to_get_a_verdict(verdict: Verdict, source: Source, learn: float) -> list[str]:
    lines, where = verdict.defect_lines, _WHERE_TO_GIVE[source]
    if lines is None:
        if source != "stream":
            return ["Record at least 3 seconds of the running machine."]
        return ["Wait: the first verdict takes 3 seconds of unbroken signal, or a whole burst and 5 minutes at most."]
    if reasons.cannot_tell_rest(verdict.reason):
        if verdict.levels and verdict.levels.unit == "raw":
            return [f"Give its unit, and its scale if it sends counts, {where}. Then its level can tell."]
        return [f"If the machine is running, check that the sensor is fixed to the housing, and its scale {where}."]
    if not lines.abstained:
        return ["Wait for the next few seconds of signal, or the next burst."]
    obstacle = lines.abstained
    if rate := obstacles.needed_rate(obstacle):
        steps = [f"Sample at {rate} or faster."]
    elif obstacles.is_of_speed(obstacle):
        steps = [
            "Wait until the machine runs at a steady speed." if source == "stream" else "Record at a steady speed."
        ]
    elif source == "recording":
        steps = ["Record for longer: 3 seconds, or a dozen revolutions of a slow shaft."]
    elif burst := obstacles.needed_burst(obstacle):
        steps = [f"Make each burst longer: it must hold {burst} at least."]
    else:
        return [f"Wait for more bursts, which add up: {DEFAULTS.averaged_looks} in all are enough."]
    learnt = verdict.baseline.learnt if verdict.baseline else 0.0
    if source == "recording":
        steps.append("Or collect a series of recordings, and have them compared with diagnose --history.")
    elif learnt < 1:
        left = duration((1 - learnt) * learn / 3600)
        steps.append(f"Or wait for about {left} more of running: it is then judged against its own baseline.")
    return steps

"""How verdicts are named to a reader, in a maintenance engineer's words."""

import time
from typing import Literal

import numpy as np

from agent.core.answers import Answer
from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis.verdict import Condition, Levels, Outlook, Part, Severity, State, Verdict

Standing = State | Literal["condition", "refused", "unheard"]

STATES: dict[Standing, str] = {  # worst first
    "fault": "Fault",
    "anomalous": "Anomalous",
    "condition": "Rough running",
    "sensor_fault": "Sensor fault",
    "refused": "Frames refused",
    "silent": "Silent",
    "unheard": "Never heard",
    "suspect": "Suspect",
    "unknown": "Unknown",
    "stopped": "Stopped",
    "healthy": "Healthy",
}
PARTS: dict[Part, str] = {"outer_race": "Outer race", "inner_race": "Inner race", "ball": "Ball", "cage": "Cage"}
CONDITIONS: dict[Condition, str] = {
    "unbalance": "Unbalance",
    "misalignment": "Misalignment",
    "looseness": "Looseness",
    "friction": "Friction",
}
ISO_ZONES = {"A": "low", "B": "acceptable", "C": "too high", "D": "damaging"}

_ANSWERS = {"repaired": "Repaired", "dismissed": "Dismissed as normal", "forgotten": "Forgotten"}
_TRENDS = {"steady": "No growth seen so far", "growing": "Growing", "jumped": "Jumped suddenly"}
_UNITS_OF_TIME = (("months", 730.0), ("days", 24.0), ("hours", 1.0), ("minutes", 1 / 60))  # each in hours


class Refused(Verdict):
    """Of a sensor that is silent only because its frames are refused."""


class Unheard(Verdict):
    """Of a listed sensor that has never sent a frame."""


def state_of(verdict: Verdict) -> Standing:
    """Its state, with the causes of silence told apart."""
    return "refused" if isinstance(verdict, Refused) else "unheard" if isinstance(verdict, Unheard) else verdict.state


def standing(verdict: Verdict) -> Standing:
    """What a sensor is listed as: an open alarm counts even while it is stopped or silent."""
    if verdict.severity:
        return "fault" if verdict.fault else "anomalous"
    return "condition" if condition(verdict) and is_live(verdict) else state_of(verdict)


def is_watched(verdict: Verdict) -> bool:
    """Whether the sensor gives a signal that can be trusted."""
    return verdict.state not in ("silent", "sensor_fault")


def is_live(verdict: Verdict) -> bool:
    """Whether its evidence is of the latest signal, and not of the last time that the machine was heard running."""
    return is_watched(verdict) and verdict.state != "stopped"


def condition(verdict: Verdict) -> str | None:
    if verdict.condition:
        return CONDITIONS[verdict.condition]
    return "High vibration" if verdict.condition_evidence else None


def headline(verdict: Verdict) -> str:
    listed, state = standing(verdict), state_of(verdict)
    cause = condition(verdict)
    if not verdict.severity:
        return cause if cause and listed == "condition" else STATES[listed]
    name = f"{PARTS[verdict.fault]} fault" if verdict.fault else STATES[listed]
    if state != listed:
        return f"{name}, now {STATES[state].lower()}"
    return f"{name}, {cause.lower()}" if cause and verdict.condition else name


def graded(headline: str, severity: Severity | None) -> str:
    """For a terminal, which has no badges."""
    return f"{headline}, {severity}" if severity else headline


def machine_standing(machine: MachineVerdict) -> Standing:
    return "condition" if machine.condition and not machine.severity else machine.state


def machine_headline(machine: MachineVerdict) -> str:
    if machine.condition and machine.state != "fault":
        cause = CONDITIONS[machine.condition]
        return f"Anomalous, {cause.lower()}" if machine.severity else cause
    parts = [PARTS[damage.fault] for damage in machine.damage if damage.fault]
    if len(machine.damage) > 1:
        return f"{len(machine.damage)} damaged bearings"
    if machine.state == "fault" and not machine.damage:
        return "Fault, place unclear"
    return f"{parts[0]} fault" if parts else STATES[machine.state]


def role(sensor: str, machine: MachineVerdict) -> str | None:
    """What the machine makes of this sensor's alarm."""
    if sensor in machine.damaged_at:
        return "Damaged bearing"
    if sensor in machine.candidates and machine.state == "fault":
        return "May be the damaged one"
    if source := next((damage.sensor for damage in machine.damage if sensor in damage.heard_at), None):
        return f"Hears {source}"
    return next((f"Heard {leftover.source}" for leftover in machine.leftovers if leftover.sensor == sensor), None)


def outlook(ahead: Outlook) -> str:
    text = _TRENDS[ahead.trend]
    if ahead.doubling_hours:
        text += f", doubling every {duration(ahead.doubling_hours)}"
    if ahead.hours:
        earliest, latest = map(duration, ahead.hours)
        text += f": {earliest} to {latest} of running left"
    return text


def answer(given: Answer) -> str:
    """What the operator did, without the note."""
    found = f", {PARTS[given.found].lower()} damage found" if given.found else ""
    return f"{_ANSWERS[given.kind]} on {day(given.time)}{found}"


def level(levels: Levels) -> str:
    velocity = "" if levels.velocity_mm_s is None else f", {number(levels.velocity_mm_s)} mm/s"
    return f"{number(levels.rms)} {levels.unit}{velocity}"


def number(value: float) -> str:
    """Three significant digits, without an exponent for any size that a reader meets."""
    if 1000 <= abs(value) < 1e7:
        return f"{value:,.0f}"
    if 1e-5 <= abs(value) < 1000:
        return np.format_float_positional(value, precision=3, fractional=False, trim="-")
    return f"{value:.3g}"


def duration(hours: float) -> str:
    """In the largest unit of which it holds two."""
    for unit, length in _UNITS_OF_TIME:
        if hours >= 2 * length:
            return f"{hours / length:.0f} {unit}"
    return f"{max(3600 * hours, 2):.0f} seconds"


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(seconds))


def day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))

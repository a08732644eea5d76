"""How verdicts are named, ranked and explained to a reader."""

import time

import numpy as np

from agent.diagnosis.verdict import Part, State, Verdict

STATES: dict[State, str] = {  # worst first
    "fault": "Fault",
    "anomalous": "Anomalous",
    "sensor_fault": "Sensor fault",
    "silent": "Silent",
    "suspect": "Suspect",
    "unknown": "Unknown",
    "stopped": "Stopped",
    "healthy": "Healthy",
}
PARTS: dict[Part, str] = {"outer_race": "Outer race", "inner_race": "Inner race", "ball": "Ball", "cage": "Cage"}
ISO_ZONES = {"A": "low", "B": "acceptable", "C": "too high", "D": "damaging"}

_ADVICE: dict[State, str] = {
    "fault": "Plan to replace this bearing, and watch the trend to see how soon.",
    "anomalous": "Check lubrication, mounting and load, and watch the trend.",
    "suspect": "Not an alarm. Check this bearing on the next round, and watch the trend.",
    "sensor_fault": "Check the sensor, its cable and its data format. The bearing is not being watched.",
    "silent": "Check the sensor's power and its link. The bearing is not being watched.",
}
_STATE_RANKS = {state: rank for rank, state in enumerate(STATES)}
_SEVERITY_RANKS = {"critical": 0, "warning": 1, None: 2}


def standing(verdict: Verdict) -> State:
    """The state that a sensor is listed under: an open alarm counts even while it is stopped or silent."""
    return "fault" if verdict.fault else "anomalous" if verdict.severity else verdict.state


def rank(verdict: Verdict) -> tuple[int, int]:
    """A sort key that puts the worst first."""
    return _STATE_RANKS[standing(verdict)], _SEVERITY_RANKS[verdict.severity]


def headline(verdict: Verdict) -> str:
    listed = standing(verdict)
    name = f"{PARTS[verdict.fault]} fault" if verdict.fault else STATES[listed]
    return name if verdict.state == listed else f"{name}, now {STATES[verdict.state].lower()}"


def advice(verdict: Verdict) -> str | None:
    if verdict.severity != "critical":
        return _ADVICE.get(standing(verdict))
    return f"Inspect this machine {'before it runs again' if verdict.state == 'stopped' else 'now'}."


def number(value: float) -> str:
    """Three significant digits, without an exponent for any size that a reader meets."""
    if 1000 <= abs(value) < 1e7:
        return f"{value:,.0f}"
    if 1e-5 <= abs(value) < 1000:
        return np.format_float_positional(value, precision=3, fractional=False, trim="-")
    return f"{value:.3g}"


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(seconds))

"""What counts as the same speed. Speeds are factors on the first one heard, whether or not anybody states the rpm."""

import math
from dataclasses import dataclass, field

import numpy as np

from agent.diagnosis.measure import Vibration
from agent.diagnosis.parameters import Parameters

_KEPT_TONES = 40
_COMPARED_TONES = 10
_MATCH = 0.008  # between a tone and where another has moved to


def same_speed(one: float, other: float, parameters: Parameters) -> bool:
    return abs(math.log(one / other)) <= parameters.same_speed


def plain_tones(vibration: Vibration, parameters: Parameters) -> np.ndarray:
    """The frequencies of the tones that stand well out, strongest first."""
    order = (-vibration.tones_db).argsort(kind="stable")[:_KEPT_TONES]
    return vibration.tones_hz[order[vibration.tones_db[order] > parameters.tone_db]]


@dataclass
class Speedometer:
    """A stated rpm that varies is measured, and is believed. One that never does may be a nameplate's."""

    tones: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))  # at the factor 1, strongest first
    rpm: float | None = None  # as stated at the factor 1
    latest_rpm: float | None = None
    measured: bool = False

    def read(self, vibration: Vibration, rpm: float | None, parameters: Parameters) -> float:
        self.measured |= bool(rpm and self.latest_rpm and not math.isclose(rpm, self.latest_rpm))
        self.latest_rpm = rpm
        tones = plain_tones(vibration, parameters)
        if rpm and self.rpm and self.measured:
            factor = rpm / self.rpm
        else:
            factor = _shift_of_shaft(vibration, tones, self.tones, parameters) or _shift_of_tones(
                tones, self.tones, parameters
            )
        if not len(self.tones):
            self.tones = tones / np.float32(factor)
        if rpm and not self.rpm:
            self.rpm = rpm / factor
        return factor

    def forget_rpm(self) -> None:
        """The stated speed has been corrected, which says nothing of the shaft."""
        self.rpm, self.latest_rpm, self.measured = None, None, False


def _shift_of_shaft(
    vibration: Vibration, tones: np.ndarray, reference: np.ndarray, parameters: Parameters
) -> float | None:
    """The factor, if the strongest slow tone has gone and a loud new one stands in for it.

    That settles it where a machine has too few tones to move together, or where most of them never move.
    """
    fastest_hz = parameters.shaft_range_hz[1]
    before = [hz for hz in reference.tolist() if hz <= fastest_hz]
    if not before or any(same_speed(hz, before[0], parameters) for hz in tones.tolist()):
        return None
    slow = (vibration.tones_hz <= fastest_hz) & (vibration.tones_db >= parameters.loud_tone_db)
    if not slow.any():
        return None
    now_hz = float(vibration.tones_hz[slow][vibration.tones_db[slow].argmax()])
    was_there = any(math.isclose(hz, now_hz, rel_tol=_MATCH) for hz in before)
    return None if was_there else now_hz / before[0]


def _shift_of_tones(tones: np.ndarray, reference: np.ndarray, parameters: Parameters) -> float:
    """The factor by which the strongest `reference` tones have moved together. It is near 1 unless that is clear."""
    if not len(tones) or not len(reference):
        return 1.0
    shifts = np.log(tones / reference[:_COMPARED_TONES, None])
    stayed, slight = _best_shift(shifts, shifts[np.abs(shifts) <= parameters.same_speed])
    if stayed > 0.7 * len(shifts):
        return slight
    strongest = shifts[:, :_COMPARED_TONES]
    far = (np.abs(strongest) > parameters.same_speed) & (np.abs(strongest) < np.log(3))
    moved, factor = _best_shift(shifts, strongest[far])
    if moved >= max(min(3, max(len(shifts), 2)), stayed + 1):
        return factor
    return slight if stayed >= 3 else 1.0


def _best_shift(shifts: np.ndarray, candidates: np.ndarray) -> tuple[int, float]:
    """How many reference tones the best candidate finds again, and its factor."""
    if not len(candidates):
        return 0, 1.0
    matches = (np.abs(shifts - candidates[:, None, None]) < _MATCH).any(axis=2).sum(axis=1)
    return int(matches.max()), float(np.exp(candidates[matches.argmax()]))

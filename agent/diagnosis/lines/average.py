"""The envelope spectra of successive looks, added up, so that a weak line rises out of the noise."""

from dataclasses import dataclass

import numpy as np

from agent.diagnosis.history.speed import same_speed
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.envelope import Envelope
from agent.diagnosis.signals.spectrum import decibels, median

STEPS_IN_A_DB = 4  # an average is kept in whole steps, a byte a bin


@dataclass(frozen=True)
class Average:
    """A running mean in decibels, on the bins of the latest look and at its speed."""

    steps: np.ndarray  # uint8 (bins,)
    seconds: float
    rpm: float | None
    shaft_hz: float | None  # as the signal showed it, if that was precise
    looks: int

    @property
    def db(self) -> np.ndarray:
        return self.steps * np.float32(1 / STEPS_IN_A_DB)


def add_look(
    average: Average | None, latest: Envelope, *, rpm: float | None, shaft_hz: float | None, parameters: Parameters
) -> Average:
    """Lines that the latest look plainly lacks are dropped, so that no look outlasts its cause or its speed."""
    db, looks = latest.db, 1
    if average and len(earlier := _on_bins_of(latest, average, _speed_ratio(average, rpm, shaft_hz, parameters))):
        looks = min(average.looks + 1, parameters.averaged_looks)
        gone = earlier > latest.db + 2 * parameters.scatter_db
        earlier = np.where(gone, latest.db, np.minimum(earlier, latest.db + parameters.scatter_db))
        db = earlier + (latest.db - earlier) / looks
    steps = np.minimum(db * STEPS_IN_A_DB + 0.5, 255).astype(np.uint8)
    return Average(steps, latest.seconds, rpm, shaft_hz, looks)


def sum_up(average: Average, latest: Envelope, *, full_seconds: float, parameters: Parameters) -> Envelope:
    """The spectrum to search. A line stands lower in a short look, so those add up toward one of `full_seconds`."""
    db = average.db
    gain = min(full_seconds / latest.seconds, average.looks**0.5)
    if gain > 1.5:
        power = 10 ** (db / 10)
        noise = median(power)
        db = np.maximum(db, decibels(noise + gain * np.maximum(power - noise, 0)))
    return Envelope(np.maximum(db, latest.db - parameters.scatter_db), latest.seconds)  # a new line need not wait


def _speed_ratio(average: Average, rpm: float | None, shaft_hz: float | None, parameters: Parameters) -> float:
    if shaft_hz and average.shaft_hz and same_speed(shaft_hz, average.shaft_hz, parameters):
        return shaft_hz / average.shaft_hz
    return rpm / average.rpm if rpm and average.rpm else 1.0


def _on_bins_of(latest: Envelope, average: Average, speed_ratio: float) -> np.ndarray:
    """Empty if the two differ too much in their resolution."""
    stretch = speed_ratio * latest.seconds / average.seconds
    if abs(stretch - 1) * len(latest.db) < 1 and len(average.steps) == len(latest.db):
        return average.db
    if not 0.5 < stretch < 2:
        return np.empty(0)
    earlier = np.interp(np.arange(len(latest.db)) / stretch, np.arange(len(average.steps)), average.db, right=np.nan)
    return np.where(np.isnan(earlier), latest.db, earlier).astype(np.float32)

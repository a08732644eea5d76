"""The shaft's speed, as its harmonics show it in the tones and in the envelope."""

import math
from dataclasses import dataclass

import numpy as np

from agent.diagnosis.kernels.peaks import find_peaks
from agent.diagnosis.measure import Vibration
from agent.diagnosis.parameters import Parameters

_HARMONICS = np.arange(1.0, 9.0)
_TONELESS_CREDIT = 5.0  # so that a shaft which shows only in the envelope can still be chosen
_SEEDS = 12  # of the strongest peaks, each of which is tried as one of the first three harmonics


@dataclass(frozen=True)
class Shaft:
    """Unless it was `found` in the signal, `hz` is as stated. `doubt` is the share by which it may be wrong."""

    hz: float
    doubt: float
    score: float = 0.0  # decibels of its harmonics, each over its number

    @property
    def found(self) -> bool:
        return self.score > 0


@dataclass(frozen=True)
class _Peaks:
    bins: np.ndarray  # rising
    credit: np.ndarray

    def nearest(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The peak nearest each place, and its credit as far as it is near."""
        if not len(self.bins):
            return places, np.zeros(places.shape)
        index = ((self.bins[1:] + self.bins[:-1]) / 2).searchsorted(places)
        nearest = self.bins[index]
        miss = (places - nearest) / (0.6 + 0.001 * places)
        return nearest, self.credit[index] * np.maximum(1 - miss * miss, 0)

    def seeds(self, lowest: float, highest: float) -> list[float]:
        first, last = self.bins.searchsorted(lowest), self.bins.searchsorted(3 * highest, "right")
        strongest = first + (-self.credit[first:last]).argsort(kind="stable")[:_SEEDS]
        turns = [place / harmonic for place in self.bins[strongest].tolist() for harmonic in (1, 2, 3)]
        return [one for one in turns if lowest <= one <= highest]


def find_shaft(
    vibration: Vibration, *, rpm: float | None, rpm_range: tuple[float, float] | None, parameters: Parameters
) -> Shaft | None:
    """Near the stated speed if the signal bears that out; else wherever in the range it plainly is; else as stated."""
    seconds = vibration.envelope.seconds
    stated_hz, doubt = rpm and rpm / 60, parameters.nameplate_error
    lowest, highest = parameters.shaft_range_hz
    if stated_hz:
        lowest, highest = stated_hz / 3, stated_hz * 1.5  # a drive slows a motor far more often than it speeds it up
    elif rpm_range:
        lowest, highest = rpm_range[0] / 60 * (1 - doubt), rpm_range[1] / 60 * (1 + doubt)
    reach = round(highest * seconds * len(_HARMONICS)) + 3
    tones = _peaks(vibration.tones_hz * seconds, vibration.tones_db - parameters.noise_db, parameters)
    places, heights = find_peaks(vibration.envelope.db[:reach], above=parameters.visible_db)
    beats = _peaks(places, heights - parameters.visible_db, parameters)

    def search(low_hz: float, high_hz: float, needed: float, foot: int = 1) -> Shaft | None:
        low = max(low_hz * seconds, parameters.fewest_turns)
        return _best_shaft(tones, beats, low, high_hz * seconds, needed=needed, foot=foot, seconds=seconds)

    if not stated_hz:
        return search(lowest, highest, parameters.shaft_score)
    near = search(stated_hz * (1 - 3 * doubt), stated_hz * (1 + 3 * doubt), parameters.shaft_score / 2, foot=2)
    near = near or Shaft(stated_hz, doubt)
    plain = 2 * parameters.shaft_score
    if near.score >= plain:
        return near
    # The harmonics of a shaft at quite another speed pass near the stated one by chance.
    elsewhere = search(lowest, highest, max(parameters.shaft_score, 2 * near.score))
    if elsewhere is None or (near.found and _is_harmonic(near.hz, elsewhere)):
        return near
    return elsewhere if elsewhere.score >= plain or _has_loud_tone(vibration, elsewhere, parameters) else near


def _has_loud_tone(vibration: Vibration, shaft: Shaft, parameters: Parameters) -> bool:
    at_its_rate = np.abs(vibration.tones_hz - shaft.hz) * vibration.envelope.seconds < 1
    return bool(vibration.tones_db[at_its_rate].max(initial=0) >= parameters.loud_tone_db)


def _is_harmonic(hz: float, of: Shaft) -> bool:
    return abs(math.remainder(hz, of.hz)) <= 3 * of.doubt * hz


def _peaks(bins: np.ndarray, heights: np.ndarray, parameters: Parameters) -> _Peaks:
    """Past a plain height a peak counts for no more, or one loud tone would outvote a whole family."""
    return _Peaks(bins, parameters.plain_tone_db * np.tanh(heights / parameters.plain_tone_db))


def _best_shaft(
    tones: _Peaks, beats: _Peaks, lowest: float, highest: float, *, needed: float, foot: int, seconds: float
) -> Shaft | None:
    """Speeds are in turns of the look, which are also bins. One of the first `foot` harmonics must show."""
    turns = np.array(tones.seeds(lowest, highest) + beats.seeds(lowest, highest))
    if not len(turns):
        return None
    places = turns[:, None] * _HARMONICS
    tone_bins, tone_credit = tones.nearest(places)
    beat_bins, beat_credit = beats.nearest(places)
    scores = (tone_credit + beat_credit / 2) @ (1 / _HARMONICS)
    # A bearing's row has harmonics too, and so has a cage. Only a shaft shakes the whole machine once a turn, which
    # gives its first harmonic a tone, and it is slower than the row.
    once_a_turn = tone_credit[:, 0] + _TONELESS_CREDIT
    merits = scores * once_a_turn / np.sqrt(turns)
    # Else any row would pass for the second or third harmonic of some shaft.
    has_foot = (tone_credit + beat_credit)[:, :foot].any(axis=1)
    merits *= has_foot & (scores >= needed)
    best = int(merits.argmax())
    if not merits[best]:
        return None

    # Tones give the speed where they can, since a defect's lines may lie just beside the shaft's in the envelope.
    bins, weights = (tone_bins, tone_credit) if tone_credit[best].sum() > needed / 2 else (beat_bins, beat_credit)
    weights = np.square(weights[best])
    fitted = (weights * _HARMONICS) @ bins[best] / (weights @ _HARMONICS**2)
    usual_harmonic = np.sqrt(weights @ _HARMONICS**2 / weights.sum())
    return Shaft(float(fitted / seconds), float(0.1 / usual_harmonic / fitted), float(scores[best]))

"""What the verdicts are compared with: a plain envelope rule, and the network on its own."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from scipy import fft

from agent.diagnosis.bearings import parse_bearing
from agent.diagnosis.signals.spectrum import noise_floor
from agent.diagnosis.verdict import Status
from agent.recordings.recording import Recording
from models.resampling import resample

if TYPE_CHECKING:
    from models.inference import Classifier

_BANDS = ((0, 1), (0.03, 0.12), (0.12, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1))
_SLIPS = np.linspace(0.975, 1.025, 51)
_TURNS, _LONGEST, _THRESHOLD = 100, 3.0, 3.5
_FLOOR_BINS, _CLIP = 64, 4.0


def plain_rule(recording: Recording) -> Status:
    """Name the part whose first three harmonics stand highest in a whitened envelope spectrum, if high enough."""
    signal, entry = recording.read()[0], recording.entry
    if not entry.rpm or not entry.bearing:
        return Status()
    length = min(round(min(_TURNS * 60 / entry.rpm, _LONGEST) * recording.rate), len(signal))
    orders = parse_bearing(entry.bearing).orders
    lines = np.array(list(orders.values())) * entry.rpm / 60 * length / recording.rate
    places = np.rint(lines[:, None, None] * _SLIPS[:, None] * [1, 2, 3]).astype(int)
    pieces = signal[: len(signal) // length * length].reshape(-1, length)
    scores = np.mean([_line_scores(piece, places) for piece in pieces], axis=0)
    return Status("fault", list(orders)[scores.argmax()]) if scores.max() > _THRESHOLD else Status("healthy")


def network_alone(recording: Recording, classifier: "Classifier") -> Status:
    """What most windows are called, familiar or not."""
    card = classifier.model.card
    signal = resample(recording.read()[0], rate=recording.rate, target=card.rate)
    windows = signal[: len(signal) // card.window * card.window].reshape(-1, card.window)
    if not len(windows):
        return Status()
    labels = (card.labels[index] for index in classifier.classify(windows)[0].argmax(axis=1))
    return Counter(Status(label.state, label.fault) for label in labels).most_common(1)[0][0]


def _line_scores(piece: np.ndarray, places: np.ndarray) -> np.ndarray:
    spectrum = fft.rfft(piece - piece.mean())
    power = np.abs(spectrum) ** 2
    flat = spectrum / np.sqrt(np.maximum(noise_floor(power, width=_FLOOR_BINS), power / _CLIP))
    bands = [fft.ifft(flat[int(low * len(flat)) : int(high * len(flat))], len(flat) - 1) for low, high in _BANDS]
    envelopes = np.abs(bands)
    lines = np.abs(fft.rfft(envelopes - envelopes.mean(axis=1, keepdims=True)))[:, : places.max() + _FLOOR_BINS] ** 2
    heights = np.log1p(lines / (noise_floor(lines, width=_FLOOR_BINS) * np.log(2)))
    return heights.take(places, axis=1, mode="clip").mean(axis=3).max(axis=(0, 2))

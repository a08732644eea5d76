"""A model's opinion of a few consecutive windows: the class, and whether it has seen such a signal before.

Softmax confidence stays high on machines that a network never met, so familiarity is judged apart from it. The
windows' resonances and mean embedding must both lie near a stretch of the training data that had the same class.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.fft import rfft

from models.card import Label
from models.file import Model

_BANDS, _SAMPLES_IN_BAND = (48, 128), 32
_TOP = 0.8  # of Nyquist; above it the spectrum tells of the anti-alias filter, not of the machine
_FLOOR = 1e-5  # of the mean band power
_FAR = 1e3  # the novelty of a signal that cannot be compared at all


@dataclass(frozen=True)
class Opinion:
    """`novelty` is the distance from the training data, scaled so that up to 1 is familiar.

    Without `names_part`, the model may be mistaking another part for that of `label`: alone, it shows only damage.
    """

    model: str
    label: Label
    confidence: float
    familiar: bool
    novelty: float
    windows: int
    names_part: bool = True


def form_opinion(model: Model, windows: np.ndarray, logits: np.ndarray, embeddings: np.ndarray) -> Opinion:
    """Join the results for raw `windows` (k, window): `logits` (k, classes) and `embeddings` (k, d)."""
    known, count = model.familiarity, len(windows)
    scores = logits.sum(axis=0) / (count * known["temperature"])
    index = int(scores.argmax())
    confidence = 1 / float(np.exp(scores - scores[index]).sum())
    reach, starts = known["reach"][min(count, len(known["reach"])) - 1], known["class_starts"]
    spectrum = fingerprint(windows)
    embedding = embeddings.sum(axis=0) @ known["embedding_axes"] / count

    def nearest(rows: slice) -> float:
        by_spectrum, by_embedding = spectrum - known["spectra"][rows], embedding - known["embeddings"][rows]
        squares = np.maximum(
            np.vecdot(by_spectrum, by_spectrum) / reach[0] ** 2,
            np.vecdot(by_embedding, by_embedding) / (known["embedding_scatter"][rows] * reach[1] ** 2),
        )
        return float(squares.min(initial=_FAR**2)) ** 0.5

    novelty = nearest(slice(starts[index], starts[index + 1]))
    if starts[-1] < len(known["spectra"]):  # the rest are of conditions for which the network has no class
        novelty = max(novelty, novelty / max(nearest(slice(starts[-1], None)), 1 / _FAR))
    if not np.isfinite(novelty + confidence):
        novelty, confidence = _FAR, 0.0
    return Opinion(model.card.name, model.card.labels[index], confidence, novelty <= 1, novelty, count)


def fingerprint(windows: np.ndarray) -> np.ndarray:
    """The peaks and dips in the mean spectrum of `windows` (..., k, window), as a vector of length 1.

    They come from the machine's structure. Its speed and load mostly change their depth and the spectrum's tilt.
    """
    taper, bands, ripples = _analysis(windows.shape[-1])
    centred = windows - windows.sum(axis=-1, keepdims=True) / len(taper)
    spectra = np.abs(rfft(centred * taper)).astype(np.float64)
    power = (spectra * spectra).sum(axis=-2) @ bands
    pattern = np.log(power + power.sum(axis=-1, keepdims=True) * (_FLOOR / len(ripples)) + 1e-100) @ ripples
    return (pattern / np.sqrt(np.vecdot(pattern, pattern) + 1e-12)[..., None]).astype(np.float32)


@cache
def _analysis(window: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A taper; triangular bands, which change smoothly as a line drifts across them; and cosines across the bands.

    A spectrum's slow ripples are far larger than its fast ones, so each cosine is weighted by the root of its order.
    """
    count = int(np.clip(window // _SAMPLES_IN_BAND, *_BANDS))
    position = np.arange(window // 2 + 1)[:, None] / (_TOP * window / 2) * (count + 1)
    bands = np.maximum(0, 1 - np.abs(position - np.arange(1, count + 1)))
    orders = np.arange(1, count)
    ripples = np.cos(np.pi * np.outer(np.arange(count) + 0.5, orders) / count) * np.sqrt(orders)
    return np.hanning(window).astype(np.float32), bands, ripples

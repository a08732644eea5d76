"""A model's opinion of a few consecutive windows: the class, and whether it has seen such a signal before.

Softmax confidence stays high on machines that a network never met, so familiarity is judged apart from it. The
windows' resonances and mean embedding must both lie near a stretch of the training data that had the same class.
"""

from dataclasses import dataclass

import numpy as np

from models.card import Label
from models.file import Model
from models.fingerprint import fingerprint

FAR = 1e3  # the novelty of a signal that cannot be compared at all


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
    novelty = _novelty(model, index, windows, embeddings)
    if not np.isfinite(novelty + confidence):
        novelty, confidence = FAR, 0.0
    return opinion_of(model, index, confidence=confidence, novelty=novelty, windows=count)


def opinion_of(model: Model, index: int, *, confidence: float, novelty: float, windows: int) -> Opinion:
    """The opinion that names the model's class `index`."""
    label = model.card.labels[index]
    return Opinion(model.card.name, label, confidence, novelty <= 1, novelty, windows, model.names_parts)


def _novelty(model: Model, index: int, windows: np.ndarray, embeddings: np.ndarray) -> float:
    """How many reaches away the nearest landmark of class `index` lies; more, if a classless one is within reach."""
    known, count = model.familiarity, len(windows)
    spectrum_reach, embedding_reach = known["reach"][min(count, len(known["reach"])) - 1]
    spectrum = fingerprint(windows, model.card.fingerprint)
    embedding = embeddings.sum(axis=0) @ known["embedding_axes"] / count

    def nearest(rows: slice) -> float:
        by_spectrum = spectrum - known["spectra"][rows]
        by_embedding = embedding - known["embeddings"][rows]
        squares = np.maximum(
            np.vecdot(by_spectrum, by_spectrum) / spectrum_reach**2,
            np.vecdot(by_embedding, by_embedding) / (known["embedding_scatter"][rows] * embedding_reach**2),
        )
        return float(squares.min(initial=FAR**2)) ** 0.5

    starts = known["class_starts"]
    novelty = nearest(slice(starts[index], starts[index + 1]))
    if model.has_classless_landmarks:
        classless = nearest(slice(starts[-1], None))
        novelty = max(novelty, novelty / max(classless, 1 / FAR))
    return novelty

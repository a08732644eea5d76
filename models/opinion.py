"""A model's opinion of a few consecutive windows: the class, and whether it has seen such a signal before.

Softmax confidence stays high on machines that a network never met, so familiarity is judged apart from it. The
windows' resonances and mean embedding must both lie near a stretch of the training data that had the same class.
"""

from dataclasses import dataclass

import numpy as np

from models.card import Label
from models.file import Model
from models.fingerprint import fingerprint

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
    spectrum = fingerprint(windows, model.card.fingerprint)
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

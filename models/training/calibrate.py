"""What `form_opinion` needs: landmarks of the training data, how far from them is still familiar, and a temperature.

A landmark is the mean fingerprint and mean embedding of a second or so of one clip. Embeddings are compared in units of
the scatter between votes of one such stretch, and the reach is set by how far held-out votes lie from the landmarks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from models.card import FingerprintSettings
from models.file import Arrays
from models.fingerprint import fingerprint
from models.inference import Classifier
from models.training.clips import Clip, cut
from models.training.decoys import decoys

_VOTES_IN_STRETCH = 3
_EMBEDDING_AXES = 16
_RIDGE = 3.0  # times the mean variance, added along every axis: only those that vary most count for less
_QUANTILE = 0.99
_MARGIN = 0.6  # beyond that quantile, for a whole vote; fewer windows get less benefit of the doubt
_DECOYS = 200
_DECOY_SHARE = 0.9  # of the distance to the nearest decoys; a real stranger may come nearer
_MISNAMED = 0.02  # of the held-out votes may be familiar and wrong
_TEMPERATURES = np.geomspace(0.25, 16, 61)


@dataclass(frozen=True)
class Votes:
    """A network's results on stretches of clips. Each array has one row for each vote of k windows."""

    windows: np.ndarray  # (votes, k, window)
    logits: np.ndarray  # (votes, k, classes)
    embeddings: np.ndarray  # (votes, k, d)
    labels: np.ndarray
    stretches: np.ndarray  # numbered from 0, in rising order
    clips: np.ndarray  # likewise
    settings: FingerprintSettings

    @property
    def named(self) -> np.ndarray:
        return self.logits.mean(axis=1).argmax(axis=1)

    def views(self, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The fingerprints and mean embeddings of each vote's first `count` windows."""
        return fingerprint(self.windows[:, :count], self.settings), self.embeddings[:, :count].mean(axis=1)


def take_votes(classifier: Classifier, clips: Sequence[Clip], *, most: int) -> Votes:
    """Classify about `most` stretches at most, spread evenly over the clips and within each."""
    card, stretches, owners = classifier.model.card, [], []
    clips = [clip for clip in clips if len(clip.samples) >= card.vote_windows * card.window]
    for index, clip in enumerate(clips):
        votes = cut(clip.samples, length=card.vote_windows * card.window)
        parts = np.array_split(votes, max(1, len(votes) // _VOTES_IN_STRETCH))
        chosen = np.array_split(np.arange(len(parts)), min(len(parts), max(1, most // len(clips))))
        stretches += [parts[group[len(group) // 2]] for group in chosen]
        owners += [index] * len(chosen)
    sizes = [len(stretch) for stretch in stretches]
    windows = np.concatenate(stretches).reshape(-1, card.vote_windows, card.window)
    numbers, owner = np.repeat(range(len(sizes)), sizes), np.repeat(owners, sizes)
    return Votes(
        windows,
        *_results(classifier, windows),
        np.array([c.label for c in clips])[owner],
        numbers,
        owner,
        card.fingerprint,
    )


def landmarks(taught: Votes) -> Arrays:
    """The landmarks, sorted by class with those of no class last, and the axes along which they are compared."""
    firsts = np.flatnonzero(np.diff(taught.stretches, prepend=-1))
    order = np.argsort(taught.labels[firsts], kind="stable")
    spectra, embeddings = taught.views()
    principal = np.linalg.svd(embeddings - embeddings.mean(axis=0), full_matrices=False)[2][:_EMBEDDING_AXES].T
    sums = np.add.reduceat(spectra, firsts)
    embedding_axes, embedding_means = _whiten(embeddings @ principal, firsts, taught.stretches)
    owners = taught.clips[firsts][order]
    return {
        "class_starts": np.searchsorted(taught.labels[firsts][order], np.arange(taught.logits.shape[-1] + 1)),
        "spectra": (sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12))[order],
        "embedding_axes": principal @ embedding_axes,
        "embeddings": embedding_means[order],
        "embedding_scatter": _scatter(embeddings @ principal @ embedding_axes, embedding_means, taught)[owners],
    }


def calibrate(known: Arrays, taught: Votes, held_out: Votes) -> Arrays:
    """The reach (k, 2), for votes of 1 to k windows in either view, and the temperature that fits `held_out` best."""
    reach = [_reach(known, taught, held_out, count) for count in range(1, held_out.windows.shape[1] + 1)]
    # A misnamed vote that is out of reach is never heard, and would only make the model doubt what it does know.
    distances = _distances(known, held_out, len(reach))[0]
    heard = (held_out.named == held_out.labels) | (_nearest(known, distances, held_out.named) <= reach[-1][0])
    heard |= not heard.any()
    scores, votes = held_out.logits[heard].mean(axis=1) / _TEMPERATURES[:, None, None], heard.sum()
    doubt = 1 / (votes + 2)  # a few votes without an error do not justify certainty
    right = scores[:, np.arange(votes), held_out.labels[heard]]
    losses = np.logaddexp.reduce(scores, axis=-1) - (1 - doubt) * right - doubt * scores.mean(axis=-1)
    temperature = _TEMPERATURES[losses.mean(axis=1).argmin()]
    return {"reach": np.array(reach, np.float32), "temperature": np.array([temperature], np.float32)}


def exclude_decoys(known: Arrays, votes: Votes) -> Arrays:
    """Shorten the fingerprints' reach until hardly any decoy made from `votes` is within it.

    Held-out bearings can lie so far from the taught ones that a reach which covers them would cover any machine.
    """
    rng = np.random.default_rng(0)
    windows = decoys(votes.windows[rng.integers(len(votes.windows), size=_DECOYS)], rng)
    reach = known["reach"].copy()
    for row in range(len(reach)):
        nearest = cdist(fingerprint(windows[:, : row + 1], votes.settings), known["spectra"]).min(axis=1)
        reach[row, 0] = min(reach[row, 0], _DECOY_SHARE * np.quantile(nearest, 1 - _QUANTILE, method="higher"))
    return known | {"reach": np.maximum(reach, 1e-6)}


def _results(classifier: Classifier, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    votes, count, length = windows.shape
    logits, embeddings = classifier.classify(windows.reshape(-1, length))
    return logits.reshape(votes, count, -1), embeddings.reshape(votes, count, -1)


def _whiten(points: np.ndarray, firsts: np.ndarray, stretches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Axes along which votes scatter equally about their stretch's mean, and those means on these axes."""
    means = np.add.reduceat(points, firsts) / np.bincount(stretches)[:, None]
    # Bursts too short for two votes have no scatter of their own.
    scatter = points - (means[stretches] if len(points) >= 2 * len(means) else means.mean(axis=0))
    variances, axes = np.linalg.eigh(scatter.T @ scatter / len(points))
    axes /= np.sqrt((variances + _RIDGE * variances.mean() + 1e-12) * len(variances))
    return axes.astype(np.float32), (means @ axes).astype(np.float32)


def _scatter(points: np.ndarray, means: np.ndarray, votes: Votes) -> np.ndarray:
    """Each clip's variance, relative to all: a steady machine must not reach as far as a fault that comes and goes."""
    squares = np.square(points - means[votes.stretches]).sum(axis=1)
    sums = np.bincount(votes.clips, squares / (squares.mean() + 1e-12))
    return ((sums + 1) / (np.bincount(votes.clips) + 1)).astype(np.float32)


def _reach(known: Arrays, taught: Votes, held_out: Votes, count: int) -> list[float]:
    """It covers the held-out votes, unless those show that the network misnames what lies so far from its lessons."""
    margin = 1 + _MARGIN * count / held_out.windows.shape[1]

    def covering(distances: np.ndarray, labels: np.ndarray) -> float:
        return float(np.quantile(_nearest(known, distances, labels)[labels < taught.logits.shape[-1]], _QUANTILE))

    by_spectrum, by_embedding = _distances(known, held_out, count)
    misnamed = np.where(held_out.named == held_out.labels, np.inf, _nearest(known, by_spectrum, held_out.named))
    safe = 0.99 * float(np.quantile(misnamed, _MISNAMED, method="lower"))  # just short of them
    least = covering(_distances(known, taught, count)[0], taught.labels)
    spectrum, embedding = (margin * covering(distances, held_out.labels) for distances in (by_spectrum, by_embedding))
    return [min(spectrum, max(safe, least)), embedding]


def _nearest(known: Arrays, distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each vote's distance to the nearest landmark of the class that `labels` gives it."""
    classes = np.repeat(range(len(known["class_starts"]) - 1), np.diff(known["class_starts"]))
    return np.where(labels[:, None] == classes, distances, np.inf).min(axis=1)


def _distances(known: Arrays, votes: Votes, count: int) -> tuple[np.ndarray, np.ndarray]:
    """From each vote's first `count` windows to each landmark of a class: by spectrum, and by embedding."""
    spectra, embeddings = votes.views(count)
    end = known["class_starts"][-1]
    return (
        cdist(spectra, known["spectra"][:end]),
        cdist(embeddings @ known["embedding_axes"], known["embeddings"][:end])
        / np.sqrt(known["embedding_scatter"][:end]),
    )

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
from models.training.signals.clips import Clip, cut
from models.training.signals.decoys import decoys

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
    def classes(self) -> int:
        return self.logits.shape[-1]

    @property
    def named(self) -> np.ndarray:
        return self.logits.mean(axis=1).argmax(axis=1)

    def views(self, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The fingerprints and mean embeddings of each vote's first `count` windows."""
        return fingerprint(self.windows[:, :count], self.settings), self.embeddings[:, :count].mean(axis=1)


def take_votes(classifier: Classifier, clips: Sequence[Clip], *, most: int) -> Votes:
    """Classify about `most` stretches at most, spread evenly over the clips and within each."""
    card = classifier.model.card
    vote_length = card.vote_windows * card.window
    clips = [clip for clip in clips if len(clip.samples) >= vote_length]
    stretches, owners = [], []
    for index, clip in enumerate(clips):
        own = _spread_stretches(cut(clip.samples, length=vote_length), most=max(1, most // len(clips)))
        stretches += own
        owners += [index] * len(own)

    windows = np.concatenate(stretches).reshape(-1, card.vote_windows, card.window)
    logits, embeddings = _results(classifier, windows)
    sizes = [len(stretch) for stretch in stretches]
    stretch_of_vote = np.repeat(range(len(sizes)), sizes)
    clip_of_vote = np.repeat(owners, sizes)
    labels = np.array([clip.label for clip in clips])[clip_of_vote]
    return Votes(windows, logits, embeddings, labels, stretch_of_vote, clip_of_vote, card.fingerprint)


def landmarks(taught: Votes) -> Arrays:
    """The landmarks, sorted by class with those of no class last, and the axes along which they are compared."""
    firsts = np.flatnonzero(np.diff(taught.stretches, prepend=-1))  # each stretch's first vote
    order = np.argsort(taught.labels[firsts], kind="stable")
    labels = taught.labels[firsts][order]
    owners = taught.clips[firsts][order]
    spectra, embeddings = taught.views()

    sums = np.add.reduceat(spectra, firsts)
    mean_spectra = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12)

    _, _, directions = np.linalg.svd(embeddings - embeddings.mean(axis=0), full_matrices=False)
    principal = directions[:_EMBEDDING_AXES].T
    projected = embeddings @ principal
    axes, mean_embeddings = _whiten(projected, firsts, taught.stretches)
    return {
        "class_starts": np.searchsorted(labels, np.arange(taught.classes + 1)),
        "spectra": mean_spectra[order],
        "embedding_axes": principal @ axes,
        "embeddings": mean_embeddings[order],
        "embedding_scatter": _scatter(projected @ axes, mean_embeddings, taught)[owners],
    }


def calibrate(known: Arrays, taught: Votes, held_out: Votes) -> Arrays:
    """The reach (k, 2), for votes of 1 to k windows in either view, and the temperature that fits `held_out` best."""
    whole = held_out.windows.shape[1]
    reach = [_reach(known, taught, held_out, count) for count in range(1, whole + 1)]

    # A misnamed vote that is out of reach is never heard, and would only make the model doubt what it does know.
    by_spectrum, _ = _distances(known, held_out, whole)
    within_reach = _nearest(known, by_spectrum, held_out.named) <= reach[-1][0]
    heard = (held_out.named == held_out.labels) | within_reach
    if not heard.any():
        heard[:] = True
    temperature = _temperature(held_out.logits[heard].mean(axis=1), held_out.labels[heard])
    return {"reach": np.array(reach, np.float32), "temperature": np.array([temperature], np.float32)}


def exclude_decoys(known: Arrays, votes: Votes) -> Arrays:
    """Shorten the fingerprints' reach until hardly any decoy made from `votes` is within it.

    Held-out bearings can lie so far from the taught ones that a reach which covers them would cover any machine.
    """
    rng = np.random.default_rng(0)
    chosen = rng.integers(len(votes.windows), size=_DECOYS)
    windows = decoys(votes.windows[chosen], rng)
    reach = known["reach"].copy()
    for row in range(len(reach)):
        spectra = fingerprint(windows[:, : row + 1], votes.settings)
        distances = cdist(spectra, known["spectra"]).min(axis=1)
        nearest = np.quantile(distances, 1 - _QUANTILE, method="higher")
        reach[row, 0] = min(reach[row, 0], _DECOY_SHARE * nearest)
    return known | {"reach": np.maximum(reach, 1e-6)}


def _spread_stretches(votes: np.ndarray, *, most: int) -> list[np.ndarray]:
    """Part a clip's votes into stretches, and take the middle one from each of up to `most` runs of those."""
    stretches = np.array_split(votes, max(1, len(votes) // _VOTES_IN_STRETCH))
    runs = np.array_split(np.arange(len(stretches)), min(len(stretches), most))
    return [stretches[run[len(run) // 2]] for run in runs]


def _results(classifier: Classifier, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    votes, count, length = windows.shape
    logits, embeddings = classifier.classify(windows.reshape(-1, length))
    return logits.reshape(votes, count, -1), embeddings.reshape(votes, count, -1)


def _temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """The one with the least cross-entropy between `logits` (votes, classes) and their smoothed `labels`."""
    doubt = 1 / (len(labels) + 2)  # a few votes without an error do not justify certainty
    scores = logits / _TEMPERATURES[:, None, None]
    right = scores[:, np.arange(len(labels)), labels]
    losses = np.logaddexp.reduce(scores, axis=-1) - (1 - doubt) * right - doubt * scores.mean(axis=-1)
    return _TEMPERATURES[losses.mean(axis=1).argmin()]


def _whiten(points: np.ndarray, firsts: np.ndarray, stretches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Axes along which votes scatter equally about their stretch's mean, and those means on these axes."""
    means = np.add.reduceat(points, firsts) / np.bincount(stretches)[:, None]
    # Bursts too short for two votes have no scatter of their own.
    centres = means[stretches] if len(points) >= 2 * len(means) else means.mean(axis=0)
    scatter = points - centres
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
    by_spectrum, by_embedding = _distances(known, held_out, count)
    margin = 1 + _MARGIN * count / held_out.windows.shape[1]
    spectrum_reach = margin * _covering(known, by_spectrum, held_out)
    embedding_reach = margin * _covering(known, by_embedding, held_out)

    to_named_class = _nearest(known, by_spectrum, held_out.named)
    misnamed = np.where(held_out.named == held_out.labels, np.inf, to_named_class)
    safe = 0.99 * float(np.quantile(misnamed, _MISNAMED, method="lower"))  # just short of them
    taught_by_spectrum, _ = _distances(known, taught, count)
    least = _covering(known, taught_by_spectrum, taught)
    return [min(spectrum_reach, max(safe, least)), embedding_reach]


def _covering(known: Arrays, distances: np.ndarray, votes: Votes) -> float:
    """The distance within which nearly every vote of a class has a landmark of that class."""
    nearest = _nearest(known, distances, votes.labels)
    return float(np.quantile(nearest[votes.labels < votes.classes], _QUANTILE))


def _nearest(known: Arrays, distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each vote's distance to the nearest landmark of the class that `labels` gives it."""
    classes = np.repeat(range(len(known["class_starts"]) - 1), np.diff(known["class_starts"]))
    return np.where(labels[:, None] == classes, distances, np.inf).min(axis=1)


def _distances(known: Arrays, votes: Votes, count: int) -> tuple[np.ndarray, np.ndarray]:
    """From each vote's first `count` windows to each landmark of a class: by spectrum, and by embedding."""
    spectra, embeddings = votes.views(count)
    end = known["class_starts"][-1]
    by_spectrum = cdist(spectra, known["spectra"][:end])
    by_embedding = cdist(embeddings @ known["embedding_axes"], known["embeddings"][:end])
    return by_spectrum, by_embedding / np.sqrt(known["embedding_scatter"][:end])

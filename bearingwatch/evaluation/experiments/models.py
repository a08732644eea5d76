"""Finished models on real recordings: how often they are right, and on which rigs they abstain."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from agent.recordings.manifest import Entry
from bearingwatch.evaluation.experiments.bench import Bench
from bearingwatch.evaluation.experiments.results import Row, confusion_of
from bearingwatch.teaching.bundled import SEEN
from bearingwatch.teaching.cwru import LOADS, TEN_CLASSES, ten_class_clips
from bearingwatch.teaching.labels import label_of
from bearingwatch.teaching.reading import read_clip
from models.card import Label
from models.inference import Classifier, load_classifier
from models.opinion import Opinion, form_opinion
from models.training.clips import cut

_MOST_ENTRIES = 100  # of a rig


def model(entries: Sequence[Entry], bench: Bench) -> Iterator[Row]:
    """Of a rig that the model was trained on, only the last 30% of each recording counts."""
    classifier = load_classifier(bench.network or "tfrcnn-small")
    card = classifier.model.card
    if card.labels == TEN_CLASSES and any(entry.rig == "cwru" for entry in entries):
        yield _ten_classes(entries, classifier)
    for rig, own in by_rig(entries):
        start = SEEN if rig in card.trained_on.rigs else 0
        name = f"{rig}, last 30%" if start else rig
        truth, named, votes = [], [], []
        for entry in own:
            samples = read_clip(entry, label=0, rate=card.rate, lowpass=card.lowpass).part(start, 1).samples
            classes, opinions = classify(classifier, samples)
            meaning = _meaning(label_of(entry.label)) if entry.label else ""
            votes += [(opinion.familiar, meaning in ("", _meaning(opinion.label))) for opinion in opinions]
            if meaning in map(_meaning, card.labels):
                truth += [meaning] * len(classes)
                named += [_meaning(card.labels[index]) for index in classes]
        if truth:
            names = list(dict.fromkeys(map(_meaning, card.labels)))
            confusion = confusion_of([names.index(n) for n in truth], [names.index(n) for n in named], len(names))
            yield Row.of(f"{name}: windows with the right part", confusion[None], names)
        if votes:
            yield Row.share(f"{name}: votes familiar", [familiar for familiar, _ in votes])
        if truth:
            yield Row.share(f"{name}: votes familiar and wrong", [familiar and not right for familiar, right in votes])


def by_rig(entries: Sequence[Entry], most: int = _MOST_ENTRIES) -> Iterator[tuple[str, list[Entry]]]:
    """Each rig's name and entries, thinned evenly to `most`."""
    for rig, group in groupby(sorted(entries, key=lambda entry: entry.rig or ""), lambda entry: entry.rig):
        own = list(group)
        yield rig or "recordings", [own[at] for at in np.linspace(0, len(own) - 1, min(most, len(own)), dtype=int)]


def classify(classifier: Classifier, samples: np.ndarray, vote: int | None = None) -> tuple[np.ndarray, list[Opinion]]:
    """Each window's class, and the opinion of each whole vote; a burst shorter than a vote makes one."""
    card = classifier.model.card
    if not len(windows := np.ascontiguousarray(cut(samples, length=card.window))):
        return np.empty(0, int), []
    logits, embeddings = classifier.classify(windows)
    vote = min(vote or card.vote_windows, len(windows))
    votes = (slice(at, at + vote) for at in range(0, len(windows) - vote + 1, vote))
    return logits.argmax(axis=1), [form_opinion(classifier.model, windows[v], logits[v], embeddings[v]) for v in votes]


def _ten_classes(entries: Sequence[Entry], classifier: Classifier) -> Row:
    confusion = np.zeros((1, len(TEN_CLASSES), len(TEN_CLASSES)), int)
    for clip in (clip for load in LOADS for clip in ten_class_clips(entries, load=load)):
        classes, _ = classify(classifier, clip.part(SEEN, 1).samples)
        confusion[0, clip.label] += np.bincount(classes, minlength=len(TEN_CLASSES))
    return Row.of("cwru, last 30%: windows with the right class", confusion, [label.name for label in TEN_CLASSES])


def _meaning(label: Label) -> str:
    return label.fault or label.state

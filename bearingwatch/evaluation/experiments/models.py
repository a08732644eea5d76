"""Finished models on real recordings: how often they are right, and on which rigs they abstain."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from agent.recordings.manifest import Entry
from bearingwatch.evaluation.experiments.bench import Bench
from bearingwatch.evaluation.experiments.results import Score, confusion_of
from bearingwatch.teaching.bundled import SEEN
from bearingwatch.teaching.cwru import LOADS, TEN_CLASSES, ten_class_clips
from bearingwatch.teaching.labels import label_of
from bearingwatch.teaching.reading import read_clip
from models.card import Label
from models.inference import Classifier, load_classifier
from models.opinion import Opinion, form_opinion
from models.training.signals.clips import cut

_MOST_ENTRIES = 100  # of a rig


def model(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    """Of a rig that the model was trained on, only the last 30% of each recording counts."""
    classifier = load_classifier(bench.network or "tfrcnn-small")
    card = classifier.model.card
    if card.labels == TEN_CLASSES and any(entry.rig == "cwru" for entry in entries):
        yield _ten_classes(entries, classifier)
    for rig, own in by_rig(entries):
        if rig in card.trained_on.rigs:
            yield from _score_rig(f"{rig}, last 30%", classifier, own, start=SEEN)
        else:
            yield from _score_rig(rig, classifier, own, start=0)


def _score_rig(name: str, classifier: Classifier, entries: Sequence[Entry], *, start: float) -> Iterator[Score]:
    card = classifier.model.card
    meanings = list(dict.fromkeys(map(_meaning, card.labels)))
    truth, named, familiar, wrong = [], [], [], []
    for entry in entries:
        clip = read_clip(entry, label=0, rate=card.rate, lowpass=card.lowpass)
        classes, opinions = classify(classifier, clip.part(start, 1).samples)
        meaning = _meaning(label_of(entry.label)) if entry.label else None
        for opinion in opinions:
            familiar.append(opinion.familiar)
            wrong.append(opinion.familiar and meaning not in (None, _meaning(opinion.label)))
        if meaning in meanings:
            truth += [meanings.index(meaning)] * len(classes)
            named += [meanings.index(_meaning(card.labels[index])) for index in classes]
    if truth:
        confusion = confusion_of(truth, named, len(meanings))
        yield Score.of(f"{name}: windows with the right part", confusion[None], meanings)
    if familiar:
        yield Score.share(f"{name}: votes familiar", familiar)
    if truth:
        yield Score.share(f"{name}: votes familiar and wrong", wrong)


def by_rig(entries: Sequence[Entry], most: int = _MOST_ENTRIES) -> Iterator[tuple[str, list[Entry]]]:
    """Each rig's name and entries, thinned evenly to `most`."""
    for rig, group in groupby(sorted(entries, key=lambda entry: entry.rig or ""), lambda entry: entry.rig):
        own = list(group)
        chosen = np.linspace(0, len(own) - 1, min(most, len(own)), dtype=int)
        yield rig or "recordings", [own[at] for at in chosen]


def classify(classifier: Classifier, samples: np.ndarray, vote: int | None = None) -> tuple[np.ndarray, list[Opinion]]:
    """Each window's class, and the opinion of each whole vote; a burst shorter than a vote makes one."""
    card = classifier.model.card
    windows = np.ascontiguousarray(cut(samples, length=card.window))
    if not len(windows):
        return np.empty(0, int), []
    logits, embeddings = classifier.classify(windows)
    vote = min(vote or card.vote_windows, len(windows))
    votes = (slice(at, at + vote) for at in range(0, len(windows) - vote + 1, vote))
    opinions = [form_opinion(classifier.model, windows[rows], logits[rows], embeddings[rows]) for rows in votes]
    return logits.argmax(axis=1), opinions


def _ten_classes(entries: Sequence[Entry], classifier: Classifier) -> Score:
    confusion = np.zeros((1, len(TEN_CLASSES), len(TEN_CLASSES)), int)
    for clip in (clip for load in LOADS for clip in ten_class_clips(entries, load=load)):
        classes, _ = classify(classifier, clip.part(SEEN, 1).samples)
        confusion[0, clip.label] += np.bincount(classes, minlength=len(TEN_CLASSES))
    return Score.of("cwru, last 30%: windows with the right class", confusion, [label.name for label in TEN_CLASSES])


def _meaning(label: Label) -> str:
    return label.fault or label.state

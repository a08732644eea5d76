"""Teach the default model a rig with one of its speeds held out, as `bearingwatch train --from` would."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from agent.recordings.manifest import Entry
from bearingwatch.evaluation.experiments.bench import Bench
from bearingwatch.evaluation.experiments.models import by_rig, classify
from bearingwatch.evaluation.experiments.results import Row, confusion_of
from bearingwatch.teaching.custom import plan_lesson
from bearingwatch.teaching.labels import label_of
from bearingwatch.teaching.reading import read_clip
from models.errors import UserError
from models.file import load_model
from models.inference import Classifier, load_classifier
from models.training.teach import teach

_SPEED_GAP = 1.09  # recordings closer in speed than this ratio are of one nominal speed
_FOREIGN_ENTRIES = 16  # of each other rig


def teaching(entries: Sequence[Entry], bench: Bench) -> Iterator[Row]:
    """Every rig that has all its labels at several speeds is taught; all other rigs serve as strangers."""
    folds = [(rig, own, speed) for rig, own in by_rig(entries, len(entries)) for speed in _whole_speeds(own)]
    if not folds:
        raise UserError("this experiment needs a rig whose labels were all recorded at two or more values of `rpm`")
    for rig, own, held_out in folds:
        name = f"{rig} without {np.median([entry.rpm or 0 for entry in held_out]):.0f} rpm"
        for seed in range(bench.seeds if bench.wants(name) else 0):
            classifier = _taught(bench, name, [entry for entry in own if entry not in held_out], seed)
            title = f"{name}, seed {seed}" if bench.seeds > 1 else name
            yield from _score_own(title, classifier, held_out, np.random.default_rng(seed))
            strangers = [e for other, some in by_rig(entries, _FOREIGN_ENTRIES) if other != rig for e in some]
            clips = (read_clip(entry, label=0, rate=classifier.model.card.rate) for entry in strangers)
            if familiar := [opinion.familiar for clip in clips for opinion in classify(classifier, clip.samples)[1]]:
                yield Row.share(f"{title}: other rigs' votes familiar", familiar)


def _whole_speeds(entries: Sequence[Entry]) -> list[list[Entry]]:
    """The labelled entries by nominal speed, for those speeds that have every label, if there are several."""
    speeds: list[list[Entry]] = []
    for entry in sorted((e for e in entries if e.label and e.rpm), key=lambda entry: entry.rpm or 0):
        if not speeds or (entry.rpm or 0) > _SPEED_GAP * (speeds[-1][-1].rpm or 0):
            speeds.append([])
        speeds[-1].append(entry)
    labels = {entry.label for speed in speeds for entry in speed}
    whole = [speed for speed in speeds if {entry.label for entry in speed} == labels]
    return whole if len(whole) > 1 and len(labels) > 1 else []


def _taught(bench: Bench, name: str, entries: Sequence[Entry], seed: int) -> Classifier:
    lesson = plan_lesson(entries, name="taught", start=load_model(bench.network or "tfrcnn-small"), seed=seed).lesson
    steps = math.ceil(lesson.recipe.steps * bench.effort)
    lesson = replace(lesson, recipe=replace(lesson.recipe, steps=steps), final_steps=steps)
    model, _ = teach(lesson, checkpoints=bench.runs, progress=lambda *done: bench.progress(name, *done))
    return load_classifier(model)


def _score_own(name: str, classifier: Classifier, entries: Sequence[Entry], rng: np.random.Generator) -> Iterator[Row]:
    card, truth, named, votes = classifier.model.card, [], [], []
    for entry in entries:
        samples = read_clip(entry, label=0, rate=card.rate).samples * np.float32(10 ** rng.uniform(-3, 3))
        seconds = classify(classifier, samples, vote=max(1, int(card.rate / card.window)))[1]
        label = label_of(entry.label or "")
        truth += [card.labels.index(label)] * len(seconds)
        named += [card.labels.index(opinion.label) for opinion in seconds]
        votes += [(opinion.familiar, opinion.label == label) for opinion in classify(classifier, samples)[1]]
    confusion = confusion_of(truth, named, len(card.labels))
    yield Row.of(f"{name}: its seconds named right", confusion[None], [label.name for label in card.labels])
    yield Row.share(f"{name}: its votes familiar", [familiar for familiar, _ in votes])
    yield Row.share(f"{name}: its votes familiar and wrong", [familiar and not right for familiar, right in votes])

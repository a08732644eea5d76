"""Teach the default model a rig with one of its speeds held out, as `bearingwatch train --from` would."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from agent.recordings.manifest import Entry
from bearingwatch.evaluation.experiments.bench import Bench
from bearingwatch.evaluation.experiments.models import by_rig, classify
from bearingwatch.evaluation.experiments.results import Score, confusion_of
from bearingwatch.teaching.custom import plan_lesson
from bearingwatch.teaching.labels import label_of
from bearingwatch.teaching.reading import read_clip
from models.errors import UserError
from models.file import load_model
from models.inference import Classifier, load_classifier
from models.training.teach import teach

_SPEED_GAP = 1.09  # recordings closer in speed than this ratio are of one nominal speed
_FOREIGN_ENTRIES = 16  # of each other rig


def teaching(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    """Every rig that has all its labels at several speeds is taught; all other rigs serve as strangers."""
    folds = [(rig, own, speed) for rig, own in by_rig(entries, len(entries)) for speed in _whole_speeds(own)]
    if not folds:
        raise UserError("this experiment needs a rig whose labels were all recorded at two or more values of `rpm`")
    for rig, own, held_out in folds:
        name = f"{rig} without {np.median([entry.rpm or 0 for entry in held_out]):.0f} rpm"
        if not bench.wants(name):
            continue
        taught = [entry for entry in own if entry not in held_out]
        strangers = [entry for other, some in by_rig(entries, _FOREIGN_ENTRIES) if other != rig for entry in some]
        for seed in range(bench.seeds):
            classifier = _taught(bench, name, taught, seed)
            title = f"{name}, seed {seed}" if bench.seeds > 1 else name
            yield from _score_own(title, classifier, held_out, np.random.default_rng(seed))
            yield from _score_strangers(title, classifier, strangers)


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


def _score_own(
    name: str, classifier: Classifier, entries: Sequence[Entry], rng: np.random.Generator
) -> Iterator[Score]:
    card = classifier.model.card
    windows_in_second = max(1, int(card.rate / card.window))
    truth, named, familiar, wrong = [], [], [], []
    for entry in entries:
        label = label_of(entry.label or "")
        gain = np.float32(10 ** rng.uniform(-3, 3))
        samples = read_clip(entry, label=0, rate=card.rate).samples * gain
        _, seconds = classify(classifier, samples, vote=windows_in_second)
        truth += [card.labels.index(label)] * len(seconds)
        named += [card.labels.index(opinion.label) for opinion in seconds]
        _, votes = classify(classifier, samples)
        familiar += [opinion.familiar for opinion in votes]
        wrong += [opinion.familiar and opinion.label != label for opinion in votes]
    confusion = confusion_of(truth, named, len(card.labels))
    yield Score.of(f"{name}: its seconds named right", confusion[None], [label.name for label in card.labels])
    yield Score.share(f"{name}: its votes familiar", familiar)
    yield Score.share(f"{name}: its votes familiar and wrong", wrong)


def _score_strangers(name: str, classifier: Classifier, entries: Sequence[Entry]) -> Iterator[Score]:
    familiar = []
    for entry in entries:
        clip = read_clip(entry, label=0, rate=classifier.model.card.rate)
        _, votes = classify(classifier, clip.samples)
        familiar += [opinion.familiar for opinion in votes]
    if familiar:
        yield Score.share(f"{name}: other rigs' votes familiar", familiar)

"""From labelled clips to a finished model: fit, calibrate on held-out clips, prepare the fast paths."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from models.card import Card
from models.file import Model, round_weights
from models.formats import FORMAT_VERSION
from models.inference import Classifier, load_classifier
from models.inference.prepare import prepare_fast_paths
from models.networks import Network, build_network, weights_of
from models.opinion import Opinion, form_opinion
from models.training.calibrate import Votes, calibrate, exclude_decoys, landmarks, take_votes
from models.training.device import training_device
from models.training.fit import fit
from models.training.recipe import Progress, Recipe
from models.training.signals.augment import augmented_batches
from models.training.signals.clips import Clip, draw
from models.training.signals.revoice import at_other_speeds
from models.training.start import fresh_network

_SAMPLE = 32  # windows by which a fresh network is scaled
_CALIBRATION_WINDOWS = 600
_MOVED_CLIPS = 200  # at most, that also give landmarks at other speeds
_NAMED_SHARE = 0.8  # of a clip's votes


@dataclass(frozen=True)
class Lesson:
    """`held_out` clips validate and calibrate; `final_steps` more steps then learn from them as well.

    `classless` clips, if any, show every part that has no class. The model abstains on what is like them.
    """

    card: Card
    taught: Sequence[Clip]
    held_out: Sequence[Clip]
    recipe: Recipe
    parent: Model | None = None
    final_steps: int = 0
    classless: Sequence[Clip] = ()
    landmarks: int = 1200


def teach(
    lesson: Lesson, *, checkpoints: Path, device: str = "auto", progress: Progress = lambda done, total: None
) -> tuple[Model, list[tuple[int, Opinion]]]:
    """The model, and the true label and opinion of each held-out vote from before the network had learnt from any.

    The same lesson goes on from whatever it left in the folder `checkpoints`.
    """
    place = training_device(device)
    checkpoints.mkdir(parents=True, exist_ok=True)
    total = lesson.recipe.batches + replace(lesson.recipe, steps=lesson.final_steps).batches
    course = _Course(
        lesson, checkpoints / _identity(lesson), place, progress, swapped=lesson.recipe.swapped, total=total
    )

    classifier = course.learn(_starting_network(lesson), lesson.taught, steps=lesson.recipe.steps)
    if not lesson.final_steps:
        classifier = _as_shipped(classifier.model, lesson, lesson.taught)
    taught = _survey(classifier, lesson, lesson.taught)
    held_out = take_votes(classifier, lesson.held_out, most=lesson.landmarks)
    known = landmarks(taught)
    calibration = calibrate(known, taught, held_out)
    model = replace(classifier.model, familiarity=exclude_decoys(known | calibration, held_out))
    validation = _opinions(model, held_out)

    if lesson.final_steps:
        clips = [*lesson.taught, *lesson.held_out]
        final = course.learn(build_network(model), clips, steps=lesson.final_steps).model
        classifier = _as_shipped(final, lesson, clips)
        known = landmarks(_survey(classifier, lesson, clips))
        model = replace(classifier.model, familiarity=exclude_decoys(known | calibration, held_out))
    return model, validation


@dataclass
class _Course:
    """A lesson's rounds of training, which share one count of batches. Each has a checkpoint beside `stem`."""

    lesson: Lesson
    stem: Path
    device: torch.device
    progress: Progress
    swapped: bool  # whether faults still swap their resonances
    total: int
    done: int = 0

    def learn(self, network: Network, clips: Sequence[Clip], *, steps: int) -> Classifier:
        recipe = replace(self.lesson.recipe, steps=steps, swapped=self.swapped)
        classifier = self._round(network, clips, recipe)
        if self.swapped and not _names_every_clip(take_votes(classifier, clips, most=self.lesson.landmarks)):
            # Rhythm does not tell these faults apart, so they get their own resonances back.
            self.swapped = False
            self.total += recipe.batches
            classifier = self._round(network, clips, replace(recipe, swapped=False))
        return classifier

    def _round(self, network: Network, clips: Sequence[Clip], recipe: Recipe) -> Classifier:
        card = self.lesson.card
        batches = augmented_batches(clips, card, recipe)
        checkpoint = self.stem.with_suffix(f".{self.done}.checkpoint")
        fit(network.to(self.device), batches, recipe, checkpoint=checkpoint, progress=self._report)
        self.done += recipe.batches
        return load_classifier(Model(card, round_weights(weights_of(network))), device="cpu")

    def _report(self, done_in_round: int, _: int) -> None:
        self.progress(self.done + done_in_round, self.total)


def _as_shipped(model: Model, lesson: Lesson, clips: Sequence[Clip]) -> Classifier:
    """With its fast paths, so that its landmarks are those of the arithmetic that agents will use."""
    rng = np.random.default_rng(lesson.recipe.seed)
    windows, _ = draw(clips, rng, count=_CALIBRATION_WINDOWS, window=lesson.card.window)
    return load_classifier(prepare_fast_paths(model, windows), device="cpu")


def _survey(classifier: Classifier, lesson: Lesson, clips: Sequence[Clip]) -> Votes:
    """The votes from which landmarks are made: of the clips, of some at other speeds, and of the classless ones."""
    card = lesson.card
    moved = []
    if lesson.recipe.revoiced:
        for clip in clips[:: 1 + len(clips) // _MOVED_CLIPS]:
            moved += at_other_speeds(clip, window=card.window)
    classless = [replace(clip, label=len(card.labels)) for clip in lesson.classless]
    return take_votes(classifier, [*clips, *moved, *classless], most=lesson.landmarks)


def _starting_network(lesson: Lesson) -> Network:
    """A fresh network, or the parent's with outputs for the new labels; a label that both have keeps its output."""
    card, parent, seed = lesson.card, lesson.parent, lesson.recipe.seed
    if parent is None:
        sample, _ = draw(lesson.taught, np.random.default_rng(seed), count=_SAMPLE, window=card.window)
        return fresh_network(card, sample, seed=seed)
    torch.manual_seed(seed)
    weights = weights_of(build_network(card))
    for name, inherited in parent.weights.items():
        if "output" not in name.split("."):
            weights[name] = inherited
            continue
        for row, label in enumerate(card.labels):
            if label in parent.card.labels:
                weights[name][row] = inherited[parent.card.labels.index(label)]
    return build_network(Model(card, weights))


def _names_every_clip(votes: Votes) -> bool:
    right = votes.named == votes.labels
    right_by_clip = np.bincount(votes.clips, right)
    votes_by_clip = np.bincount(votes.clips)
    return bool((right_by_clip >= _NAMED_SHARE * votes_by_clip).all())


def _opinions(model: Model, votes: Votes) -> list[tuple[int, Opinion]]:
    results = zip(votes.labels, votes.windows, votes.logits, votes.embeddings, strict=True)
    return [(int(label), form_opinion(model, *vote)) for label, *vote in results]


def _identity(lesson: Lesson) -> str:
    parent = lesson.parent and lesson.parent.digest
    digest = hashlib.sha256(repr((FORMAT_VERSION, lesson.card, lesson.recipe, lesson.final_steps, parent)).encode())
    for clip in (*lesson.taught, *lesson.held_out):
        digest.update(f"{clip.label}{clip.rig}".encode() + clip.samples.tobytes())
    return digest.hexdigest()[:16]

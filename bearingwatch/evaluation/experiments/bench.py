"""Training and testing a network for an experiment, with every finished run kept in the runs folder."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from bearingwatch.evaluation.experiments.results import Score, confusion_of
from models.card import Card, TfrcnnSizes
from models.networks.vgg13 import Vgg13
from models.training.device import training_device
from models.training.fit import fit
from models.training.inputs import predict
from models.training.recipe import Recipe
from models.training.signals.augment import augment, replay
from models.training.signals.clips import Clip, draw
from models.training.start import fresh_network

Fold = tuple[Sequence[Clip], Mapping[str, Sequence[Clip]]]  # single windows: to train on, and named sets to test on


@dataclass(frozen=True)
class Bench:
    """`effort` scales the training steps, `network` replaces an experiment's own, and `only` picks runs by name."""

    runs: Path
    seeds: int = 1
    effort: float = 1.0
    network: str | None = None
    only: str = ""
    progress: Callable[[str, int, int], None] = lambda name, done, total: None

    def wants(self, name: str) -> bool:
        return self.only.casefold() in name.casefold()

    def measure(
        self,
        name: str,
        card: Card,
        recipe: Recipe,
        folds: Callable[[int], Sequence[Fold]],
        paper: Mapping[str, float] | None = None,
    ) -> list[Score]:
        """A row for each test set, pooled over the `folds` of each seed. `paper` holds its figures, in per cent."""
        if not self.wants(name):
            return []
        by_test: dict[str, np.ndarray] = {}
        for seed in range(self.seeds):
            seeded = replace(recipe, steps=math.ceil(recipe.steps * self.effort), seed=seed)
            for fold in folds(seed):
                for test, confusion in self._run(name, card, seeded, fold).items():
                    by_seed = by_test.setdefault(test, np.zeros((self.seeds, *np.shape(confusion)), int))
                    by_seed[seed] += confusion
        labels = [label.name for label in card.labels]
        rows = []
        for test, confusions in by_test.items():
            title = f"{name}, {test}" if test else name
            rows.append(Score.of(title, confusions, labels, paper.get(test) if paper else None))
        return rows

    def _run(self, name: str, card: Card, recipe: Recipe, fold: Fold) -> dict[str, list[list[int]]]:
        taught, tests = fold
        self.runs.mkdir(parents=True, exist_ok=True)
        result = self.runs / f"{_identity(card, recipe, fold)}.json"
        if result.exists():
            return msgspec.json.decode(result.read_bytes())

        def batches(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
            windows, labels = draw(taught, rng, count=count, window=card.window)
            return augment(replay(windows, rng, speed_ratio=recipe.speed_ratio), rng, recipe), labels

        network = _network(card, taught, recipe.seed).to(training_device())
        checkpoint = result.with_suffix(".checkpoint")
        fit(network, batches, recipe, checkpoint=checkpoint, progress=lambda *steps: self.progress(name, *steps))
        confusions = {}
        for test, clips in tests.items():
            logits, _ = predict(network, np.stack([clip.samples for clip in clips]))
            named = logits.argmax(axis=1)
            confusions[test] = confusion_of([clip.label for clip in clips], named, len(card.labels)).tolist()
        partial = result.with_suffix(".partial")
        partial.write_bytes(msgspec.json.encode(confusions))
        partial.replace(result)
        checkpoint.unlink()
        return confusions


def _identity(card: Card, recipe: Recipe, fold: Fold) -> str:
    taught, tests = fold
    sizes = {test: len(clips) for test, clips in tests.items()}
    digest = hashlib.sha256(repr((card, recipe, sizes)).encode())
    for clips in (taught, *tests.values()):
        for clip in clips:
            digest.update(bytes([clip.label]) + clip.samples.tobytes())
    return digest.hexdigest()[:16]


def _network(card: Card, taught: Sequence[Clip], seed: int) -> Any:
    if card.name == "vgg13" and isinstance(card.sizes, TfrcnnSizes):
        torch.manual_seed(seed)
        return Vgg13(width=card.sizes.width, window=card.window, classes=len(card.labels))
    sample, _ = draw(taught, np.random.default_rng(seed), count=32, window=card.window)
    return fresh_network(card, sample, seed=seed)

"""Training and testing a network for an experiment, with every finished run kept in the runs folder."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bearingwatch.evaluation.experiments.results import Row, confusion_of
from models.card import Card, TfrcnnSizes
from models.networks.vgg13 import Vgg13
from models.training.augment import augment, replay
from models.training.clips import Clip, draw
from models.training.fit import fit
from models.training.inputs import predict
from models.training.recipe import Recipe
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
    ) -> list[Row]:
        """A row for each test set, pooled over the `folds` of each seed. `paper` holds its figures, in per cent."""
        if not self.wants(name):
            return []
        by_test: dict[str, np.ndarray] = {}
        for seed in range(self.seeds):
            seeded = replace(recipe, steps=math.ceil(recipe.steps * self.effort), seed=seed)
            for fold in folds(seed):
                for test, confusion in self._run(name, card, seeded, fold).items():
                    by_test.setdefault(test, np.zeros((self.seeds, *np.shape(confusion)), int))[seed] += confusion
        labels = [label.name for label in card.labels]
        return [
            Row.of(", ".join(filter(None, (name, test))), confusions, labels, (paper or {}).get(test))
            for test, confusions in by_test.items()
        ]

    def _run(self, name: str, card: Card, recipe: Recipe, fold: Fold) -> dict[str, list[list[int]]]:
        taught, tests = fold
        digest = hashlib.sha256(repr((card, recipe, {test: len(clips) for test, clips in tests.items()})).encode())
        for clip in (clip for clips in (taught, *tests.values()) for clip in clips):
            digest.update(bytes([clip.label]) + clip.samples.tobytes())
        self.runs.mkdir(parents=True, exist_ok=True)
        result = self.runs / f"{digest.hexdigest()[:16]}.json"
        if result.exists():
            return json.loads(result.read_text())

        def batches(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
            windows, labels = draw(taught, rng, count=count, window=card.window)
            return augment(replay(windows, rng, speed_ratio=recipe.speed_ratio), rng, recipe), labels

        network, checkpoint = _network(card, taught, recipe.seed), result.with_suffix(".checkpoint")
        fit(network, batches, recipe, checkpoint=checkpoint, progress=lambda *steps: self.progress(name, *steps))
        confusions = {}
        for test, clips in tests.items():
            named = predict(network, np.stack([clip.samples for clip in clips]))[0].argmax(axis=1)
            confusions[test] = confusion_of([clip.label for clip in clips], named, len(card.labels)).tolist()
        checkpoint.with_suffix(".partial").write_text(json.dumps(confusions))
        checkpoint.with_suffix(".partial").replace(result)
        checkpoint.unlink()
        return confusions


def _network(card: Card, taught: Sequence[Clip], seed: int) -> Any:
    if card.name == "vgg13" and isinstance(card.sizes, TfrcnnSizes):
        torch.manual_seed(seed)
        return Vgg13(width=card.sizes.width, window=card.window, classes=len(card.labels))
    sample, _ = draw(taught, np.random.default_rng(seed), count=32, window=card.window)
    return fresh_network(card, sample, seed=seed)

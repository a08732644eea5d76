"""Learn RTFANet's dense layers again, on features that are worked out once.

They need thousands of large batches, and inputs of one scale. A pass through the convolutions costs a thousand times
what they do, and the network has no normalisation, so training it all together leaves them far from converged.
"""

import math

import numpy as np
import torch
from torch import Tensor

from models.networks.rtfanet import Rtfanet
from models.training.descent import descend, optimiser_for
from models.training.inputs import inputs_of
from models.training.recipe import Batches, Progress, Recipe

_MOST_FEATURES = 1 << 28  # held in memory; the first batches alone are used if more would not fit
_PASSES = 32
_BATCH = 128
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.1
_RIDGE = 0.1  # of the mean deviation, added to each feature's so that a nearly constant one is not blown up


def refit_dense(network: Rtfanet, batches: Batches, recipe: Recipe, progress: Progress) -> None:
    features, labels = _collect(network, batches, recipe, progress)
    mean, deviation = features.mean(0), features.std(0)
    deviation += _RIDGE * deviation.mean() + 1e-12
    features.sub_(mean).div_(deviation)

    torch.manual_seed(recipe.seed)
    layers = (network.dense1, network.dense2, network.output)
    for layer in layers:
        layer.reset_parameters()
    optimiser = optimiser_for({1: [p for layer in layers for p in layer.parameters()]}, weight_decay=_WEIGHT_DECAY)
    rng, steps = np.random.default_rng(recipe.seed), _PASSES * len(labels) // _BATCH
    for step in range(steps):
        rows = rng.integers(len(labels), size=_BATCH)
        logits, _ = network.dense(features[rows])
        descend(optimiser, logits, labels[rows], learning_rate=_LEARNING_RATE, step=step, steps=steps)

    with torch.no_grad():  # the scaling becomes part of the first layer, so the network keeps the paper's form
        network.dense1.weight.div_(deviation)
        network.dense1.bias.sub_(network.dense1.weight @ mean)


@torch.no_grad()
def _collect(network: Rtfanet, batches: Batches, recipe: Recipe, progress: Progress) -> tuple[Tensor, np.ndarray]:
    shape = (recipe.batch, network.dense1.in_features)
    steps = range(recipe.steps, recipe.batches)[: _MOST_FEATURES // math.prod(shape)]
    features = network.dense1.weight.new_empty(len(steps), *shape)
    labels = np.empty(features.shape[:2], int)
    for index, step in enumerate(steps):
        windows, labels[index] = batches(np.random.default_rng([recipe.seed, step]), recipe.batch)
        features[index] = network.flattened(network.features(inputs_of(network, windows)))
        progress(step + 1, recipe.batches)
    return features.flatten(0, 1), labels.ravel()

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from bearingwatch.teaching.reading import PARTS
from models.card import blank_card
from models.errors import UserError
from models.networks import weights_of
from models.networks.tfrcnn import Projection
from models.training import fit as fitting
from models.training.fit import fit
from models.training.inputs import predict
from models.training.recipe import Recipe
from models.training.signals.augment import augmented_batches, replay
from models.training.signals.clips import Clip, draw
from models.training.start import fresh_network

RNG = np.random.default_rng(0)
TONES = [
    Clip(np.float32(np.sin(pitch * np.arange(2000)) + RNG.normal(0, 0.3, 2000)), i)
    for i, pitch in enumerate((0.5, 1.5))
]


def trained(variant, recipe, *, window=64, **options):
    card = replace(blank_card(variant, PARTS[:2]), window=window)
    card = replace(card, sizes=card.sizes if variant != "rtfanet" else type(card.sizes)(frame=9, rank=1))
    network = fresh_network(card, draw(TONES, np.random.default_rng(0), count=16, window=window)[0], seed=recipe.seed)
    fit(network, augmented_batches(TONES, card, recipe), recipe, **options)
    return network


def flat(network):
    return np.concatenate([weight.ravel() for weight in weights_of(network).values()])


@pytest.mark.parametrize("variant", ["tfrcnn-small", "rtfanet"])
def test_a_network_learns_two_tones(variant):
    windows, labels = draw(TONES, RNG, count=40, window=64)
    assert (predict(trained(variant, Recipe(40, batch=16)), windows)[0].argmax(axis=1) == labels).all()


@pytest.mark.parametrize(("variant", "window"), [("tfrcnn-small", 64), ("tfrcnn-small", 512), ("rtfanet", 64)])
def test_a_resumed_run_ends_as_an_unbroken_one_and_another_seed_does_not(variant, window, tmp_path, monkeypatch):
    train = partial(trained, variant, window=window)  # 512 samples go through the kernels

    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "_CHECKPOINT_SECONDS", 0)
    recipe, checkpoint, steps = Recipe(5, batch=8, decoys=2, background_db=0), tmp_path / "checkpoint", []
    with pytest.raises(KeyboardInterrupt):
        train(recipe, checkpoint=checkpoint, progress=interrupt)
    resumed = train(recipe, checkpoint=checkpoint, progress=lambda done, total: steps.append(done))
    assert steps == [3, 4, 5]
    np.testing.assert_allclose(flat(resumed), flat(train(recipe)), atol=1e-6)
    assert not np.allclose(flat(resumed), flat(train(replace(recipe, seed=1))), atol=1e-3)


def test_rtfanets_dense_layers_are_learnt_from_further_batches_and_the_rest_is_left():
    steps, (windows, labels) = [], draw(TONES, RNG, count=40, window=64)
    plain = trained("rtfanet", Recipe(1, batch=16))
    refitted = trained("rtfanet", Recipe(1, batch=16, dense_ratio=12), progress=lambda *done: steps.append(done))
    assert steps == [(done, 13) for done in range(14)]
    assert (predict(refitted, windows)[0].argmax(axis=1) == labels).all()
    changed = {name for name, weight in weights_of(plain).items() if (weight != weights_of(refitted)[name]).any()}
    assert {name.partition(".")[0] for name in changed} == {"dense1", "dense2", "output"}


def test_a_replayed_tone_changes_its_pitch_and_does_not_alias():
    low, high = (np.tile(np.sin(2 * np.pi * cycles * np.arange(512) / 512), (200, 1)) for cycles in (100, 250))
    pitches = np.abs(np.fft.rfft(replay(low, np.random.default_rng(0), speed_ratio=1.4))).argmax(axis=1)
    assert (pitches.min(), pitches.max()) == pytest.approx((100 / 1.4, 140), abs=2)
    assert replay(high, np.random.default_rng(0), speed_ratio=1.4)[pitches > 104] == pytest.approx(0, abs=1e-6)


def test_a_projection_computes_the_same_in_training_and_its_gradient_survives_a_long_map():
    layer = Projection(8, 16, (1, 1), (1, 2), bias=False).to(memory_format=torch.channels_last)
    maps = torch.randn(4, 8, 1, 4097).contiguous(memory_format=torch.channels_last).requires_grad_()
    (result := layer.train()(maps)).sum().backward()
    torch.testing.assert_close(result, layer.eval()(maps))


def test_a_damaged_checkpoint_is_named_and_left_alone(tmp_path):
    (checkpoint := tmp_path / "run.checkpoint").write_text("half")
    with pytest.raises(UserError, match=r"run\.checkpoint is damaged"):
        trained("tfrcnn-small", Recipe(1), checkpoint=checkpoint)
    assert checkpoint.read_text() == "half"


def test_rare_labels_and_rigs_are_drawn_as_often_as_common_ones():
    clips = [Clip(np.zeros(9), 0), Clip(np.ones(9), 1, "rare"), *[Clip(np.full(9, 2), 1, "common")] * 20]
    windows, _ = draw(clips, RNG, count=4000, window=4)
    assert np.bincount(windows[:, 0].astype(int)) / 4000 == pytest.approx([0.5, 0.25, 0.25], abs=0.03)

import pickle
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from models import file
from models.errors import UserError
from models.file import load_model, round_weights, save_model


@pytest.fixture
def model():
    return load_model("tfrcnn-small")


@pytest.fixture
def saved(model, tmp_path):
    save_model(model, path := tmp_path / "model.safetensors")
    return path


def test_a_model_comes_back_as_it_was_saved(model, saved):
    loaded = load_model(saved)
    assert loaded.card == model.card
    for group in ("weights", "familiarity", "fast_paths"):
        assert getattr(loaded, group).keys() == getattr(model, group).keys()
        for name, array in getattr(model, group).items():
            np.testing.assert_allclose(getattr(loaded, group)[name], array, rtol=1e-6, strict=True)


def test_the_digest_follows_the_content(model):
    name, weight = next(iter(model.weights.items()))
    assert load_model("tfrcnn-small").digest == model.digest
    assert replace(model, weights=model.weights | {name: weight + 1}).digest != model.digest


def test_rounding_errs_by_half_a_step_of_each_rows_own_scale():
    weight = (np.random.default_rng(0).normal(size=(3, 4096)) * [[1], [1e-4], [0]]).astype(np.float32)
    error = np.abs(round_weights({"w": weight})["w"] - weight).max(axis=1)
    assert error[0] > 0
    assert (error <= np.abs(weight).max(axis=1) / 253).all()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: b"", "truncated"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: data.replace(b"12000.0", b"48000.0"), "checksum"),
        (lambda data: pickle.dumps({"weights": [1.0]}), "not a model"),
    ],
)
def test_a_damaged_file_is_refused_by_name(saved, damage, message):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(UserError, match=rf"model\.safetensors.*{message}"):
        load_model(saved)


def test_a_newer_format_asks_for_an_upgrade(model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(file, "FORMAT_VERSION", file.FORMAT_VERSION + 1)
        save_model(model, tmp_path / "new")
    with pytest.raises(UserError, match="upgrade"):
        load_model(tmp_path / "new")


def test_someone_elses_safetensors_file_is_refused(tmp_path):
    save_file({"weight": np.zeros(3)}, tmp_path / "other")
    with pytest.raises(UserError, match="not a bearingwatch model"):
        load_model(tmp_path / "other")


def test_an_unknown_name_lists_the_bundled_models():
    with pytest.raises(UserError, match="tfrcnn-small, tfrcnn, rtfanet"):
        load_model("resnet")

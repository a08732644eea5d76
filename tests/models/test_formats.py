from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import pytest
from safetensors import safe_open

from agent.core.cutting.windows import Windower
from models.file import load_model, save_model
from models.inference import load_classifier
from models.opinion import form_opinion
from models.resampling import resample

TAUGHT = Path(__file__).parents[1] / "golden/6f404d4/taught.safetensors"
RELEASED = {  # what release 0.1.0 gives for files of format 2: the digest, and the label and novelty of `CHIRPS`
    "tfrcnn-small": ("3a031ddca7d9923f9b3ce6dfcbd404f3", "outer_race", 2.951068),
    "tfrcnn": ("79626325b5236f7f7087bdfa9d21daa8", "IR014", 6.947234),
    "rtfanet": ("bb9b62525004596fc50f99644686c73e", "outer_race", 1.371061),
    TAUGHT: ("771fe2fc5f36faaaa6adabd7e645a7c4", "inner_race", 4.294006),
}
TIME = np.arange(30000)
CHIRPS = np.sin(TIME**2 * 1e-4) * (1 + 4 * (TIME % 211 < 9)) + 0.3 * np.sin(TIME**2 * 0.37)


def opinion_of(model):
    """In float32, which every processor has."""
    card = model.card
    samples = resample(CHIRPS, rate=25600, target=card.rate, lowpass=card.lowpass)
    windows = samples[: card.vote_windows * card.window].reshape(-1, card.window)
    return form_opinion(model, windows, *load_classifier(replace(model, fast_paths={}), device="cpu").classify(windows))


def changed(model, section, **constants):
    settings = msgspec.structs.replace(getattr(model.card, section), **constants)
    return replace(model, card=replace(model.card, **{section: settings}))


@cache
def usual_novelty():
    return opinion_of(load_model("rtfanet")).novelty


@pytest.mark.parametrize("source", RELEASED, ids=lambda source: Path(source).stem)
def test_format_2_keeps_its_digest_and_its_answers(source):
    digest, label, novelty = RELEASED[source]
    model = load_model(source)
    opinion = opinion_of(model)
    assert (model.digest, opinion.label.name) == (digest, label)
    assert opinion.novelty == pytest.approx(novelty, rel=1e-3)


def test_a_migrated_model_is_saved_as_format_3_with_its_constants_spelt_out(tmp_path):
    model = load_model("rtfanet")
    save_model(model, tmp_path / "new")
    with safe_open(tmp_path / "new", framework="numpy") as file:
        header = file.metadata()
    card = msgspec.json.decode(header["card"])
    assert header["bearingwatch"] == "3"
    assert (card["lowpass"]["kaiser_beta"], card["fingerprint"]["top"], card["sizes"]["silence"]) == (6, 0.8, 1e-4)
    assert load_model(tmp_path / "new").card == model.card


@pytest.mark.parametrize(
    ("section", "constants"),
    [
        ("lowpass", {"zero_crossings": 2}),
        ("lowpass", {"kaiser_beta": 30.0}),
        ("fingerprint", {"top": 0.5}),
        ("fingerprint", {"floor": 1.0}),
        ("fingerprint", {"order_power": 0.0}),
        ("sizes", {"gaussian_width": 0.1}),
        ("sizes", {"silence": 0.5}),
    ],
    ids=str,
)
def test_a_model_runs_by_the_constants_in_its_file(tmp_path, section, constants):
    usual = load_model("rtfanet")
    other = changed(usual, section, **constants)
    save_model(other, tmp_path / "other")
    assert other.digest != usual.digest
    assert opinion_of(load_model(tmp_path / "other")).novelty != pytest.approx(usual_novelty(), rel=1e-3)


def test_a_stream_is_resampled_behind_the_models_own_lowpass():
    lowpass = changed(load_model("tfrcnn-small"), "lowpass", zero_crossings=4, kaiser_beta=2.0).card.lowpass
    signal = CHIRPS[None].astype(np.float32)
    windower = Windower.open(signal, 0, rate=25600, target=12000, window=512, lowpass=lowpass)
    streamed = windower.take(windower.push(signal), lowpass).ravel()[lowpass.zero_crossings :]
    whole = resample(CHIRPS, rate=25600, target=12000, lowpass=lowpass)
    np.testing.assert_allclose(streamed, whole[: len(streamed)], atol=1e-4)

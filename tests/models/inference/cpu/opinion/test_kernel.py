from dataclasses import replace

import numpy as np
import pytest

from models.file import load_model
from models.fingerprint import fingerprint
from models.inference import load_classifier
from models.inference.cpu.opinion import kernel
from models.inference.cpu.opinion.kernel import fast_opinions
from models.opinion import form_opinion
from simulator.synthetic import PLANT, Fault, render
from tests.support.untrained import PROCESSORS, signals

MODEL = load_model("tfrcnn-small")


@pytest.fixture(scope="module")
def votes():
    """Of a machine that the model knows, sound and damaged, and of signals that it does not."""
    faults = None, Fault("outer_race"), Fault("inner_race"), Fault("ball")
    known = [render(replace(PLANT["pump"], seed=1000, fault=fault), seconds=1)[:8192] for fault in faults]
    windows = np.concatenate([*known, signals(8, 4096).ravel()]).reshape(-1, 8, 512)
    classify = load_classifier(MODEL, device="cpu").classify
    return [(vote, *classify(vote)) for vote in windows]


def assert_same_opinions(model, form, votes):
    for vote in votes:
        found, expected = form(*vote), form_opinion(model, *vote)
        assert (found.confidence, found.novelty) == pytest.approx((expected.confidence, expected.novelty), rel=1e-4)
        assert replace(found, confidence=expected.confidence, novelty=expected.novelty) == expected


@pytest.mark.parametrize("processor", PROCESSORS.values(), ids=PROCESSORS)
def test_every_processor_forms_the_plain_opinion_without_its_help(votes, processor, monkeypatch):
    monkeypatch.setattr(kernel, "form_opinion", lambda *_: None)
    form = fast_opinions(MODEL, processor)
    assert_same_opinions(MODEL, form, votes)
    assert {form(*vote).familiar for vote in votes} == {True, False}


@pytest.mark.parametrize("starts", [[0, 125, 325, 597, 700], [0, 0, 32, 33, 797]], ids=["classless", "few or none"])
def test_landmarks_may_be_shared_out_in_any_way(votes, starts):
    model = replace(MODEL, familiarity=MODEL.familiarity | {"class_starts": np.array(starts)})
    assert_same_opinions(model, fast_opinions(model), votes)


@pytest.mark.parametrize("name", ["class_starts", "embeddings", "embedding_scatter"])
def test_landmarks_that_a_kernel_would_read_past_are_refused(name):
    with pytest.raises((ValueError, IndexError)):
        fast_opinions(replace(MODEL, familiarity=MODEL.familiarity | {name: MODEL.familiarity[name][:-1]}))


def test_a_taught_models_longer_windows_give_the_plain_opinion(votes):
    longer = [(windows.reshape(2, 2048), logits[:2], embeddings[:2]) for windows, logits, embeddings in votes]
    spectra = fingerprint(signals(797, 2048)[:, None], MODEL.card.fingerprint)
    card = replace(MODEL.card, window=2048, vote_windows=2)
    model = replace(MODEL, card=card, familiarity=MODEL.familiarity | {"spectra": spectra})
    assert_same_opinions(model, fast_opinions(model), longer)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_short_votes_and_extreme_numbers_give_the_plain_opinion(votes):
    windows, logits, embeddings = votes[0]
    odd = [(windows * np.float32(gain), logits, embeddings) for gain in (0, 1e-30, 1e-17, 1e-9, 1e15, 1e25, np.nan)]
    odd += [(windows, logits * np.nan, embeddings), (windows, logits, embeddings * np.nan)]
    odd += [(windows[:3], logits[:3], embeddings[:3]), votes[0]]
    assert_same_opinions(MODEL, fast_opinions(MODEL), odd)

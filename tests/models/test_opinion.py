from dataclasses import replace

import numpy as np
import pytest

from bearingwatch.teaching.labels import label_of
from models.inference import load_classifier
from models.opinion import form_opinion
from simulator.synthetic import PLANT, Fault, render

NOISE = np.random.default_rng(0).normal(size=(8, 512)).astype(np.float32)
PUMP = render(replace(PLANT["pump"], seed=1000, fault=Fault("outer_race")), seconds=1)[:4096].reshape(8, 512)


@pytest.fixture(scope="module")
def classifier():
    return load_classifier("tfrcnn-small")


@pytest.mark.parametrize("count", [1, 3, 8])
def test_a_known_machine_is_familiar_in_a_vote_of_any_length(classifier, count):
    opinion = form_opinion(classifier.model, PUMP[:count], *classifier.classify(PUMP[:count]))
    assert (opinion.label.fault, opinion.familiar, opinion.windows) == ("outer_race", True, count)
    assert 0.9 < opinion.confidence <= 1


def test_spectrum_embedding_and_class_must_all_agree(classifier):
    logits, embeddings = classifier.classify(PUMP)
    assert not form_opinion(classifier.model, NOISE, logits, embeddings).familiar
    assert not form_opinion(classifier.model, PUMP, logits, classifier.classify(NOISE)[1]).familiar
    assert not form_opinion(classifier.model, PUMP, np.roll(logits, 2, axis=1), embeddings).familiar


@pytest.mark.parametrize(
    ("labels", "names_part"),
    [
        (("healthy", "inner", "outer", "ball"), True),
        (("cage", "inner", "outer", "ball"), True),
        (("healthy", "inner", "outer", "cavitation"), False),
        (("healthy", "inner", "outer", "cage"), False),
        (("healthy", "inner", "outer", "inner and ball"), False),
        (("healthy", "OR007", "OR014", "OR021"), False),
        (("healthy", "cage", "outer", "ball"), False),
    ],
)
def test_a_part_is_named_only_by_a_model_that_was_shown_both_races_and_a_ball(classifier, labels, names_part):
    card = replace(classifier.model.card, labels=tuple(map(label_of, labels)))
    opinion = form_opinion(replace(classifier.model, card=card), PUMP, *classifier.classify(PUMP))
    assert (opinion.label.fault, opinion.familiar, opinion.names_part) == ("outer_race", True, names_part)


def test_results_that_are_not_numbers_are_unfamiliar(classifier):
    logits, embeddings = classifier.classify(PUMP)
    opinion = form_opinion(classifier.model, PUMP, logits * np.nan, embeddings)
    assert (opinion.familiar, opinion.confidence) == (False, 0)

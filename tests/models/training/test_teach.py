from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from bearingwatch.teaching.reading import PARTS
from models.card import blank_card
from models.training.recipe import Recipe
from models.training.signals.clips import Clip
from models.training.teach import Lesson, teach

CARD = replace(blank_card("tfrcnn-small", PARTS[1:3]), vote_windows=4)


def hiss(label, *pitches, seed=0):
    """Noise through resonances: it has no rhythm."""
    samples = np.random.default_rng(seed).normal(size=40_000)
    modes = [lfilter([1], [1, -1.94 * np.cos(2 * np.pi * pitch), 0.97**2], samples) for pitch in pitches]
    return Clip(sum(mode / mode.std() for mode in modes).astype(np.float32), label)


def test_faults_that_rhythm_cannot_tell_apart_get_their_resonances_back(tmp_path):
    taught, held_out = ([hiss(0, 0.1, seed=seed), hiss(1, 0.3, seed=seed)] for seed in (0, 1))
    lesson, totals = Lesson(CARD, taught, held_out, Recipe(50, batch=16, revoiced=True, swapped=True)), set()
    _, votes = teach(lesson, checkpoints=tmp_path, progress=lambda done, total: totals.add(total))
    assert totals == {50, 100}
    assert all(opinion.label == CARD.labels[truth] for truth, opinion in votes)


def test_a_misnamed_held_out_bearing_is_not_familiar_and_costs_the_rest_no_confidence(tmp_path):
    taught = [hiss(0, 0.06, 0.12, 0.36), hiss(1, 0.2, 0.26, 0.32)]
    held_out = [hiss(1, 0.2, 0.26, 0.32, seed=1), hiss(1, 0.06, 0.12, 0.34, seed=1)]
    _, votes = teach(Lesson(CARD, taught, held_out, Recipe(50, batch=16)), checkpoints=tmp_path)
    assert {(opinion.label == CARD.labels[1], opinion.familiar) for _, opinion in votes} == {
        (True, True),
        (False, False),
    }
    assert min(opinion.confidence for _, opinion in votes if opinion.familiar) > 0.9

from collections import Counter
from itertools import product

import numpy as np

from bearingwatch.evaluation.experiments.splits import at_random, by_rig, by_specimen, by_time, spread_windows
from models.training.signals.clips import Clip

# Every sample is unique. Label 0 has one bearing on each rig, and the others have three.
CLIPS = [
    Clip(1000 * index + np.arange(1000), label, rig, f"{rig}{label}{bearing if label else ''}")
    for index, (rig, label, bearing) in enumerate(product("xy", range(3), "abc"))
]


def samples(clips):
    return set(np.concatenate([clip.samples for clip in clips]))


def test_windows_are_shared_evenly_among_labels_and_stay_inside_their_recording():
    windows = spread_windows(CLIPS, count=100, window=64)
    assert sorted(Counter(window.label for window in windows).values()) == [33, 33, 34]
    assert all(np.array_equal(w.samples, w.samples[0] + np.arange(64)) for w in windows)
    assert {window.samples[0] // 1000 for window in windows} == set(range(len(CLIPS)))


def test_a_random_split_is_even_across_labels_and_leaks_overlapping_samples():
    taught, tested = at_random(spread_windows(CLIPS, count=600, window=64), taught=90, tested=300, seed=0)
    assert Counter(window.label for window in taught) == {0: 30, 1: 30, 2: 30}
    assert len(tested) == 300
    assert not set(taught) & set(tested)
    assert samples(taught) & samples(tested)


def test_a_split_by_time_shares_no_sample():
    [(taught, tested)] = by_time(CLIPS)
    assert not samples(taught) & samples(tested)


def test_each_bearing_is_tested_once_by_a_network_that_never_saw_it():
    folds = by_specimen(CLIPS)
    assert Counter(clip for _, tested in folds for clip in tested) == Counter(clip for clip in CLIPS if clip.label)
    assert all(not {c.specimen for c in taught} & {c.specimen for c in tested} for taught, tested in folds)


def test_each_rig_is_left_out_in_turn():
    assert [[{clip.rig for clip in side} for side in fold] for fold in by_rig(CLIPS)] == [
        [{"y"}, {"x"}],
        [{"x"}, {"y"}],
    ]

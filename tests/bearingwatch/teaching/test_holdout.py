import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bearingwatch.teaching.holdout import hold_out
from models.training.signals.clips import Clip


def clips_of(rows):
    """Every sample is unique, and its hundreds are its row."""
    return [Clip(100 * row + np.arange(100), label, specimen=specimen) for row, (label, specimen, _) in enumerate(rows)]


def test_each_label_is_split_as_strictly_as_its_recordings_allow():
    rows = [(0, "a", 1), (0, "b", 2), (0, "c", 3), (1, "d", 4), (1, "d", 5), (2, "e", 6), (2, "e", 6)]
    assert hold_out(clips_of(rows), [file for *_, file in rows], seed=0).kinds == ["specimens", "recordings", "time"]


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["", *"abcd"]), st.integers(0, 4)), min_size=1),
    st.integers(0, 9),
)
def test_the_sides_share_nothing_and_both_have_every_label(rows, seed):
    split = hold_out(clips_of(rows), [file for *_, file in rows], seed=seed)
    samples = np.concatenate([clip.samples for clip in split.taught + split.held_out])
    assert sorted(samples) == list(range(100 * len(rows)))
    for label, kind in zip(sorted({label for label, *_ in rows}), split.kinds, strict=True):
        first, second = (
            {rows[clip.samples[0] // 100][1 if kind == "specimens" else 2] for clip in side if clip.label == label}
            for side in (split.taught, split.held_out)
        )
        assert first
        assert second
        assert kind == "time" or not first & second

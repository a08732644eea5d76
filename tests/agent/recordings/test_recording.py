from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.recordings.entry import Entry
from agent.recordings.recording import Recording, open_recording
from models.errors import UserError
from simulator.synthetic import ramp

SAMPLES = np.arange(1000, dtype=np.float32)[None]
RECORDING = Recording.of(SAMPLES, Entry(Path("ramp"), rate=100, time=50), ramp("up", low=0, high=1000, seconds=10))


def in_blocks(cuts):
    return replace(RECORDING, blocks=lambda: iter(np.split(SAMPLES, sorted(cuts), axis=1)))


@given(st.sets(st.integers(1, 999), max_size=8), st.integers(1, 1200))
def test_frames_do_not_depend_on_the_blocks(cuts, length):
    frames = list(in_blocks(cuts).frames("s", 50, length / 100))
    np.testing.assert_array_equal(np.concatenate([frame.samples for frame in frames], axis=1), SAMPLES)
    assert [frame.time for frame in frames] == pytest.approx(50 + np.arange(0, 1000, length) / 100)
    assert [frame.rpm for frame in frames] == pytest.approx([frame.samples.mean() + 0.5 for frame in frames])


@given(st.sets(st.integers(1, 999), max_size=8))
def test_a_part_keeps_its_samples_time_and_speed(cuts):
    part = in_blocks(cuts).part(0.7, 0.9)
    np.testing.assert_array_equal(part.read(), SAMPLES[:, 700:900])
    assert (part.entry.time, part.speed.at(1.0)) == (57, 800)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"^gone\.wav: No such file"):
        open_recording(Entry(tmp_path / "gone.wav", "gone.wav"))

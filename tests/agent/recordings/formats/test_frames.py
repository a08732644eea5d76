import json

import numpy as np
import pytest

from agent.recordings.entry import Entry
from agent.recordings.recording import open_recording
from models.errors import UserError

X = np.random.default_rng(0).normal(0, 200, (3, 400)).round(2)


def opened(tmp_path, *frames, **fields):
    (path := tmp_path / "frames.json").write_text("\n".join(map(json.dumps, frames)))
    return open_recording(Entry(path, **fields))


def test_a_frame_gives_all_its_axes_and_its_speed(tmp_path):
    recording = opened(
        tmp_path, {"rate": 400, "unit": "mg", "rpm": 900, "samples": dict(zip("xyz", X.tolist(), strict=True))}
    )
    assert (recording.rate, recording.unit, recording.axes, recording.entry.rpm) == (400, "g", ("x", "y", "z"), 900)
    np.testing.assert_allclose(recording.read(), X / 1000, atol=1e-6)


def test_options_supply_what_a_frame_leaves_out(tmp_path):
    with pytest.raises(UserError, match="--rate"):
        opened(tmp_path, {"samples": X[0].tolist()})
    recording = opened(tmp_path, {"samples": X[0].tolist()}, rate=800, unit="g")
    assert (recording.rate, recording.unit) == (800, "g")


def test_frames_follow_each_other_as_in_a_stream(tmp_path):
    frames = [{"rate": 400, "time": time, "samples": row} for time, row in zip((50, 51, 60), X.tolist(), strict=True)]
    recording = opened(tmp_path, frames[0], *frames)
    assert [[frame.time for frame in stretch] for stretch in recording.stretches("s", 0, 1)] == [[0, 1], [10]]


@pytest.mark.parametrize(
    ("frames", "cause"),
    [([{"sensor": name, "samples": [0.5]} for name in "ab"], "differ in `sensor`"), ([{"data": [0.5]}], "`samples`")],
)
def test_other_json_is_refused_with_the_cause(tmp_path, frames, cause):
    with pytest.raises(UserError, match=cause):
        opened(tmp_path, *frames, rate=400)

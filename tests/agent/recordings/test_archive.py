import errno

import numpy as np
import pytest

from agent.core.frames.frame import Frame
from agent.recordings import archive
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from tests.support.disks import files_limited_to

SAMPLES = np.random.default_rng(0).normal(size=(2, 400)).astype(np.float32)


def frames(sensor, size):
    return [
        Frame(sensor, at / 100, 100.0, SAMPLES[:, at : at + size], rpm=1000 + at / 7, axes=("x", "y"))
        for at in range(0, SAMPLES.shape[1], size)
    ]


@pytest.mark.parametrize(
    ("limit", "sent", "kept"),
    [
        (10, frames("pump", 50), 0),
        (1500, frames("pump", 50), 1),
        (3500, frames("fan", 50) + frames("pump", 1), 1),
        (3500, [frame for number in range(20) for frame in frames(f"{number:0200}", 400)], 10),
    ],
    ids=["no room at all", "none for a file's end", "none for a table of speeds", "none for the manifest"],
)
def test_on_a_full_disk_the_manifest_lists_every_file_and_each_is_whole(tmp_path, monkeypatch, limit, sent, kept):
    monkeypatch.setattr(archive, "_MOST_HELD", 1)
    saving = archive.Archive(tmp_path)
    with files_limited_to(limit):
        for frame in sent:
            saving.add(frame, follows=True, bearing=None)
        saving.close()

    assert saving.failure.errno == errno.EFBIG
    manifest = tmp_path / "manifest.csv"
    entries = read_manifest(manifest) if kept else []
    assert len(entries) == kept
    assert set(tmp_path.iterdir()) == {path for one in entries for path in (manifest, one.path, one.speed) if path}
    signals = [open_recording(entry).read() for entry in entries]
    for signal in signals:
        np.testing.assert_array_equal(signal, SAMPLES[:, : signal.shape[1]])
    assert saving.seconds == pytest.approx(sum(signal.shape[1] for signal in signals) / 100)

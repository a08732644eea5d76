"""Real windows that no bundled model was trained on."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from models.errors import UserError
from models.resampling import resample

_TRAINED_SHARE = 0.7  # of each recording, from its start


def data_folder() -> Path:
    if not (folder := os.environ.get("BEARINGWATCH_DATA")):
        raise UserError("the benchmark needs real recordings: set BEARINGWATCH_DATA")
    return Path(folder)


@cache
def real_windows(*, rate: float, window: int, rig: str | None = "cwru") -> np.ndarray:
    """(n, window) from the end of every recording of `rig`, or of all the other rigs for None, in a seeded order."""
    parts = []
    for entry in read_manifest(data_folder() / "recordings.csv"):
        if entry.rig == rig or (rig is None and entry.rig != "cwru"):
            recording = open_recording(entry)
            signal = resample(recording.read()[0], rate=recording.rate, target=rate)
            unseen = signal[round(_TRAINED_SHARE * len(signal)) :]
            parts.append(unseen[: len(unseen) // window * window].reshape(-1, window))
    return np.random.default_rng(0).permutation(np.concatenate(parts))

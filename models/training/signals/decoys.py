"""Signals from machines that do not exist: a window's own impacts, heard through some other structure."""

import numpy as np
from scipy.fft import irfft, rfft
from scipy.ndimage import uniform_filter1d

NO_CLASS = -1  # the label of a decoy
_RIPPLES = 40


def decoys(votes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each vote (n, k, window) a random spectrum, the same for its k windows."""
    count, _, length = votes.shape
    spectra = rfft(votes - votes.mean(axis=-1, keepdims=True))
    own = uniform_filter1d(np.abs(spectra), 9) + 1e-30
    noise = rfft(rng.standard_normal(votes.shape)) / length**0.5
    excitation = spectra / own + noise * 10 ** rng.uniform(-1.5, 1, (count, 1, 1))

    frequency, orders = np.linspace(0, 1, length // 2 + 1), np.arange(1, _RIPPLES + 1)
    strengths = rng.uniform(0, 8, (count, 1)) / orders ** rng.uniform(0.4, 1.2, (count, 1))
    level_db = rng.normal(0, strengths) @ np.cos(np.pi * orders[:, None] * frequency)
    level_db -= rng.uniform(-5, 25, (count, 1)) * frequency
    for _ in range(3):  # tones, most of them at low frequencies
        height, place = rng.uniform(-15, 25, (count, 1)).clip(0), rng.random((count, 1)) ** 2
        level_db += height * (abs(frequency - place) < 2 / length)
    return irfft(excitation * 10 ** (level_db[:, None] / 20), length).astype(np.float32)

"""The peaks and dips in a signal's mean spectrum, by which a model knows a machine again.

They come from the machine's structure. Its speed and load mostly change their depth and the spectrum's tilt.
"""

from functools import cache

import numpy as np

from models.card import FingerprintSettings


def fingerprint(windows: np.ndarray, settings: FingerprintSettings) -> np.ndarray:
    """Windows (..., k, window) to a vector of length 1 for each k of them."""
    taper, bands, ripples = analysis(windows.shape[-1], settings)
    centred = windows - windows.sum(axis=-1, keepdims=True) / len(taper)
    spectra = np.abs(np.fft.rfft(centred * taper)).astype(np.float64)
    power = (spectra * spectra).sum(axis=-2) @ bands
    floor = power.sum(axis=-1, keepdims=True) * (settings.floor / len(ripples))
    pattern = np.log(power + floor + 1e-100) @ ripples
    length = np.sqrt(np.vecdot(pattern, pattern) + 1e-12)
    return (pattern / length[..., None]).astype(np.float32)


@cache
def analysis(window: int, settings: FingerprintSettings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A taper; triangular bands, which change smoothly as a line drifts across them; and cosines across the bands."""
    count = int(np.clip(window // settings.samples_in_band, settings.fewest_bands, settings.most_bands))
    bins = np.arange(window // 2 + 1)[:, None]
    position = bins / (settings.top * window / 2) * (count + 1)
    bands = np.maximum(0, 1 - np.abs(position - np.arange(1, count + 1)))
    orders = np.arange(1.0, count)
    cosines = np.cos(np.pi * np.outer(np.arange(count) + 0.5, orders) / count)
    return np.hanning(window).astype(np.float32), bands, cosines * orders**settings.order_power

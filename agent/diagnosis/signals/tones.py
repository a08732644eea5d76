"""A machine's tones: they show that it turns, how fast, and that its speed has changed when nobody says so."""

import numpy as np

from agent.diagnosis.kernels.peaks import find_peaks
from agent.diagnosis.kernels.spectra import hann_power
from agent.diagnosis.signals.spectrum import Spectrum, decibels, near_mains, over_noise

_RANGE_HZ = (0.2, 1500.0)  # above it are a drive's switching tones, which do not follow the shaft
_FAINTEST_DB = 9.0  # over the noise, which passes it in one bin of 3,000
_FIRST_BIN = 3  # below it lies what the window makes of an offset or a drift
_KEPT = 200


def find_tones(spectrum: Spectrum) -> tuple[np.ndarray, np.ndarray]:
    """The tones' frequencies, rising, and their heights in decibels over the noise. Mains hum is left out."""
    lowest, highest = (round(hz * spectrum.seconds) for hz in _RANGE_HZ)
    start = max(lowest, _FIRST_BIN) - 1
    bins = spectrum.bins[start - 1 : highest + 2]
    if len(bins) < 5:
        return np.empty(0, np.float32), np.empty(0, np.float32)
    power = hann_power(bins)
    places, heights = find_peaks(decibels(over_noise(power, seconds=spectrum.seconds)), above=_FAINTEST_DB)
    hz = (start + places) / spectrum.seconds
    kept = (~near_mains(hz, slack_hz=0.1 / spectrum.seconds)).nonzero()[0]
    if len(kept) > _KEPT:
        kept = np.sort(kept[np.argsort(-heights[kept], kind="stable")[:_KEPT]])
    return hz[kept].astype(np.float32), heights[kept]

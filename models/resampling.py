"""The rate conversion that training and streaming share, so that a model meets the filter it was trained behind."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from models.card import LOWPASS, Lowpass

_LARGEST_TERM = 5000  # of the ratio; keeps every usual rate exact and the filter small


@dataclass(frozen=True)
class Resampling:
    """A polyphase filter that makes `up` samples of every `down`."""

    up: int
    down: int
    taps: np.ndarray

    @property
    def history(self) -> int:
        """How many earlier input samples an output sample draws on."""
        return (len(self.taps) - 1) // self.up

    def filter(self, signal: np.ndarray) -> np.ndarray:
        """Convert (..., samples) causally: the output lags by half the filter."""
        if self.up == self.down:
            return signal
        from scipy.signal import upfirdn  # slow to import, and needless at the model's own rate

        return upfirdn(self.taps, signal, self.up, self.down)


@lru_cache(maxsize=256)
def conversion(rate: float, target: float, lowpass: Lowpass = LOWPASS) -> Resampling:
    """Design the conversion from `rate` to `target`, both in Hz."""
    slower, faster = sorted((rate, target))
    ratio = Fraction(slower / faster).limit_denominator(_LARGEST_TERM)
    up, down = (ratio if target < rate else 1 / ratio).as_integer_ratio()
    longer = max(up, down)
    reach = lowpass.zero_crossings * longer if up != down else 0
    offsets = np.arange(-reach, reach + 1)
    taps = np.sinc(offsets / longer) * np.kaiser(len(offsets), lowpass.kaiser_beta)
    phases = np.arange(len(taps)) % up
    taps /= np.bincount(phases, taps)[phases]  # equal gain in every phase, or an offset would become a tone
    return Resampling(up, down, taps.astype(np.float32))


def resample(signal: np.ndarray, *, rate: float, target: float, lowpass: Lowpass = LOWPASS) -> np.ndarray:
    """Convert a whole signal (..., samples) from `rate` to `target` Hz, filtered and without delay."""
    from scipy.signal import resample_poly

    plan = conversion(rate, target, lowpass)
    samples = np.asarray(signal, np.float32)
    return resample_poly(samples, plan.up, plan.down, axis=-1, window=plan.taps / plan.up, padtype="edge")

"""What is wrong with the signal itself, before anything is asked of the bearing."""

from typing import Literal

import numpy as np

from agent.diagnosis.kernels.samples import Survey, survey
from agent.diagnosis.look import Look

Flaw = Literal["flat", "stuck", "saturated", "garbled", "still"]

_FEW_VALUES = 8  # a converter that sees no vibration toggles between a few neighbouring codes
_COARSEST_STEP_G = 0.05
_COARSEST_STEP_COUNTS = 256
_STUCK = 0.25  # of a look, at one value on end
_AT_RAILS = 0.05  # of a look; the impacts of a dying bearing clip for less
_PLAUSIBLE = (1e-20, 1e14)  # bytes in the wrong order make floats of any size at all
_LOOP_PROBE = 16  # samples
_SAMPLE = 2048  # values that are enough to judge a distribution by


def find_flaw(look: Look, surveyed: Survey) -> Flaw | None:
    """`still` is no fault of the sensor's: it shows only its converter's last bit or two, as on a machine at rest."""
    samples = look.samples
    low, high, _, repeats = surveyed
    if low == high:
        return "flat"
    if not _PLAUSIBLE[0] < max(-low, high) < _PLAUSIBLE[1]:
        return "garbled"
    if repeats >= _AT_RAILS and len(values := np.unique(samples)) <= _FEW_VALUES:
        return "saturated" if _far_apart(values, look) else "stuck" if repeats > 0.999 else "still"
    if _swapped_counts(look, peak=max(-low, high)) or _scrambled(samples[:_SAMPLE]):
        return "garbled"
    if repeats < _AT_RAILS:
        return None
    same = samples[1:] == samples[:-1]
    if np.diff(np.flatnonzero(~same), prepend=-1, append=len(same)).max() >= _STUCK * len(samples):
        return "stuck"
    at_rails = np.count_nonzero(same & ((samples[1:] == low) | (samples[1:] == high))) / len(same)
    return "saturated" if at_rails >= _AT_RAILS else None


def loop_length(samples: np.ndarray, *, shortest: int) -> int | None:
    """After how many samples a look repeats itself exactly, as a replayed loop or a buffer sent twice does."""
    starts = shortest + (samples[shortest : len(samples) // 2 + 1] == samples[0]).nonzero()[0]
    for offset in range(1, _LOOP_PROBE):
        if not len(starts):
            return None
        starts = starts[samples[starts + offset] == samples[offset]]
    return int(starts[0]) if len(starts) and np.array_equal(samples[starts[0] :], samples[: -starts[0]]) else None


def _far_apart(values: np.ndarray, look: Look) -> bool:
    """Whether a signal's few values are its rails, rather than neighbouring codes."""
    step = np.diff(values).max()
    if look.unit == "g":
        return bool(step > _COARSEST_STEP_G)
    return bool(step > _COARSEST_STEP_COUNTS or (len(values) == 2 and values[0] == -values[1]))


def _scrambled(samples: np.ndarray) -> bool:
    """Whether each sample falls anywhere in the range, whatever came before: swapped counts that were then scaled."""
    if len(samples) < _SAMPLE:
        return False
    low, high, *_ = survey(samples)
    spread = (samples - (low + high) / 2) / (high - low or np.inf)
    # Each is 0 for white noise of uniform distribution: its variance's error, and its correlation at a few lags.
    errors = (12 * float(spread[lag:] @ spread[: _SAMPLE - lag]) / _SAMPLE - (lag == 0) for lag in range(4))
    return all(abs(error) < 0.15 for error in errors)


def _swapped_counts(look: Look, *, peak: float) -> bool:
    """Whether these are 16-bit counts that become a far smaller signal with their bytes the other way round."""
    gain = 2**15 / look.full_scale if look.full_scale else 1
    if peak * gain < 2**12:
        return False
    counts = look.samples[:_SAMPLE] * np.float32(gain)
    whole = np.rint(counts)
    if not 2**12 < np.abs(whole).max() <= 2**15 or (not look.full_scale and (whole != counts).any()):
        return False
    codes = np.minimum(whole, 2**15 - 1).astype(np.int16)
    if not ((codes ^ codes[0]) & 0xFF).any():  # eight bits, shifted up
        return False
    return _roughness(codes.byteswap().astype(np.float32)) < 0.6 * _roughness(whole)


def _roughness(samples: np.ndarray) -> float:
    """The standard deviation of the steps between them."""
    steps = samples[1:] - samples[:-1]
    mean = float(samples[-1] - samples[0]) / len(steps)
    return max(float(steps @ steps) / len(steps) - mean**2, 0.0) ** 0.5

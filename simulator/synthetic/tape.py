"""A changing speed for a recording that was made at a steady one."""

from dataclasses import replace

import numpy as np
from scipy import fft

from agent.recordings.profile import Profile
from agent.recordings.recording import Recording
from models.errors import UserError
from simulator.synthetic.profile import Shape, ramp

_OVERSAMPLING = 8  # enough for straight lines between the samples


def sweep(samples: np.ndarray, *, rate: float, profile: Profile) -> np.ndarray:
    """Play (..., samples) faster and slower, like a tape, until they run out.

    `profile` gives the speed as a share of the recorded one, so the shaft then turns at `rpm * profile.at(time)`.
    Resonances move with the speed, as those of a real machine do not. What would alias at top speed is removed.
    """
    length = samples.shape[-1]
    place = profile.integral(np.arange(int(length / min(profile.values)) + 1) / rate) * rate
    place = place[place <= length - 1] * _OVERSAMPLING

    padded = fft.next_fast_len(length + 256, real=True)
    mean = samples.mean(axis=-1, keepdims=True)
    spectrum = fft.rfft((samples - mean).astype(np.float32), padded)
    spectrum[..., int(padded / 2 / max(*profile.values, 1)) + 1 :] = 0
    fine = fft.irfft(spectrum, padded * _OVERSAMPLING) * _OVERSAMPLING
    before, late = place.astype(np.intp), (place % 1).astype(np.float32)
    return (fine[..., before] * (1 - late) + fine[..., before + 1] * late + mean).astype(np.float32)


def sweep_profile(shape: Shape, *, seconds: float, depth: float = 0.3) -> Profile:
    """A profile for `sweep` that spans `depth` of the recorded speed, half on either side, and keeps the duration."""
    return ramp(shape, low=1 - depth / 2, high=1 + depth / 2, seconds=seconds)


def sweep_recording(recording: Recording, shape: Shape, depth: float = 0.3) -> Recording:
    """The recording, held in memory and resampled as if the shaft had changed its speed by `depth`."""
    if recording.speed:
        raise UserError(f"{recording.entry.name}: its speed already changes, so it cannot be swept")
    samples, rpm = recording.read(), recording.entry.rpm
    profile = sweep_profile(shape, seconds=samples.shape[1] / recording.rate, depth=depth)
    swept = sweep(samples, rate=recording.rate, profile=profile)
    return replace(recording, blocks=lambda: iter([swept]), speed=profile.scaled(rpm) if rpm else None, full_scale=None)

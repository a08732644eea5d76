"""A recording's impacts at another shaft speed, and ringing as those of another damaged part do.

A signal is taken for an excitation that passes through a structure, and linear prediction parts the two. A change of
speed moves the impacts and leaves the resonances. Which part is damaged shows at any speed in the impacts' rhythm: an
outer race's are even, and an inner race's swell once a turn. The resonances tell a few recorded bearings apart more
easily, and mislead at the next speed, so faults swap them and leave a network only the rhythm to go by.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.fft import irfft, rfft
from scipy.linalg import solve_toeplitz
from scipy.ndimage import median_filter
from scipy.signal import fftconvolve

from models.card import Card
from models.training.recipe import Batches
from models.training.signals.clips import Clip, choose, cut

_SPEED_RATIO = 2.0  # either way
_SHARE = 0.75  # of the windows change their speed, and as many of a fault's their resonances
_ORDERS_IN_WINDOW = 16
_TONE_BINS = 11  # a median over so many leaves out a tone
_MOST_WINDOWS = 64  # from which a clip's resonances are found


def revoiced_batches(clips: Sequence[Clip], card: Card, *, swapped: bool) -> Batches:
    """As `draw` gives them, but mostly revoiced. Only labels that name a part swap their resonances."""
    clips = [clip for clip in clips if len(clip.samples) >= card.window]
    whiteners = {clip: whitener(clip.samples, window=card.window) for clip in clips}
    faults = [clip for clip in clips if swapped and card.labels[clip.label].fault]
    lenders = [
        [clip for clip in faults if card.labels[clip.label].fault != label.fault] if label.fault else []
        for label in card.labels
    ]

    def window(clip: Clip, rng: np.random.Generator) -> np.ndarray:
        speed = _SPEED_RATIO ** rng.uniform(-1, 1) if rng.random() < _SHARE else 1.0
        others = lenders[clip.label]
        lender = others[rng.integers(len(others))] if others and rng.random() < _SHARE else clip
        length = int(card.window * speed) + len(whiteners[clip]) + 1
        start = rng.integers(max(1, len(clip.samples) - length + 1))
        stretch = clip.samples.take(np.arange(start, start + length), mode="wrap")
        return revoice(stretch, own=whiteners[clip], new=whiteners[lender], speed=speed, length=card.window)

    def batch(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        chosen = choose(clips, rng, count=count)
        return np.stack([window(clip, rng) for clip in chosen]), np.array([clip.label for clip in chosen])

    return batch


def at_other_speeds(clip: Clip, *, window: int) -> list[Clip]:
    """The middle of a clip at speeds across the range that `revoiced_batches` teaches, with its own resonances."""
    taps = whitener(clip.samples, window=window)
    start = max(0, len(clip.samples) - _MOST_WINDOWS * window) // 2
    stretch = clip.samples[start : start + _MOST_WINDOWS * window]
    moved = []
    for speed in _SPEED_RATIO ** np.array([-1, -0.5, 0.5, 1]):
        whole_windows = int((len(stretch) - len(taps)) / speed) // window
        if whole_windows:
            samples = revoice(stretch, own=taps, new=taps, speed=speed, length=whole_windows * window)
            moved.append(replace(clip, samples=samples))
    return moved


def whitener(samples: np.ndarray, *, window: int) -> np.ndarray:
    """The taps of the filter that takes the resonances out of `samples`."""
    hop = max(window // 2, len(samples) // _MOST_WINDOWS)
    windows = cut(samples, length=window, hop=hop).astype(np.float64)
    centred = windows - windows.mean(axis=1, keepdims=True)
    spectra = np.abs(rfft(centred * np.hanning(window)))
    power = np.square(spectra).mean(axis=0)
    # Tones belong to the excitation, and move with the speed.
    envelope = median_filter(power, _TONE_BINS, mode="mirror") + 1e-6 * power.mean() + 1e-100
    correlation = irfft(envelope)[: window // _ORDERS_IN_WINDOW + 1]
    return np.r_[1, -solve_toeplitz(correlation[:-1], correlation[1:])]


def revoice(stretch: np.ndarray, *, own: np.ndarray, new: np.ndarray, speed: float, length: int) -> np.ndarray:
    """`length` samples at `speed` times the stretch's, with the resonances of whitener `new` for those of `own`."""
    excitation = fftconvolve(stretch - stretch.mean(), own, "valid")
    # Samples are moved, not interpolated, so that an impact stays as sharp and the excitation as white as it was.
    moved = np.bincount((np.arange(len(excitation)) / speed).astype(int), excitation)
    return irfft(rfft(moved, length) / rfft(new, length), length).astype(np.float32)

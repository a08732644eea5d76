"""Changes to a window that say nothing about the bearing, so that a network does not learn to rely on them."""

from collections.abc import Sequence

import numpy as np
from scipy.fft import irfft, rfft

from models.card import Card
from models.training.recipe import Batches, Recipe
from models.training.signals.clips import Clip, draw
from models.training.signals.decoys import NO_CLASS, decoys
from models.training.signals.revoice import revoiced_batches

_RIPPLES = 6  # cosines across the spectrum that make up a random colouring
_OVERSAMPLING = 32


def augmented_batches(clips: Sequence[Clip], card: Card, recipe: Recipe) -> Batches:
    """Batches of windows from the clips, changed as the recipe says."""
    healthy = [clip for clip in clips if card.labels[clip.label].state == "healthy"]
    revoiced = revoiced_batches(clips, card, swapped=recipe.swapped) if recipe.revoiced else None

    def batch(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        windows, labels = revoiced(rng, count) if revoiced else draw(clips, rng, count=count, window=card.window)
        if recipe.background_db is not None and healthy:
            # At a lower speed or load, a defect stands out less from the machine's ordinary noise.
            background, _ = draw(healthy, rng, count=count, window=card.window)
            level_db = rng.uniform(recipe.background_db - 30, recipe.background_db, (count, 1))
            level = 10 ** (level_db / 20)
            windows += background * level * windows.std(1, keepdims=True) / (background.std(1, keepdims=True) + 1e-30)
        if recipe.decoys:
            windows[: recipe.decoys] = decoys(windows[: recipe.decoys, None], rng)[:, 0]
            labels[: recipe.decoys] = NO_CLASS
        return augment(windows, rng, recipe), labels

    return batch


def replay(windows: np.ndarray, rng: np.random.Generator, *, speed_ratio: float) -> np.ndarray:
    """Play each window (n, window) as a loop, from a random start and up to `speed_ratio` times faster or slower.

    It stands in for the other cuts and speeds of a recording where only fixed windows may be trained on.
    """
    count, length = windows.shape
    speeds = speed_ratio ** rng.uniform(-1, 1, (count, 1))
    unaliased = rfft(windows) * (speeds * np.arange(length // 2 + 1) <= length / 2)
    fine = irfft(unaliased, length * _OVERSAMPLING) * _OVERSAMPLING
    places = (rng.uniform(0, length, (count, 1)) + speeds * np.arange(length)) * _OVERSAMPLING
    return np.take_along_axis(fine, np.rint(places).astype(int) % fine.shape[1], axis=1)


def augment(windows: np.ndarray, rng: np.random.Generator, recipe: Recipe) -> np.ndarray:
    """Give windows (n, window) a random polarity, colouring, noise floor and anti-alias filter.

    `colour_db` is the standard deviation of a smooth colouring, and `ragged_db` the largest of one that differs from
    bin to bin, as lines do from load to load. `noise_db` is the loudest noise, relative to the window.
    Recordings of one class often share a recorder or a resampler; the random roll-off hides that shortcut.
    """
    count, length = windows.shape
    centred = windows - windows.mean(axis=1, keepdims=True)
    frequency = np.linspace(0, 1, length // 2 + 1)
    ripples = np.cos(np.pi * np.arange(1, _RIPPLES + 1)[:, None] * frequency)
    colour_db = rng.normal(0, recipe.colour_db * (2 / _RIPPLES) ** 0.5, (count, _RIPPLES)) @ ripples
    if recipe.ragged_db:
        colour_db += rng.normal(0, rng.uniform(0, recipe.ragged_db, (count, 1)), colour_db.shape)
    corner = rng.uniform(0.7, 1.3, (count, 1))
    order = rng.uniform(8, 40, (count, 1))
    gain = 10 ** (colour_db / 20) / (1 + (frequency / corner) ** order)
    noise_db = rng.uniform(recipe.noise_db - 30, recipe.noise_db, (count, 1))
    noise_level = centred.std(axis=1, keepdims=True) * 10 ** (noise_db / 20)
    noise = noise_level * rng.standard_normal(windows.shape, np.float32)
    polarity = rng.choice([-1, 1], (count, 1))
    return irfft(rfft(centred + noise) * gain * polarity, length).astype(np.float32)

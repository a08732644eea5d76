"""Labelled signals at a model's rate, and the windows that are cut or drawn from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


@dataclass(frozen=True, eq=False)
class Clip:
    """`label` indexes the card's labels. A `specimen` is a physical bearing."""

    samples: np.ndarray
    label: int
    rig: str = ""
    specimen: str = ""

    def part(self, start: float, stop: float) -> "Clip":
        """The stretch between two fractions of the length."""
        length = len(self.samples)
        return replace(self, samples=self.samples[int(start * length) : int(stop * length)])


def cut(samples: np.ndarray, *, length: int, hop: int | None = None) -> np.ndarray:
    """A view (n, length) of every whole stretch that starts at a multiple of `hop`; by default they abut."""
    if len(samples) < length:
        return np.empty((0, length), np.float32)
    return sliding_window_view(samples, length)[:: hop or length]


def choose(clips: Sequence[Clip], rng: np.random.Generator, *, count: int) -> list[Clip]:
    """`count` of the clips. Labels get equal shares, and so do the rigs that have a label."""
    sizes = Counter((clip.label, clip.rig) for clip in clips)
    rigs_of_label = Counter(label for label, _ in sizes)
    labels = len(rigs_of_label)
    odds = np.array([1 / (sizes[clip.label, clip.rig] * rigs_of_label[clip.label] * labels) for clip in clips])
    return [clips[index] for index in rng.choice(len(clips), count, p=odds)]


def draw(clips: Sequence[Clip], rng: np.random.Generator, *, count: int, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Windows (count, window) from anywhere in the clips that `choose` picks, and their labels."""
    chosen = choose([clip for clip in clips if len(clip.samples) >= window], rng, count=count)
    starts = rng.integers([len(clip.samples) - window + 1 for clip in chosen])
    windows = np.stack([clip.samples[start : start + window] for clip, start in zip(chosen, starts, strict=True)])
    return windows, np.array([clip.label for clip in chosen])

"""Ways to part training from test windows, from the papers' random one to whole rigs held out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.errors import UserError
from models.training.signals.clips import Clip

Sides = tuple[list[Clip], list[Clip]]  # to train on, to test on

_TAUGHT_TIME = 0.7
_SPECIMEN_FOLDS = 3


def spread_windows(clips: Sequence[Clip], *, count: int, window: int) -> list[Clip]:
    """`count` windows, as many of each label, evenly spaced along its clips. They overlap where they must."""
    labels = sorted({clip.label for clip in clips})
    windows = []
    for place, label in enumerate(labels):
        own = [clip for clip in clips if clip.label == label and len(clip.samples) >= window]
        if not own:
            raise UserError(f"every label needs a recording of at least {window} samples at the network's rate")
        edges = np.cumsum([0] + [len(clip.samples) - window + 1 for clip in own])
        share = len(range(place, count, len(labels)))
        for position in np.linspace(0, edges[-1] - 1, share, dtype=int):
            index = np.searchsorted(edges, position, side="right") - 1
            start = position - edges[index]
            windows.append(replace(own[index], samples=own[index].samples[start : start + window]))
    return windows


def at_random(windows: Sequence[Clip], *, taught: int, seed: int, tested: int | None = None) -> Sides:
    """The papers' split, even across labels: neighbouring windows of one recording land on both sides."""
    rng, labels = np.random.default_rng(seed), np.array([window.label for window in windows])
    ranks = np.empty(len(windows))
    for label in set(labels):
        own = labels == label
        count = int(own.sum())
        ranks[own] = (rng.permutation(count) + 0.5) / count
    shuffled = [windows[index] for index in np.argsort(ranks, kind="stable")]
    return shuffled[:taught], shuffled[-tested if tested else taught :]


def by_time(clips: Sequence[Clip]) -> list[Sides]:
    """No sample is shared, but every bearing is."""
    return [([clip.part(0, _TAUGHT_TIME) for clip in clips], [clip.part(_TAUGHT_TIME, 1) for clip in clips])]


def by_specimen(clips: Sequence[Clip]) -> list[Sides]:
    """Each bearing is tested once, by a network that knows its rig. Labels with too few bearings on a rig drop out."""
    specimens: dict[tuple[str, int], list[str]] = {}
    for rig, label, specimen in sorted({(clip.rig, clip.label, clip.specimen) for clip in clips}):
        specimens.setdefault((rig, label), []).append(specimen)
    folded = []
    for clip in clips:
        names = specimens[clip.rig, clip.label]
        if len(names) >= _SPECIMEN_FOLDS:
            folded.append((clip, names.index(clip.specimen) % _SPECIMEN_FOLDS))
    return _leave_each_out(folded) if len({clip.label for clip, _ in folded}) > 1 else []


def by_rig(clips: Sequence[Clip]) -> list[Sides]:
    rigs = sorted({clip.rig for clip in clips})
    return _leave_each_out([(clip, rigs.index(clip.rig)) for clip in clips]) if len(rigs) > 1 else []


def _leave_each_out(folded: Sequence[tuple[Clip, int]]) -> list[Sides]:
    return [
        ([clip for clip, fold in folded if fold != out], [clip for clip, fold in folded if fold == out])
        for out in sorted({fold for _, fold in folded})
    ]

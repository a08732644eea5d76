"""A user's recordings as clips, without the parts that would teach nothing and blunt the model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from models.errors import UserError
from models.resampling import resample
from models.training.clips import Clip

_DROPOUT_SAMPLES, _DROPOUT_SECONDS = 256, 0.02  # of equal samples in a row, whichever is longer
_STUB_SECONDS = 0.5  # a longer recording holds a whole vote
_STUB_SHARE = 0.25  # of a label's clips; more are no accident, so the model is fitted to them
_MOST_NAMES = 5


@dataclass(frozen=True)
class Sifted:
    """A clip for each axis, the entry that each is from, and sentences that say what was left out."""

    clips: list[Clip]
    entries: list[Entry]
    notes: list[str]


def sift(recordings: Sequence[tuple[Recording, int]], *, rate: float) -> Sifted:
    """Read labelled recordings at `rate`. Dead axes, dropouts and the odd stub of a recording are left out."""
    found, flat = [], []
    for recording, label in recordings:
        entry, axes = recording.entry, recording.read()
        if not (live := [samples for axis in axes if len(samples := _without_dropouts(axis, recording.rate))]):
            raise UserError(f"{entry.name} is flat, so there is nothing to learn from it")
        if sum(map(len, live)) < axes.size:
            flat.append(entry)
        for samples in live:
            clip = Clip(
                resample(samples, rate=recording.rate, target=rate), label, entry.rig or "", entry.specimen or ""
            )
            found.append((clip, entry))

    least = {}
    for label in {clip.label for clip, _ in found}:
        lengths = [len(clip.samples) for clip, _ in found if clip.label == label]
        least[label] = min(_STUB_SECONDS * rate, np.quantile(lengths, _STUB_SHARE, method="higher") / 2)
    kept = [(clip, entry) for clip, entry in found if len(clip.samples) >= least[clip.label]]
    stubs = [entry for clip, entry in found if len(clip.samples) < least[clip.label]]
    notes = [
        f"{text}: {_names(entries)}"
        for text, entries in (("Flat stretches or axes left out of", flat), ("Left out as much too short", stubs))
        if entries
    ]
    return Sifted([clip for clip, _ in kept], [entry for _, entry in kept], notes)


def _without_dropouts(samples: np.ndarray, rate: float) -> np.ndarray:
    runs = np.diff(np.flatnonzero(np.r_[True, samples[1:] != samples[:-1], True]))
    return samples[np.repeat(runs < min(max(_DROPOUT_SAMPLES, _DROPOUT_SECONDS * rate), len(samples)), runs)]


def _names(entries: Sequence[Entry]) -> str:
    names = list(dict.fromkeys(entry.name for entry in entries))
    return ", ".join(names[:_MOST_NAMES]) + (f" and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else "")

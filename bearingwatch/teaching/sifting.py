"""A user's recordings as clips, without the parts that would teach nothing and blunt the model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from models.errors import UserError
from models.resampling import resample
from models.training.signals.clips import Clip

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
        entry = recording.entry
        axes = recording.read()
        live = [_without_dropouts(axis, recording.rate) for axis in axes]
        live = [samples for samples in live if len(samples)]
        if not live:
            raise UserError(f"{entry.name} is flat, so there is nothing to learn from it")
        if sum(map(len, live)) < axes.size:
            flat.append(entry)
        for samples in live:
            resampled = resample(samples, rate=recording.rate, target=rate)
            found.append((Clip(resampled, label, entry.rig or "", entry.specimen or ""), entry))

    least = _least_lengths([clip for clip, _ in found], rate=rate)
    kept = [(clip, entry) for clip, entry in found if len(clip.samples) >= least[clip.label]]
    stubs = [entry for clip, entry in found if len(clip.samples) < least[clip.label]]
    notes = []
    if flat:
        notes.append(f"Flat stretches or axes left out of: {_names(flat)}")
    if stubs:
        notes.append(f"Left out as much too short: {_names(stubs)}")
    return Sifted([clip for clip, _ in kept], [entry for _, entry in kept], notes)


def _least_lengths(clips: Sequence[Clip], *, rate: float) -> dict[int, float]:
    """For each label, the length under which a clip is a stub."""
    least = {}
    for label in {clip.label for clip in clips}:
        lengths = [len(clip.samples) for clip in clips if clip.label == label]
        usual = np.quantile(lengths, _STUB_SHARE, method="higher")
        least[label] = min(_STUB_SECONDS * rate, usual / 2)
    return least


def _without_dropouts(samples: np.ndarray, rate: float) -> np.ndarray:
    edges = np.flatnonzero(np.r_[True, samples[1:] != samples[:-1], True])
    runs = np.diff(edges)  # of equal samples
    dropout = max(_DROPOUT_SAMPLES, _DROPOUT_SECONDS * rate)
    live = runs < min(dropout, len(samples))
    return samples[np.repeat(live, runs)]


def _names(entries: Sequence[Entry]) -> str:
    names = list(dict.fromkeys(entry.name for entry in entries))
    listed = ", ".join(names[:_MOST_NAMES])
    return f"{listed} and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else listed

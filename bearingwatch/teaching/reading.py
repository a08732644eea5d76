"""Recordings as clips."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agent.recordings.manifest import Entry
from agent.recordings.recording import open_recording
from bearingwatch.teaching.labels import label_of
from models.card import LOWPASS, Label, Lowpass, TrainedOn
from models.resampling import resample
from models.training.signals.clips import Clip
from simulator.synthetic import Shape, sweep, sweep_profile

PARTS = tuple(map(label_of, ("healthy", "inner_race", "outer_race", "ball")))


def read_clip(entry: Entry, *, label: int, rate: float, lowpass: Lowpass = LOWPASS) -> Clip:
    """The first axis of a recording, at `rate`."""
    recording = open_recording(entry)
    samples = resample(recording.read()[0], rate=recording.rate, target=rate, lowpass=lowpass)
    return Clip(samples, label, entry.rig or "", entry.specimen or "")


def read_clips(entries: Iterable[Entry], *, labels: Sequence[Label], rate: float) -> list[Clip]:
    """The entries that have one of `labels`."""
    labelled = [(entry, label_of(entry.label or "")) for entry in entries]
    return [read_clip(entry, label=labels.index(label), rate=rate) for entry, label in labelled if label in labels]


def swept(clip: Clip, shape: Shape, *, depth: float, rate: float, target: float) -> Clip:
    """A clip at `rate` played along a speed profile, at `target` Hz."""
    profile = sweep_profile(shape, seconds=len(clip.samples) / rate, depth=depth)
    return replace(clip, samples=resample(sweep(clip.samples, rate=rate, profile=profile), rate=rate, target=target))


def trained_on(clips: Sequence[Clip], *, rate: float, seed: int, note: str = "") -> TrainedOn:
    rigs = tuple(sorted({clip.rig for clip in clips} - {""}))
    return TrainedOn(rigs, len(clips), round(sum(len(clip.samples) for clip in clips) / rate, 1), seed, note=note)

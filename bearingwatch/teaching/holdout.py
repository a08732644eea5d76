"""Which of a user's recordings are kept back to validate on. Windows are never shuffled across the two sides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.training.signals.clips import Clip

Kind = Literal["specimens", "recordings", "time"]
_SPECIMENS = 3  # of a label, so that the network still meets more than one
_SHARE = 0.25


@dataclass(frozen=True)
class HoldOut:
    """`kinds` says for each label what was kept back: other bearings, other files, or the end of its only file."""

    taught: list[Clip]
    held_out: list[Clip]
    kinds: list[Kind]


def hold_out(clips: Sequence[Clip], files: Sequence[object], *, seed: int) -> HoldOut:
    """Split each label's clips as strictly as their number allows. Clips of one of `files` stay together."""
    split = HoldOut([], [], [])
    rng = np.random.default_rng(seed)
    for label in sorted({clip.label for clip in clips}):
        own = [(clip, str(file)) for clip, file in zip(clips, files, strict=True) if clip.label == label]
        specimens = [f"{clip.rig}/{clip.specimen}" for clip, _ in own]
        by_specimen = all(clip.specimen for clip, _ in own) and len(set(specimens)) >= _SPECIMENS
        groups = specimens if by_specimen else [file for _, file in own]
        names = sorted(set(groups))
        if len(names) == 1:
            split.kinds.append("time")
            split.taught.extend(clip.part(0, 1 - _SHARE) for clip, _ in own)
            split.held_out.extend(clip.part(1 - _SHARE, 1) for clip, _ in own)
            continue
        split.kinds.append("specimens" if by_specimen else "recordings")
        count = max(1, round(_SHARE * len(names)))
        kept_back = set(rng.choice(names, count, replace=False))
        for (clip, _), group in zip(own, groups, strict=True):
            side = split.held_out if group in kept_back else split.taught
            side.append(clip)
    return split

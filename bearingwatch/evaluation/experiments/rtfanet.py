"""The experiments of the TFCF and RTFANet paper, on the Ottawa recordings or on a stand-in for them.

The stand-in is made of recordings at a steady speed, each resampled along one of Ottawa's four speed profiles.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import msgspec

from agent.recordings.manifest import Entry
from agent.recordings.recording import open_recording
from bearingwatch.evaluation.experiments.bench import Bench, Fold
from bearingwatch.evaluation.experiments.common import RACES, card_for, measure_split, one_fold, race_entries
from bearingwatch.evaluation.experiments.results import Score
from bearingwatch.evaluation.experiments.splits import at_random, by_rig, by_specimen, by_time, spread_windows
from bearingwatch.teaching.labels import label_of
from models.card import Card
from models.resampling import resample
from models.training.recipe import Recipe
from models.training.signals.clips import Clip
from simulator.synthetic import SHAPES
from simulator.synthetic.tape import sweep_recording


@dataclass(frozen=True)
class Design:
    taught: int
    tested: int
    seconds: float
    rate: float
    paper: float | None = None


DESIGNS = {  # Table 6; for the other designs the paper says only that none falls below 98%
    "A": Design(2160, 720, 0.1, 8000, 99.80),
    "B": Design(1800, 1800, 0.1, 8000),
    "C": Design(180, 3420, 0.1, 8000, 99.90),
    "D": Design(108, 3492, 0.1, 8000),
    "E": Design(180, 3420, 0.05, 8000),
    "F": Design(180, 3420, 0.025, 8000),
    "G": Design(180, 3420, 0.05, 4000),
    "H": Design(180, 3420, 0.05, 2000),
}
_SMALL_IMAGES = replace(DESIGNS["G"], taught=2160, tested=720)  # design A's split at a sixteenth of its cost
_WINDOWS = 3600
_FEW_WINDOWS = 500
_SWEEP = 0.6  # of the recorded speed; Ottawa's shafts about double theirs


def ottawa(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    """Designs A to H. The first is the paper's main protocol."""
    for name, design in DESIGNS.items():
        yield from _measure(entries, bench, f"design {name}", design, design.paper)


def inputs(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    """Table 3. A single image fills both channels."""
    yield from _measure(entries, bench, "TFCF", _SMALL_IMAGES, 99.80)
    for image, paper in (("msst", 94.13), ("tmsst", 93.51), ("stft", 85.62)):
        yield from _measure(entries, bench, image.upper(), _SMALL_IMAGES, paper, images=(image, image))


def attention(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    """Table 4."""
    variants: tuple[tuple[str, float, dict[str, Any]], ...] = (
        ("all three attentions", 99.80, {}),
        ("channel attention", 97.17, {"attention": ("channel",)}),
        ("SENet", 93.09, {"attention": ("channel",), "residual": False}),
        ("no attention", 90.34, {"attention": ()}),
        ("dense layers alone", 81.5, {"attention": (), "channels": ()}),
    )
    for name, paper, sizes in variants:
        yield from _measure(entries, bench, name, _SMALL_IMAGES, paper, **sizes)


def ottawa_splits(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    design = _SMALL_IMAGES
    yield from _measure(entries, bench, "random windows", design, 99.80)
    card = _card(bench, design)
    clips, data = _clips(entries, design.rate)
    for name, split in (("later time", by_time), ("other bearings", by_specimen), ("another rig", by_rig)):
        counts = {"taught": design.taught, "tested": design.tested}
        yield from measure_split(bench, f"{name} ({data})", card, _recipe(design), split(clips), **counts)


def _measure(
    entries: Sequence[Entry], bench: Bench, name: str, design: Design, paper: float | None, **sizes: Any
) -> list[Score]:
    if not bench.wants(name):
        return []
    card = _card(bench, design, **sizes)
    clips, data = _clips(entries, design.rate)
    windows = spread_windows(clips, count=_WINDOWS, window=card.window)

    def fold(seed: int) -> list[Fold]:
        return one_fold(at_random(windows, taught=design.taught, tested=design.tested, seed=seed))

    return bench.measure(f"{name} ({data})", card, _recipe(design), fold, {"": paper} if paper else None)


def _card(bench: Bench, design: Design, **sizes: Any) -> Card:
    card = card_for(bench, "rtfanet", RACES)
    window = round(design.seconds * design.rate)
    frame = window // 8 | 1  # it must be odd
    changed = msgspec.structs.replace(card.sizes, frame=frame, **sizes)
    return replace(card, rate=design.rate, window=window, sizes=changed)


def _clips(entries: Sequence[Entry], rate: float) -> tuple[list[Clip], str]:
    """The recordings at `rate`, and what to call them."""
    clips, data = [], "real speed changes"
    for entry, shape in zip(race_entries(entries), cycle(SHAPES)):
        recording = open_recording(entry)
        if recording.speed is None:
            recording, data = sweep_recording(recording, shape, _SWEEP), "stand-in"
        samples = resample(recording.read()[0], rate=recording.rate, target=rate)
        clips.append(Clip(samples, RACES.index(label_of(entry.label or "")), entry.rig or "", entry.specimen or ""))
    return clips, data


def _recipe(design: Design) -> Recipe:
    """A few windows leave most speeds unseen, so they are replayed at many."""
    steps, speed_ratio = (300, 1.4) if design.taught < _FEW_WINDOWS else (500, 1.08)
    return Recipe(steps, batch=8, learning_rate=2e-3, colour_db=0.5, speed_ratio=speed_ratio, dense_ratio=6)

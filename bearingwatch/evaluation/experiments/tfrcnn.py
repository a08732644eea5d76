"""The experiments of the TFRCNN paper. DS0 to DS3 are CWRU's ten classes at one load each, and DS4 is all four."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from agent.recordings.manifest import Entry
from bearingwatch.evaluation.experiments.bench import Bench, Fold
from bearingwatch.evaluation.experiments.common import RACES, card_for, measure_split, one_fold, race_entries
from bearingwatch.evaluation.experiments.results import Score
from bearingwatch.evaluation.experiments.splits import Sides, at_random, by_rig, by_specimen, by_time, spread_windows
from bearingwatch.teaching.cwru import LOADS, TEN_CLASSES, ten_class_clips
from bearingwatch.teaching.labels import label_of
from bearingwatch.teaching.reading import PARTS, read_clip, read_clips
from models.card import Card, TfrcnnSizes
from models.errors import UserError
from models.training.recipe import Recipe
from models.training.signals.clips import Clip

_TAUGHT, _TESTED = 2048, 1000  # windows of one load (Table 3)
_OWN_LOAD = (99.96, 99.86, 99.94, 99.93)  # Table 6
_IMS_RATE, _IMS_WINDOWS, _IMS_BURSTS = 20480.0, 800, 5  # Table 8


def cwru(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    card = card_for(bench, "tfrcnn", TEN_CLASSES)
    loads = _load_windows(entries, card)
    yield from bench.measure("DS4", card, _recipe(card, 1200), lambda seed: one_fold(_ds4(loads, seed)), {"": 99.52})
    one_load = replace(_recipe(card, 1000), colour_db=0.5, ragged_db=12.0)
    for load in LOADS:

        def fold(seed: int, load: int = load) -> list[Fold]:
            sides = [at_random(windows, taught=_TAUGHT, seed=seed) for windows in loads]
            return [(sides[load][0], {f"tested on DS{other}": sides[other][1] for other in LOADS})]

        yield from bench.measure(f"DS{load}", card, one_load, fold, {f"tested on DS{load}": _OWN_LOAD[load]})


def branches(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    both = card_for(bench, "tfrcnn", TEN_CLASSES)
    loads = _load_windows(entries, both)
    for name, paper, card in (
        ("TSRCNN", 97.88, replace(both, sizes=msgspec.structs.replace(both.sizes, branches=("time",)))),
        ("FSRCNN", 99.31, replace(both, sizes=msgspec.structs.replace(both.sizes, branches=("frequency",)))),
        ("VGG13", 99.01, replace(both, name="vgg13")),
    ):
        yield from bench.measure(f"{name} on DS4", card, _recipe(card), lambda s: one_fold(_ds4(loads, s)), {"": paper})


def cwru_splits(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    ten = card_for(bench, "tfrcnn", TEN_CLASSES)
    loads = _load_windows(entries, ten)
    recipe = _recipe(ten)
    counts = {"taught": _TAUGHT, "tested": 3 * _TESTED}
    yield from bench.measure("random windows (DS4)", ten, recipe, lambda seed: one_fold(_ds4(loads, seed)), {"": 99.52})
    clips = [clip for load in LOADS for clip in ten_class_clips(entries, load=load)]
    yield from measure_split(bench, "later time", ten, recipe, by_time(clips), **counts)

    faults = PARTS[1:]
    parts = [
        replace(clip, label=faults.index(label_of(label.fault)), specimen=label.name)
        for clip in clips
        if (label := TEN_CLASSES[clip.label]).fault
    ]
    yield from measure_split(bench, "other bearings", replace(ten, labels=faults), recipe, by_specimen(parts), **counts)
    rigs = by_rig(read_clips(race_entries(entries), labels=RACES, rate=ten.rate))
    yield from measure_split(bench, "another rig", replace(ten, labels=RACES), recipe, rigs, **counts)


def ims(entries: Sequence[Entry], bench: Bench) -> Iterator[Score]:
    """The classes follow the dataset's notes, by which the paper's table swaps inner race and roller."""
    card = replace(card_for(bench, "tfrcnn", PARTS), rate=_IMS_RATE)
    # A test's last two bursts may be of the rig at rest.
    first, last = slice(_IMS_BURSTS), slice(-_IMS_BURSTS - 2, -2)
    sources = ((1, 3, first), (1, 3, last), (2, 1, last), (1, 4, last))
    clips = []
    for label, (test, bearing, bursts) in enumerate(sources):
        sensor = re.compile(rf"ims/({test}.._test|test{test})/bearing-?{bearing}(_x)?")  # as published, or as built
        life = sorted((entry for entry in entries if sensor.fullmatch(entry.sensor or "")), key=lambda e: e.time or 0)
        if len(life) < 2 * _IMS_BURSTS + 2:
            raise UserError("this experiment needs dataset:ims, or the IMS folder with 1st_test and 2nd_test in it")
        clips += [read_clip(entry, label=label, rate=card.rate) for entry in life[bursts]]
    windows = spread_windows(clips, count=_IMS_WINDOWS, window=card.window)

    def fold(seed: int) -> list[Fold]:
        return one_fold(at_random(windows, taught=_IMS_WINDOWS * 2 // 3, seed=seed))

    yield from bench.measure("IMS, four classes", card, _recipe(card), fold, {"": 100.0})


def _load_windows(entries: Sequence[Entry], card: Card) -> list[list[Clip]]:
    clips = (ten_class_clips(entries, load=load) for load in LOADS)
    return [spread_windows(load, count=_TAUGHT + _TESTED, window=card.window) for load in clips]


def _ds4(loads: Sequence[Sequence[Clip]], seed: int) -> Sides:
    return at_random([window for windows in loads for window in windows], taught=_TAUGHT, seed=seed)


def _recipe(card: Card, steps: int = 600) -> Recipe:
    narrow = isinstance(card.sizes, TfrcnnSizes) and card.sizes.width <= 16
    return Recipe(steps, batch=64, learning_rate=8e-3) if narrow else Recipe(steps, batch=32, learning_rate=1e-3)

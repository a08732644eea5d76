"""The lessons of the three bundled models. They use CWRU's first 70% and the synthetic plant, and nothing else."""

from collections.abc import Sequence
from dataclasses import replace

from agent.recordings.manifest import Entry
from bearingwatch.teaching.custom import Plan
from bearingwatch.teaching.cwru import CWRU_RATE, LOADS, TEN_CLASSES, cwru_records, ten_class_clips
from bearingwatch.teaching.reading import PARTS, read_clips, swept, trained_on
from models.card import Card, Label, blank_card
from models.resampling import resample
from models.training.recipe import Recipe
from models.training.signals.clips import Clip
from models.training.teach import Lesson
from simulator.synthetic import PLANT, SHAPES, Fault, SyntheticMachine, ramp, render

TAUGHT, SEEN = 0.63, 0.7  # of each recording: the network learns up to the first, and is calibrated up to the second
_STRENGTHS = (1, 2, 3, 4)  # of the synthetic faults
_SWEEP = 0.6  # of the recorded speed, from slowest to fastest


def plan_bundled(name: str, entries: Sequence[Entry]) -> Plan:
    lesson = {"tfrcnn-small": _small_tfrcnn, "tfrcnn": _wide_tfrcnn, "rtfanet": _rtfanet}[name](entries)
    return Plan(lesson, ["time"] * len(lesson.card.labels))


def _small_tfrcnn(entries: Sequence[Entry]) -> Lesson:
    card = blank_card("tfrcnn-small", PARTS)
    taught, held_out = _split(read_clips(cwru_records(entries).values(), labels=PARTS, rate=card.rate))
    for machine in PLANT.values():
        seconds = 20 if machine.speed.repeats else 6
        taught += _synthetic(machine, card, seconds=seconds, seed=0)
        held_out += _synthetic(machine, card, seconds=seconds / 6, seed=100)
    note = "The first 70% of the CWRU drive-end records, and the synthetic plant."
    return _lesson(card, taught, held_out, Recipe(steps=6000, learning_rate=8e-3), note, landmarks=1500)


def _wide_tfrcnn(entries: Sequence[Entry]) -> Lesson:
    card = blank_card("tfrcnn", TEN_CLASSES)
    clips = [clip for load in LOADS for clip in ten_class_clips(entries, load=load)]
    recipe = Recipe(steps=1800, batch=32, learning_rate=1.5e-3, colour_db=0.5, noise_db=-25)
    return _lesson(card, *_split(clips), recipe, "The first 70% of the ten CWRU classes at four loads.")


def _rtfanet(entries: Sequence[Entry]) -> Lesson:
    card = blank_card("rtfanet", PARTS[:3])
    first, second = _split(read_clips(cwru_records(entries).values(), labels=card.labels, rate=CWRU_RATE))
    taught = [swept(clip, shape, depth=_SWEEP, rate=CWRU_RATE, target=card.rate) for clip in first for shape in SHAPES]
    held_out = [swept(clip, "up", depth=_SWEEP / 2, rate=CWRU_RATE, target=card.rate) for clip in second]
    for machine in PLANT.values():
        varied = replace(machine, speed=ramp("up-down", low=0.5, high=1.05, seconds=8))
        taught += _synthetic(varied, card, seconds=8, seed=0)
        held_out += _synthetic(machine, card, seconds=1, seed=100)
    balls, _ = _split(read_clips(cwru_records(entries).values(), labels=PARTS[3:], rate=CWRU_RATE))
    classless = [
        swept(clip, shape, depth=_SWEEP, rate=CWRU_RATE, target=card.rate) for clip in balls for shape in ("up", "down")
    ]
    note = "The first 70% of CWRU records resampled along speed profiles, and the synthetic plant. It has seen no real "
    recipe = Recipe(steps=600, batch=8, learning_rate=2e-3, colour_db=0.5, dense_ratio=5)
    lesson = _lesson(card, taught, held_out, recipe, note + "variable-speed data.", landmarks=1700)
    return replace(lesson, classless=classless)


def _split(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    return [clip.part(0, TAUGHT) for clip in clips], [clip.part(TAUGHT, SEEN) for clip in clips]


def _synthetic(machine: SyntheticMachine, card: Card, *, seconds: float, seed: int) -> list[Clip]:
    """The machine with each of the card's labels, at each strength."""

    def samples(label: Label, strength: int) -> Clip:
        fault = Fault(label.fault, strength=strength) if label.fault else None
        index = card.labels.index(label)
        case = replace(machine, fault=fault, seed=seed + 10 * index + strength)
        signal = render(case, seconds=seconds, start=strength * seconds)
        return Clip(resample(signal, rate=machine.rate, target=card.rate), index, "synthetic", machine.name)

    return [samples(label, strength) for label in card.labels for strength in _STRENGTHS]


def _lesson(
    card: Card, taught: list[Clip], held_out: list[Clip], recipe: Recipe, note: str, landmarks: int = 1200
) -> Lesson:
    card = replace(card, trained_on=trained_on(taught, rate=card.rate, seed=recipe.seed, note=note))
    return Lesson(card, taught, held_out, recipe, landmarks=landmarks)

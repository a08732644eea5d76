"""The lesson in a user's own labelled recordings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.recordings.manifest import Entry
from agent.recordings.recording import open_recording
from bearingwatch.teaching.holdout import Kind, hold_out
from bearingwatch.teaching.labels import label_of
from bearingwatch.teaching.reading import trained_on
from bearingwatch.teaching.sifting import sift
from models.card import FINGERPRINT, LOWPASS, Card, Label, RtfanetSizes, TrainedOn, blank_card
from models.errors import UserError
from models.file import Model
from models.training.recipe import Recipe
from models.training.signals.clips import Clip
from models.training.teach import Lesson

_HIGHEST_RATE = 25600.0  # above it a TFRCNN's layers reach too short a time to relate one impact to the next
_WINDOW_SECONDS = 0.15  # a turn and a half at 600 rpm
_WINDOWS = (512, 1024, 2048, 4096)
_VOTE_SECONDS = 1 / 3
_MOST_LABELS = 100
_FRESH = 3  # times the steps that fine-tuning needs


@dataclass(frozen=True)
class Plan:
    """`kinds` says for each of the card's labels what is held out, and `notes` are for the user."""

    lesson: Lesson
    kinds: list[Kind]
    notes: list[str] = field(default_factory=list)


def plan_lesson(
    entries: Sequence[Entry],
    *,
    name: str,
    start: Model | str,
    rate: float | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> Plan:
    """`start` is a model to fine-tune, or the name of a network to train afresh. Unlabelled entries are left out."""
    labelled = [(entry, label_of(entry.label)) for entry in entries if entry.label]
    labels = _check_labels({label for _, label in labelled})
    parent = start if isinstance(start, Model) else None
    card = start.card if isinstance(start, Model) else blank_card(start, labels)
    if card.architecture == "tfrcnn":
        card = replace(card, window=_WINDOWS[0])
    recordings = [(open_recording(entry), labels.index(label)) for entry, label in labelled]
    rate = rate or _own_rate(card, min(recording.rate for recording, _ in recordings))

    sifted = sift(recordings, rate=rate)
    clips = sifted.clips
    for clip, entry in zip(clips, sifted.entries, strict=True):
        if len(clip.samples) < card.window:
            raise UserError(f"{entry.name} is shorter than the network's window of {card.window / rate:.3g} s")
    split = hold_out(clips, [entry.path.resolve() for entry in sifted.entries], seed=seed)

    card = replace(card, name=name, rate=rate, labels=labels, trained_on=_history(clips, parent, rate=rate, seed=seed))
    card = replace(card, lowpass=LOWPASS, fingerprint=FINGERPRINT)  # a parent's belong to its own landmarks
    shortest = min((*split.taught, *split.held_out), key=lambda clip: len(clip.samples))
    card = _fitted(card, shortest)

    recipe = _recipe(card)
    steps = steps or recipe.steps * (1 if parent else _FRESH)
    recipe = replace(recipe, steps=math.ceil(steps / 2), seed=seed)
    lesson = Lesson(card, split.taught, split.held_out, recipe, parent, final_steps=max(steps // 2, 1))
    return Plan(lesson, split.kinds, sifted.notes + _notes(card, unlabelled=len(entries) - len(labelled)))


def _history(clips: Sequence[Clip], parent: Model | None, *, rate: float, seed: int) -> TrainedOn:
    own = trained_on(clips, rate=rate, seed=seed)
    if parent is None:
        return own
    rigs = sorted({*own.rigs, *parent.card.trained_on.rigs})
    return replace(own, rigs=tuple(rigs), parent=parent.card.name)


def _notes(card: Card, *, unlabelled: int) -> list[str]:
    notes = []
    if unlabelled:
        notes.append(f"Rows left out because they have no label: {unlabelled}")
    faults = [label.name for label in card.labels if label.fault]
    if faults and card.missing_parts:
        notes.append(
            f"Alone, {', '.join(faults)} will raise only `anomalous`: the model could mistake a part that it is not "
            f"shown. For it to name parts, add recordings labelled {', '.join(card.missing_parts)}."
        )
    if card.architecture == "tfrcnn" and not _shows_rhythm(card):
        notes.append(
            f"Short recordings or a high --rate allow windows of only {card.window / card.rate:.2g} s. They show "
            "little of a fault's rhythm, so record every speed at which the model will be used."
        )
    return notes


def _check_labels(found: set[Label]) -> tuple[Label, ...]:
    labels = tuple(sorted(found, key=lambda label: (label.state != "healthy", label.name)))
    names = ", ".join(label.name for label in labels[:10])
    if not labels:
        raise UserError("no row has a `label`: fill it in with healthy, inner_race, outer_race, ball, cage or your own")
    if len(labels) == 1:
        raise UserError(f"every row is labelled {names}, and a network needs at least two labels to tell apart")
    if len(labels) > _MOST_LABELS:
        raise UserError(f"there are {len(labels)} different labels, and a model takes at most {_MOST_LABELS}")
    if labels[0].state != "healthy" and any(label.state == "anomalous" for label in labels):
        raise UserError(
            f"none of the labels ({names}) says healthy, so each would raise an alarm: "
            "put the word healthy into those of sound machines"
        )
    return labels


def _own_rate(card: Card, lowest: float) -> float:
    """A TFRCNN takes all the band that every recording has; RTFANet's images must span a tenth of a second at least."""
    return min(lowest, _HIGHEST_RATE if card.architecture == "tfrcnn" else card.rate)


def _fitted(card: Card, shortest: Clip) -> Card:
    """With a window and a vote that every clip holds. A TFRCNN takes any window, and gets one that shows rhythm."""
    length, window = len(shortest.samples), card.window
    if length < window:
        name = card.labels[shortest.label].name
        raise UserError(f"{name} has too little data to train and validate on: record a few seconds more")
    if card.architecture == "tfrcnn":
        useful = (size for size in _WINDOWS if size <= length and size / 2 < _WINDOW_SECONDS * card.rate)
        window = max(useful, default=window)
    vote = max(2, round(_VOTE_SECONDS * card.rate / window))
    return replace(card, window=window, vote_windows=min(vote, length // window))


def _shows_rhythm(card: Card) -> bool:
    return card.window >= _WINDOW_SECONDS * card.rate


def _recipe(card: Card) -> Recipe:
    """For fine-tuning. A user's data covers few speeds and loads, so it is varied more than the bundled models' is."""
    recipe = Recipe(steps=2000, batch=8, learning_rate=1e-3, colour_db=3.0, background_db=3.0, revoiced=True, decoys=1)
    if isinstance(card.sizes, RtfanetSizes):  # it averages over time, so it cannot go by rhythm
        return replace(recipe, steps=400, dense_ratio=4)
    parts = {label.fault for label in card.labels if label.fault}
    recipe = replace(recipe, swapped=len(parts) > 1 and _shows_rhythm(card))
    if card.sizes.width > 16:
        return replace(recipe, steps=1000)
    batch = recipe.batch * _WINDOWS[-1] // card.window
    return replace(recipe, batch=batch, learning_rate=5e-3, decoys=batch // 8)

"""What the experiments of both papers share."""

from collections.abc import Sequence

from agent.recordings.manifest import Entry
from bearingwatch.evaluation.experiments.bench import Bench, Fold
from bearingwatch.evaluation.experiments.results import Score
from bearingwatch.evaluation.experiments.splits import Sides, spread_windows
from bearingwatch.teaching.labels import label_of
from bearingwatch.teaching.reading import PARTS
from models.card import VARIANTS, Card, Label, blank_card
from models.errors import UserError
from models.training.recipe import Recipe
from models.training.signals.clips import Clip

RACES = PARTS[:3]  # healthy, inner race, outer race


def card_for(bench: Bench, default: str, labels: tuple[Label, ...]) -> Card:
    """The experiment's own network, or the row of the same architecture that the user chose."""
    allowed = [name for name, sizes in VARIANTS.items() if type(sizes) is type(VARIANTS[default])]
    if (name := bench.network or default) not in allowed:
        raise UserError(f"this experiment takes one of these networks: {', '.join(allowed)}")
    return blank_card(name, labels)


def race_entries(entries: Sequence[Entry]) -> list[Entry]:
    """The healthy, inner-race and outer-race entries of those rigs that have all three."""
    found = {(entry.rig, label_of(entry.label or "")) for entry in entries}
    rigs = {rig for rig, _ in found if all((rig, label) in found for label in RACES)}
    if not rigs:
        raise UserError("this experiment needs a rig with recordings labelled healthy, inner_race and outer_race")
    return [entry for entry in entries if entry.rig in rigs and label_of(entry.label or "") in RACES]


def measure_split(
    bench: Bench, name: str, card: Card, recipe: Recipe, sides: Sequence[Sides], *, taught: int, tested: int
) -> list[Score]:
    """Take so many windows from either side of each fold, and pool the results."""

    def windows(clips: Sequence[Clip], count: int) -> list[Clip]:
        return spread_windows(clips, count=count, window=card.window)

    def folds(_: int) -> list[Fold]:
        return [(windows(first, taught), {"": windows(second, tested)}) for first, second in sides]

    return bench.measure(name, card, recipe, folds)


def one_fold(sides: Sides) -> list[Fold]:
    return [(sides[0], {"": sides[1]})]

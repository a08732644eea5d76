"""What the held-out data says about a model that was just trained."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from bearingwatch.teaching.holdout import Kind
from models.card import Label
from models.file import Model
from models.opinion import Opinion

_FEWEST_VOTES = 10
_GOOD = 0.9
_HELD_OUT = {"specimens": "other bearings", "recordings": "other recordings", "time": "later time"}


def print_validation(
    model: Model, kinds: Sequence[Kind], votes: Sequence[tuple[int, Opinion]], console: Console
) -> None:
    """A row for each label, then a warning for each whose figures are poor or prove too little."""
    table = Table("Label", "Means", "Held out", "Votes", "Named right", "Familiar", box=None)
    warnings = []
    for index, (label, kind) in enumerate(zip(model.card.labels, kinds, strict=True)):
        opinions = [opinion for truth, opinion in votes if truth == index]
        right = sum(opinion.label == label for opinion in opinions) / len(opinions)
        familiar = sum(opinion.familiar for opinion in opinions) / len(opinions)
        meaning = _meaning(label, model)
        table.add_row(Text(label.name), meaning, _HELD_OUT[kind], str(len(opinions)), f"{right:.1%}", f"{familiar:.1%}")
        if kind == "time":
            warnings.append(f"Too little data to tell for {label.name}: no whole recording was held out.")
        elif len(opinions) < _FEWEST_VOTES:
            warnings.append(f"Too little data to tell for {label.name}: under {_FEWEST_VOTES} votes were held out.")
        if right < _GOOD:
            warnings.append(f"{label.name} was often misnamed on {_HELD_OUT[kind]}: check its labels, or add more.")
    console.print(table)
    if "recordings" in kinds:
        warnings.append("Other recordings of the same bearings do not show how the model does on a new bearing.")
    for warning in warnings:
        console.print(Text(warning))


def _meaning(label: Label, model: Model) -> str:
    if label.fault is None:
        return label.state
    return label.fault if model.names_parts else "anomalous"

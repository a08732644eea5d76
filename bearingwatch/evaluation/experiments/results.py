"""An experiment's figures: as a table beside the paper's, and as confusion matrices."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from rich.table import Table
from rich.text import Text

from models.writing import replacing


@dataclass(frozen=True)
class Score:
    """`percent` has a figure for each seed, out of `count` cases in all. The confusion matrix has truth in its rows."""

    name: str
    percent: list[float]
    count: int
    paper: float | None = None
    labels: list[str] = field(default_factory=list)
    confusion: list[list[int]] | None = None

    @classmethod
    def of(cls, name: str, confusions: np.ndarray, labels: list[str], paper: float | None = None) -> "Score":
        """The accuracy in `confusions` (seeds, labels, labels)."""
        percent = 100 * confusions.trace(axis1=1, axis2=2) / confusions.sum(axis=(1, 2))
        return cls(name, percent.tolist(), int(confusions.sum()), paper, labels, confusions.sum(axis=0).tolist())

    @classmethod
    def share(cls, name: str, cases: Sequence[bool]) -> "Score":
        return cls(name, [100 * float(np.mean(cases))], len(cases))


def confusion_of(truth: Sequence[int], named: Sequence[int] | np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(np.asarray(truth, int) * classes + named, minlength=classes**2).reshape(classes, classes)


def table_of(rows: Sequence[Score]) -> Table:
    table = Table("Result", "Ours, %", "Paper, %", "Of", box=None)
    for row in rows:
        spread = f" ± {np.std(row.percent, ddof=1):.2f}" if len(row.percent) > 1 else ""
        paper = "" if row.paper is None else f"{row.paper:.2f}"
        table.add_row(Text(row.name), f"{np.mean(row.percent):.2f}{spread}", paper, f"{row.count:,}")
    return table


def draw_confusions(rows: Sequence[Score], path: Path) -> None:
    """Draw the matrices of `rows`, which must all have one, side by side."""
    from matplotlib.figure import Figure

    columns = min(len(rows), 4)
    lines, side = math.ceil(len(rows) / columns), 2.8 + 0.22 * max(len(row.labels) for row in rows)
    figure = Figure(figsize=(side * columns, side * lines), layout="constrained")
    for place, row in enumerate(rows, start=1):
        axes, counts = figure.add_subplot(lines, columns, place), np.array(row.confusion)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for truth, named in np.argwhere(counts):
            colour = "white" if shares[truth, named] > 0.5 else "black"
            axes.text(named, truth, counts[truth, named], ha="center", va="center", color=colour, fontsize=8)
        axes.set_xticks(range(len(counts)), row.labels, rotation=45, ha="right", parse_math=False)
        axes.set_yticks(range(len(counts)), row.labels, parse_math=False)
        axes.set(xlabel="named", ylabel="truth")
        axes.set_title(textwrap.fill(f"{row.name}: {np.mean(row.percent):.2f}%", 32), fontsize=9, parse_math=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=90)

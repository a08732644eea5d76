"""Chooses among signs, and among the bearings under one sensor."""

import math
from dataclasses import replace
from typing import NamedTuple

from agent.diagnosis.lines.reading import Reading
from agent.diagnosis.lines.scene import Scene
from agent.diagnosis.lines.signs import Sign


class Fit(NamedTuple):
    """What a look shows when it is held against one bearing."""

    scene: Scene
    reading: Reading
    signs: list[Sign]

    @property
    def sign(self) -> Sign:
        return max(self.signs, key=weight)


def weight(sign: Sign) -> tuple[bool, bool, bool, float]:
    """Of those that raise an alarm, the one that says most comes first: a part, or else a rate."""
    alarming = sign.margin_db >= 0
    return alarming, alarming and sign.part is not None, alarming and sign.row is not None, sign.margin_db


def best_fit(fits: list[Fit]) -> Fit:
    """That with the weightiest sign. A row that fits different parts of two bearings names neither."""
    best = max((fit for fit in fits if fit.signs), key=lambda fit: weight(fit.sign), default=fits[0])
    if len(fits) == 1 or not best.signs or not best.sign.part:
        return best
    rivals = [fit for fit in fits if fit.signs and fit.sign.part and _same_row(fit, best)]
    rivals = [fit for fit in rivals if fit.sign.part == "inner_race"] or rivals  # its sidebands settle it
    rivals = [fit for fit in rivals if fit.scene.bearing] or rivals  # known rates outrank estimated ones
    scene, reading, signs = rivals[0]
    if len({fit.sign.part for fit in rivals}) > 1:
        return Fit(scene, reading, [replace(sign, part=None) for sign in signs])
    assert scene.given
    either = " or ".join(fit.scene.given.name for fit in rivals if fit.scene.given)
    return Fit(replace(scene, given=replace(scene.given, name=either)), reading, signs)


def _same_row(one: Fit, other: Fit) -> bool:
    first, second = one.sign.row, other.sign.row
    return bool(first and second and math.isclose(first.hz, second.hz, rel_tol=one.scene.parameters.slip))

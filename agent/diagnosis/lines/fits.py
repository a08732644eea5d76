"""Chooses among signs, and among the bearings under one sensor."""

import math
from dataclasses import replace
from typing import NamedTuple

from agent.diagnosis.lines.reading import Reading
from agent.diagnosis.lines.rows import Row
from agent.diagnosis.lines.scene import Scene
from agent.diagnosis.lines.signs import Sign
from agent.diagnosis.verdict import Part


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
    """That with the weightiest sign, under the name of every bearing that its row fits.

    A row that fits different parts of two bearings names neither part, unless an inner race's sidebands settle it.
    """
    best = max((fit for fit in fits if fit.signs), key=lambda fit: weight(fit.sign), default=fits[0])
    if len(fits) == 1 or not best.signs or not (row := best.sign.row):
        return best
    claims = [(fit, _parts_of(row, fit)) for fit in fits]
    claims = [claim for claim in claims if claim[1] == {"inner_race"}] or [claim for claim in claims if claim[1]]
    if not claims:
        return best
    scene, reading, signs = max((fit for fit, _ in claims), key=lambda fit: weight(fit.sign))
    if len({part for _, parts in claims for part in parts}) > 1:
        signs = [replace(sign, part=None) for sign in signs]
    assert scene.given
    either = " or ".join(fit.scene.given.name for fit, _ in claims if fit.scene.given)
    return Fit(replace(scene, given=replace(scene.given, name=either)), reading, signs)


def _parts_of(row: Row, fit: Fit) -> set[Part]:
    """Those of that fit's bearing which could make the row."""

    def is_the_row(other: Row | None) -> bool:
        return other is not None and math.isclose(other.hz, row.hz, rel_tol=fit.scene.parameters.slip)

    parts = {sign.part for sign in fit.signs if sign.part and is_the_row(sign.row)}
    if any(is_the_row(sign.row) for sign in fit.signs):
        parts.update(*(candidate.parts for candidate in fit.reading.candidates if is_the_row(candidate.row)))
    return parts

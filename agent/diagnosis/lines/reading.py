"""Reads an envelope spectrum: finds its rows, explains what it can, and names what is left."""

import math
from dataclasses import dataclass

from agent.diagnosis.lines.interference import explain, nearly_in_step, stands_alone
from agent.diagnosis.lines.parts import Windows, part_windows, parts_of, speed_may_be_wrong
from agent.diagnosis.lines.rows import Row, find_rows
from agent.diagnosis.lines.scene import Scene
from agent.diagnosis.verdict import Interference, Part


@dataclass(frozen=True)
class Candidate:
    """A row that may be damage. `parts` are those that it fits."""

    row: Row
    parts: list[Part]


@dataclass(frozen=True)
class Reading:
    rows: dict[Row, Interference | None]  # all that stand out, strongest first, and what explains each
    candidates: list[Candidate]  # strongest first
    in_step: Row | None  # the strongest that fits a part, and that may only seem to be in step with something else
    expected: dict[Part, Row]  # the best at each rate of a given bearing, however weak


def read_rows(scene: Scene) -> Reading:
    windows = part_windows(scene)
    given = windows if scene.bearing else {}
    found = find_rows(scene.envelope, windows=list(given.values()), parameters=scene.parameters)
    visible = [row for row in found if row.strength_db > scene.parameters.visible_db]
    rows = {row: explain(row, scene) for row in sorted(visible, key=lambda row: -row.strength_db)}

    unexplained = [row for row, interference in rows.items() if interference is None]
    in_step = (row for row in rows if _may_be_out_of_step(row, rows[row], scene) and parts_of(row, windows, scene))
    expected = dict(zip(given, found, strict=False))
    return Reading(rows, _candidates(unexplained, windows, scene), next(in_step, None), expected)


def _candidates(unexplained: list[Row], windows: Windows, scene: Scene) -> list[Candidate]:
    shaft = scene.shaft
    if shaft is None:
        return [Candidate(row, []) for row in unexplained]
    lowest_hz = shaft.hz if shaft.found else 0.0  # slower rows are a belt's, unless the speed is not what is stated
    highest_hz = scene.parameters.defect_orders[1] * shaft.hz  # faster ones are a gear's
    fitted = [Candidate(row, parts_of(row, windows, scene)) for row in unexplained]
    candidates = _without_sidebands(
        [one for one in fitted if one.parts or lowest_hz <= one.row.hz <= highest_hz], scene
    )
    if scene.bearing:
        return candidates
    return [Candidate(one.row, []) if speed_may_be_wrong(one.row, scene) else one for one in candidates]


def _without_sidebands(candidates: list[Candidate], scene: Scene) -> list[Candidate]:
    """A narrow load zone makes a race's sidebands as high as its line, and each heads a row of its own.

    Of rows that are whole orders apart and about as strong, the line is the one that fits a part; the inner race first.
    """

    def claim_db(candidate: Candidate) -> float:
        share = 0.75 if candidate.parts == ["inner_race"] else 0.5 if candidate.parts else 0.0
        return candidate.row.strength_db + share * scene.parameters.lead_db

    def whole_orders_apart(one: Row, other: Row) -> bool:
        return abs(math.remainder(one.hz - other.hz, scene.shaft_hz)) * scene.envelope.seconds < 1

    lines: list[Candidate] = []
    for candidate in sorted(candidates, key=claim_db, reverse=True):
        if not any(whole_orders_apart(candidate.row, line.row) for line in lines):
            lines.append(candidate)
    return sorted(lines, key=lambda line: -line.row.strength_db)


def _may_be_out_of_step(row: Row, interference: Interference | None, scene: Scene) -> bool:
    """Whether a row that was put down to the shaft or the mains could also be a defect's, just beside their rate."""
    if interference == "mains":
        return stands_alone(row, scene)
    if interference == "slower_row":
        return nearly_in_step(row, scene)
    if interference != "shaft" or abs(math.remainder(row.hz / scene.shaft_hz, 1)) > 0.25:
        return False
    return scene.turns < scene.parameters.resolving_turns or stands_alone(row, scene)

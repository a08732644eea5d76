"""Reads an envelope spectrum: finds its rows, explains what it can, and names what is left."""

import math
from dataclasses import dataclass, replace

from agent.diagnosis.bearings import Bearing
from agent.diagnosis.lines.interference import explain, nearly_in_step, stands_alone
from agent.diagnosis.lines.parts import nearest_sidebands_db, part_windows, parts_of
from agent.diagnosis.lines.rows import Row, find_rows, sideband_heights
from agent.diagnosis.lines.shaft import Shaft
from agent.diagnosis.measure import Vibration
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.envelope import Envelope
from agent.diagnosis.verdict import DefectLine, Interference, Part


@dataclass(frozen=True)
class Candidate:
    """A row that may be damage. `parts` are those that it fits."""

    row: Row
    parts: list[Part]


@dataclass(frozen=True)
class Reading:
    shaft: Shaft | None
    rows: list[Row]  # all that stand out, strongest first
    candidates: list[Candidate]  # strongest first
    in_step: Row | None  # the strongest that fits a part, and that may only seem to be in step with the shaft
    lines: tuple[DefectLine, ...]  # each part of a given bearing, whether or not it has a row


def read_rows(
    envelope: Envelope,
    vibration: Vibration,
    *,
    shaft: Shaft | None,
    bearing: Bearing | None,
    swing: float,
    parameters: Parameters,
) -> Reading:
    windows = part_windows(bearing, shaft, parameters) if shaft else {}
    expected = list(windows.values()) if bearing else []
    found = find_rows(envelope, windows=expected, parameters=parameters)
    explained = {
        row: explain(
            row,
            shaft=shaft,
            seconds=envelope.seconds,
            impulsiveness_db=vibration.impulsiveness_db,
            swing=swing,
            parameters=parameters,
        )
        for row in found
        if row.strength_db > parameters.visible_db
    }
    rows = sorted(explained, key=_weakness)
    unexplained = [row for row in rows if not explained[row]]
    if shaft is None:
        return Reading(None, rows, [Candidate(row, []) for row in unexplained], None, ())

    def fitted(row: Row) -> Candidate:
        return Candidate(row, parts_of(row, envelope, windows=windows, shaft=shaft, parameters=parameters))

    lowest = shaft.hz if shaft.found else 0.0  # slower rows are a belt's, unless the speed is not what is stated
    highest = parameters.defect_orders[1] * shaft.hz
    candidates = [one for one in map(fitted, unexplained) if one.parts or lowest <= one.row.hz <= highest]
    candidates = _without_sidebands(candidates, shaft=shaft, seconds=envelope.seconds, parameters=parameters)
    if bearing is None:
        candidates = [_unless_misjudged(one, envelope, shaft, parameters) for one in candidates]
    # In few turns, a defect near a harmonic of the shaft cannot be told from it.
    blurred = shaft.hz * envelope.seconds < 5 * parameters.fewest_turns
    locked = (
        row
        for row in rows
        if (explained[row] == "shaft" and (blurred or stands_alone(row, shaft, parameters)))
        or (explained[row] == "slower_row" and nearly_in_step(row, shaft, parameters))
    )
    whole_orders = (row for row in locked if abs(math.remainder(row.hz / shaft.hz, 1)) < 0.25)
    in_step = next((row for row in whole_orders if fitted(row).parts), None)

    lines = []
    for part, best in zip(windows, found[: len(expected)], strict=False):
        row = next((one.row for one in candidates if part in one.parts), best)
        assert bearing
        lines.append(_defect_line(part, row, explained.get(row), envelope, shaft, bearing, parameters))
    return Reading(shaft, rows, candidates, in_step, tuple(lines))


def _weakness(row: Row) -> float:
    return -row.strength_db


def _without_sidebands(
    candidates: list[Candidate], *, shaft: Shaft, seconds: float, parameters: Parameters
) -> list[Candidate]:
    """A narrow load zone makes a race's sidebands as high as its line, and each heads a row of its own.

    Of rows that are whole orders apart and about as strong, the line is the one that fits a part; the inner race first.
    """

    def claim(one: Candidate) -> float:
        fit = 1.5 if one.parts == ["inner_race"] else bool(one.parts)
        return one.row.strength_db + fit * parameters.lead_db / 2

    kept: list[Candidate] = []
    for one in sorted(candidates, key=claim, reverse=True):
        if not any(abs(math.remainder(one.row.hz - line.row.hz, shaft.hz)) * seconds < 1 for line in kept):
            kept.append(one)
    return sorted(kept, key=lambda one: _weakness(one.row))


def _unless_misjudged(one: Candidate, envelope: Envelope, shaft: Shaft, parameters: Parameters) -> Candidate:
    """With no geometry to check it, an inner race passes for an outer one if the shaft's speed is taken double."""
    at_half_db, at_whole_db = (nearest_sidebands_db(one.row, envelope, share * shaft.hz) for share in (0.5, 1))
    halved = at_half_db >= max(parameters.visible_db, at_whole_db - parameters.lead_db / 2)
    return replace(one, parts=[]) if halved or not shaft.found else one


def _defect_line(
    part: Part,
    row: Row,
    interference: Interference | None,
    envelope: Envelope,
    shaft: Shaft,
    bearing: Bearing,
    parameters: Parameters,
) -> DefectLine:
    expected_hz = bearing.orders[part] * shaft.hz
    if row.strength_db <= parameters.visible_db:
        return DefectLine(part, expected_hz, None, row.strength_db, 0)
    sidebands = 0
    if carrier := {"inner_race": 1.0, "ball": bearing.cage}.get(part):
        heights = sideband_heights(envelope, hz=row.hz, spacing_hz=carrier * shaft.hz)
        sidebands = int((heights >= parameters.visible_db).sum())
    return DefectLine(part, expected_hz, row.hz, row.strength_db, row.harmonics, sidebands, interference=interference)

"""A reading as the verdict shows it, with the reason why it cannot rule damage out, if there is one."""

from agent.diagnosis.bearings import Estimate
from agent.diagnosis.lines.obstacles import find_obstacle
from agent.diagnosis.lines.reading import Reading
from agent.diagnosis.lines.rows import sideband_heights
from agent.diagnosis.lines.scene import Scene
from agent.diagnosis.lines.signs import Sign
from agent.diagnosis.verdict import DefectLine, LinesEvidence, Part, RowEvidence


def gather_evidence(reading: Reading, sign: Sign | None, scene: Scene) -> LinesEvidence:
    shaft, row = scene.shaft, None
    if sign and sign.row and sign.kind != "in_step":
        order = sign.row.hz / shaft.hz if shaft else None
        row = RowEvidence(sign.row.hz, order, sign.row.strength_db, sign.rise_db, sign.part)
    return LinesEvidence(
        abstained=find_obstacle(scene),
        rpm=60 * shaft.hz if shaft else None,
        lines=tuple(_defect_line(part, reading, sign, scene) for part in reading.expected),
        rpm_found=bool(shaft and shaft.found),
        row=row,
        bearing=scene.given.name if scene.given else None,
        estimated=isinstance(scene.given, Estimate),
    )


def _defect_line(part: Part, reading: Reading, sign: Sign | None, scene: Scene) -> DefectLine:
    assert scene.bearing
    expected_hz, visible_db = scene.bearing.orders[part] * scene.shaft_hz, scene.parameters.visible_db
    if sign and sign.row and (sign.kind, sign.part) == ("echo", part) and sign.row.strength_db > visible_db:
        return DefectLine(part, expected_hz, sign.row.hz, sign.row.strength_db, 0, echo=True)
    fitting = (candidate.row for candidate in reading.candidates if part in candidate.parts)
    row = next(fitting, reading.expected[part])
    if row.strength_db <= visible_db:
        return DefectLine(part, expected_hz, None, row.strength_db, 0)
    sidebands = 0
    if carrier := {"inner_race": 1.0, "ball": scene.bearing.cage}.get(part):
        heights = sideband_heights(scene.envelope, hz=row.hz, spacing_hz=carrier * scene.shaft_hz)
        sidebands = int((heights >= visible_db).sum())
    return DefectLine(part, expected_hz, row.hz, row.strength_db, row.harmonics, sidebands, False, reading.rows[row])

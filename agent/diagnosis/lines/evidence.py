"""A reading as the verdict shows it, with the reason why it cannot rule damage out, if there is one."""

from dataclasses import replace

from agent.diagnosis.lines.reading import Reading
from agent.diagnosis.lines.signs import Sign
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.verdict import DefectLine, LinesEvidence, RowEvidence


def gather_evidence(
    look: Features, machine: Machine, reading: Reading, sign: Sign | None, *, looks: int, parameters: Parameters
) -> LinesEvidence:
    """`looks` are those that the reading adds up."""
    shaft, row = reading.shaft, None
    if sign and sign.row:
        order = sign.row.hz / shaft.hz if shaft else None
        row = RowEvidence(sign.row.hz, order, sign.row.strength_db, sign.rise_db)
    return LinesEvidence(
        abstained=_obstacle(look, machine, reading, looks, parameters),
        rpm=60 * shaft.hz if shaft else None,
        lines=tuple(_with_echo(line, sign) for line in reading.lines),
        rpm_found=bool(shaft and shaft.found),
        row=row,
    )


def _with_echo(line: DefectLine, sign: Sign | None) -> DefectLine:
    if not (sign and sign.kind == "echo" and sign.row and line.part == sign.part and sign.margin_db >= 0):
        return line
    return replace(line, found_hz=sign.row.hz, strength_db=sign.row.strength_db, echo=True, interference=None)


def _obstacle(look: Features, machine: Machine, reading: Reading, looks: int, parameters: Parameters) -> str | None:
    assert look.vibration
    rate, seconds = look.vibration.rate, look.vibration.envelope.seconds
    if rate < parameters.lowest_rate:
        return f"defect lines need a sample rate of {parameters.lowest_rate:.0f} Hz to rule damage out"
    if look.rpm_swing > 1:
        return "defect lines need a steadier speed than that of a start or a stop"
    if reading.shaft is None:
        if seconds * looks < 1:
            return f"defect lines need a second of signal, not {seconds * looks:.2g} s"
        return None
    turns = reading.shaft.hz * seconds
    if turns < parameters.fewest_turns / 2 or turns * looks < 2 * parameters.fewest_turns:
        needed = f"{2 * parameters.fewest_turns:.0f} revolutions, and {parameters.fewest_turns / 2:.0f} in each burst"
        return f"defect lines need {needed}, not {turns:.1f}"
    if machine.bearing and rate < (needed_rate := 10 * machine.bearing.inner_race * reading.shaft.hz):
        return f"defect lines need a sample rate of {needed_rate:.0f} Hz at this speed, not {rate:.0f} Hz"
    return None

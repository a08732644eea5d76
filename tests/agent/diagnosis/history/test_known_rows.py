from agent.diagnosis.history.known_rows import KnownRows
from agent.diagnosis.lines.reading import Candidate, Reading
from agent.diagnosis.lines.rows import Row
from agent.diagnosis.parameters import DEFAULTS

AT = {"speed": 1.0, "parameters": DEFAULTS}
JOINT = Row(5.4, 21.0, 4, 0.0, 1)


def test_a_row_that_stood_behind_stronger_ones_is_not_new():
    explained = {Row(multiple * JOINT.hz, 26.0, 4, 0.0, 1): "slower_row" for multiple in (2, 3, 5)}
    reading = Reading(explained | {JOINT: None}, [Candidate(JOINT, ["cage"])], None, {})
    known = KnownRows()
    known.note(reading, shaft_hz=12.0, **AT)
    assert known.rise_db(JOINT, **AT) == 0

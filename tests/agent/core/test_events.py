import json
import sys
import unicodedata

from agent.core.events import as_subject, make_event
from agent.diagnosis.verdict import Status, Verdict


def test_an_events_subject_spells_out_control_characters():
    verdict = Verdict("healthy", None, None, "")
    event = make_event("Lüfter 7%\n\x00\x85", time=0, position=1, previous=Status(), verdict=verdict)
    assert json.loads(event.encode())["subject"] == "Lüfter 7%%0A%00%C2%85"


def test_a_subject_lacks_the_65_controls_and_66_noncharacters_and_nothing_else():
    everything = "".join(chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code <= 0xDFFF)
    lacking = sorted(map(unicodedata.category, set(everything) - set(as_subject(everything))))
    assert lacking == ["Cc"] * 65 + ["Cn"] * 66

from agent.diagnosis.verdict import DefectLine, LinesEvidence
from agent.pages.lines import doubt_about
from bearingwatch.commands.diagnose import diagnose
from tests.support.pages import make_view


def test_a_line_that_is_weak_or_is_the_damaged_parts_is_doubted():
    lines = (
        DefectLine("outer_race", 107.0, 107.5, 30.0, 4),
        DefectLine("ball", 109.0, 107.6, 29.0, 4),
        DefectLine("cage", 12.0, 12.0, 12.0, 2),
        DefectLine("inner_race", 162.0, 161.0, 24.0, 4),
    )
    verdict = make_view("pump", "fault", "outer_race", "warning", defect_lines=LinesEvidence(lines=lines)).verdict
    assert [doubt_about(line, verdict) for line in lines] == [None, "shared", "weak", None]


def test_a_real_outer_race_fault_is_not_found_at_the_other_parts(data, tmp_path):
    report = tmp_path / "report.html"
    diagnose([str(data / "cwru/130.mat")], rate=12000, unit="g", rpm="1797", bearing="6205", channel="1", report=report)
    assert report.read_text().count("<td>explained</td>") == 3

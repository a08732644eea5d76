from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from agent.diagnosis.verdict import (
    BaselineEvidence,
    ClassifierEvidence,
    ConditionEvidence,
    DefectLine,
    Levels,
    LinesEvidence,
    Outlook,
    Verdict,
)
from agent.service.metrics import render_sensors
from agent.service.worker.silence import silenced

FAULT = Verdict(
    "fault",
    "ball",
    "critical",
    "",
    ClassifierEvidence("tfrcnn", "B007", 0.75, familiar=False),
    Levels("g", 0.5, 2.0, 4.0, 3.5, rms_g=0.5, peak_g=2.0, velocity_mm_s=8.0, iso_zone="B", lasting_zone="D"),
    LinesEvidence(lines=(DefectLine("ball", 141.0, 140.0, 21.0, 3),)),
    BaselineEvidence(1.0, 6.0),
    outlook=Outlook("growing", 10.0, (2.0, 28.0)),
)


def series(verdicts):
    """{(name, label values): value} for those that are not 0."""
    families = text_string_to_metric_families(b"".join(render_sensors(verdicts, [])).decode())
    samples = [sample for family in families for sample in family.samples if sample.value]
    return {(sample.name.removeprefix("bearingwatch_"), *sample.labels.values()): sample.value for sample in samples}


def test_a_silent_sensor_keeps_its_fault_and_its_levels():
    assert series({"p": silenced(FAULT)}) == {
        ("sensor_state", "p", "silent"): 1,
        ("fault", "p", "ball"): 1,
        ("severity", "p", "critical"): 1,
        ("outlook", "p", "growing"): 1,
        ("outlook_doubling_seconds", "p"): 36000,
        ("outlook_left_seconds", "p", "earliest"): 7200,
        ("outlook_left_seconds", "p", "latest"): 100800,
        ("iso_zone", "p", "D"): 1,
        ("rms_g", "p"): 0.5,
        ("peak_g", "p"): 2,
        ("crest_factor", "p"): 4,
        ("kurtosis", "p"): 3.5,
        ("velocity_mm_per_second", "p"): 8,
        ("baseline_rise_db", "p"): 6,
        ("baseline_learnt_ratio", "p"): 1,
        ("classifier_confidence_ratio", "p"): 0.75,
        ("defect_line_db", "p", "ball"): 21,
    }


def test_high_vibration_has_a_series_whether_or_not_its_cause_is_known():
    high = Verdict("healthy", None, None, "", condition_evidence=ConditionEvidence("velocity", 2.0, 9.0))
    assert ("condition", "p", "other") in series({"p": high})
    assert ("condition", "p", "unbalance") in series({"p": replace(high, condition="unbalance")})


def test_an_uncalibrated_sensor_has_no_level_in_g():
    text = b"".join(render_sensors({"p": Verdict("unknown", None, None, "", levels=Levels("raw", 7, 21, 3, 3))}, []))
    assert b'bearingwatch_rms_raw{sensor="p"} 7\n' in text
    assert b"bearingwatch_rms_g{" not in text


@given(st.text('ab"\\\n{},= #é', min_size=1))
def test_any_sensor_id_stays_one_label(sensor):
    assert series({sensor: Verdict("healthy", None, None, "")}) == {("sensor_state", sensor, "healthy"): 1}

"""Bearings that are known only by their designation, and several under one sensor."""

from dataclasses import replace

import pytest

from simulator.synthetic import render
from tests.support.judging import SOUND, Stream, damaged, diagnose, impacts

GEOMETRY = {"6311": "8/20.64/87.5", "7310": "12/19.05/80/40", "NU210": "16/11/70.5", "22216": "20/16/111/9"}


def signal(geometry, part):
    return render(damaged(part, 3, replace(SOUND, bearing=geometry)), seconds=4)


@pytest.mark.parametrize("part", ["outer_race", "inner_race"])
@pytest.mark.parametrize("name", ["7310", "NU210", "22216"])
def test_a_designation_is_enough_to_name_a_race(name, part):
    verdict = diagnose(signal(GEOMETRY[name], part), bearing=name)
    assert verdict.fault == part and verdict.defect_lines.estimated and "estimated" in verdict.reason


@pytest.mark.parametrize("name", GEOMETRY)
def test_a_ball_within_an_estimated_races_range_is_not_taken_for_that_race(name):
    verdict = diagnose(signal(GEOMETRY[name], "ball"), bearing=name)
    assert verdict.state != "healthy" and verdict.fault in (None, "ball")


@pytest.mark.parametrize("given", ["6205+NU210", "NU210+6205"])
@pytest.mark.parametrize("part", ["outer_race", "inner_race"])
@pytest.mark.parametrize("name", ["6205", "NU210"])
def test_the_damaged_one_of_two_bearings_is_named(given, name, part):
    verdict = diagnose(signal(GEOMETRY.get(name, name), part), bearing=given)
    assert (verdict.fault, verdict.defect_lines.bearing) == (part, name) and name in verdict.reason


def test_two_bearings_with_the_same_rates_are_both_named():
    verdict = diagnose(signal("6205", "outer_race"), bearing="6205+6207")
    assert (verdict.fault, verdict.defect_lines.bearing) == ("outer_race", "6205 or 6207")


def test_a_row_that_fits_different_parts_of_two_bearings_names_no_part():
    struck = render(SOUND, seconds=6) + impacts(4.71 * SOUND.rpm / 60)
    assert diagnose(struck, bearing="bpfo=4.71 bpfi=7.29").fault == "outer_race"
    assert diagnose(struck, bearing="6205+bpfo=4.71 bpfi=7.29").state == "anomalous"


@pytest.mark.parametrize(
    ("geometry", "part", "given", "named"),
    [
        ("10/12.7/70", "outer_race", "6210+6203", None),
        (GEOMETRY["6311"], "ball", "6311+6210", None),
        (GEOMETRY["6311"], "inner_race", "6311+6203", "inner_race"),
    ],
)
def test_an_estimated_bearing_has_its_say_beside_another(geometry, part, given, named):
    verdict = diagnose(signal(geometry, part), bearing=given)
    assert verdict.severity and (verdict.fault, verdict.defect_lines.bearing) == (named, given.replace("+", " or "))


def test_the_bearing_that_was_named_outlasts_a_restart():
    machine = damaged("outer_race", 3, replace(SOUND, bearing=GEOMETRY["NU210"]))
    stream = Stream(bearing="6205+NU210", rpm=SOUND.rpm).run(machine, 3, seconds=2)
    before = stream.verdict
    assert before.defect_lines.bearing == "NU210" and stream.reconfigure().verdict == before

"""The outlook and `critical` of a sensor that sends bursts, through the whole core."""

import json
from dataclasses import replace

import numpy as np
import pytest

from agent.core.answers import Answer
from agent.core.events import make_event
from agent.diagnosis.parameters import DEFAULTS
from agent.diagnosis.verdict import Outlook, Status
from simulator.synthetic import render, steady
from tests.support.judging import RPM, SOUND, Stream, damaged, diagnose, rough

KNOWN = {"rpm": RPM, "bearing": "6205"}
AT_REST = replace(SOUND, speed=steady(0.0))
DOUBLING = 12  # bursts


def growing(burst):
    return damaged("outer_race", 2 * 2 ** (burst / DOUBLING))


def grow(stream, bursts=range(24), **options):
    for burst in bursts:
        stream.run(growing(burst), 1, **options)
    return stream


def learnt(**options):
    return Stream(**KNOWN).run(SOUND, 14, **options)


def test_only_an_alarm_has_an_outlook_and_a_lone_recording_shows_no_growth():
    assert diagnose(render(SOUND, seconds=3)).outlook is None
    assert diagnose(render(damaged("outer_race"), seconds=3)).outlook == Outlook("steady")


def test_a_growing_fault_gives_its_doubling_time_in_an_event():
    stream = grow(learnt())
    event = make_event("pump", time=stream.time, position=0, previous=Status(), verdict=stream.verdict)
    outlook = json.loads(event.encode())["data"]["outlook"]
    assert outlook["trend"] == "growing" and outlook["doubling_hours"] == pytest.approx(DOUBLING, rel=0.25)
    assert 0 < outlook["hours"][0] < outlook["hours"][1]


@pytest.mark.parametrize("hours", [3, 24])
def test_the_hours_are_true_ones_however_rare_the_bursts(hours):
    outlook = grow(learnt(every=3600 * hours), every=3600 * hours).verdict.outlook
    assert outlook.doubling_hours == pytest.approx(DOUBLING * hours, rel=0.25)


def test_the_hours_do_not_swing_with_uneven_rests():
    stream, doublings = learnt(), []
    for burst, hours in enumerate(([6, 18] * 4 + [6, 66]) * 3):  # at 09:00 and 15:00 on weekdays
        outlook = stream.run(growing(burst), 1, every=3600 * hours).reconfigure().verdict.outlook
        doublings.append(outlook and outlook.doubling_hours)
    assert doublings[-12:] == pytest.approx([DOUBLING * 12] * 12, rel=0.25)


def test_growth_stands_through_a_lull_but_not_for_ever():
    stream = grow(learnt())
    for _ in range(4):
        assert stream.run(growing(12), 1).reconfigure().verdict.outlook.trend == "growing"
    assert stream.run(growing(12), 8).verdict.outlook.hours is None


@pytest.mark.parametrize(("load_db", "severities"), [(5, {"warning"}), (12, {"warning", "critical"})])
def test_the_usual_load_alone_makes_no_steady_fault_critical(load_db, severities):
    stream, fault = learnt(), damaged("outer_race", 2.2)
    for _ in range(2):
        stream.run(fault, 4).run(fault, 4, gain=10 ** (load_db / 20))
    assert {status.severity for status in stream.statuses[16:]} == severities


@pytest.mark.parametrize(("running", "resting"), [(1, 1), (4, 8)])
def test_stops_do_not_count_and_the_outlook_outlasts_them(running, resting):
    stream = learnt()
    for first in range(0, 24, running):
        grow(stream, range(first, first + running)).run(AT_REST, resting)
    assert stream.verdict.state == "stopped"
    assert stream.verdict.outlook.doubling_hours == pytest.approx(DOUBLING, rel=0.25)


def test_a_restart_with_a_corrected_scale_changes_nothing():
    unbroken, restarted = grow(learnt()), grow(learnt(), range(12)).reconfigure(scale=3)
    assert grow(restarted, range(12, 24)).verdict.outlook == unbroken.verdict.outlook


def test_a_repair_ends_the_outlook_and_the_next_fault_has_its_own():
    stream = grow(learnt())
    stream.sensor.take_answer(Answer("repaired", stream.time), DEFAULTS)
    assert stream.verdict.outlook is None
    assert stream.run(SOUND, 3).run(damaged("outer_race", 1), 8).verdict.outlook == Outlook("steady")


def test_the_axis_that_grows_gives_the_outlook_though_another_has_the_stronger_line():
    stream = Stream(**KNOWN)
    for burst in range(-14, 24):
        machines = (SOUND, SOUND) if burst < 0 else (damaged("outer_race", 30), growing(burst - 12))
        stream.send([render(one, seconds=1, start=200 + 7 * burst) for one in machines], axes="x,y")
    assert (stream.verdict.axis, stream.verdict.outlook.trend) == ("x", "growing")


def test_a_steady_fault_stays_a_warning_through_days_of_changing_load_speed_and_gain():
    stream, fault = learnt(), damaged("outer_race", 1)
    trends = set()
    for hour in range(72):
        load, speed = 0.5 - 0.5 * np.cos(2 * np.pi * hour / 24), 0.7 if 30 <= hour < 45 else 1.0
        machine = replace(fault, load=steady(load), speed=steady(speed))
        stream.run(machine, 1, rpm=RPM * speed, gain=1.0 if hour < 55 else 1.3)
        trends.add(stream.verdict.outlook and stream.verdict.outlook.trend)
    assert {status.severity for status in stream.statuses[18:]} == {"warning"}
    assert trends <= {None, "steady"}


def test_a_fault_that_surges_after_its_first_day_is_critical_though_it_then_quietens():
    stream = learnt().run(damaged("outer_race", 0.7), 30)
    assert stream.statuses[-1].severity == "warning"
    stream.run(damaged("outer_race", 2), 4).run(damaged("outer_race", 1.2), 8)
    assert stream.statuses[-1].severity == "critical" and "surged" in stream.verdict.reason
    assert stream.run(damaged("outer_race", 0.7), 7).statuses[-1].severity == "warning"


@pytest.mark.parametrize(("gain", "severity"), [(1, "warning"), (5.5, "critical")])
def test_a_jump_with_no_lines_is_critical_only_if_it_is_loud(gain, severity):
    verdict = learnt(gain=gain).run(rough(16), 6, gain=gain).verdict
    assert (verdict.state, verdict.severity, verdict.outlook) == ("anomalous", severity, Outlook("jumped"))
    assert verdict.levels.rms_g < DEFAULTS.violent_g

"""A condition through time: in streams and bursts, on several axes, and through a restart."""

from itertools import groupby

import numpy as np
import pytest

from agent.core.answers import Answer
from agent.diagnosis.parameters import DEFAULTS
from simulator.synthetic import render
from tests.support.judging import SOUND, Stream, Watch, rough, troubled


def changes(watch, machines):
    conditions = [watch.run(machine, 1, seconds=1, every=3600).judge.conditions.condition for machine in machines]
    return [condition for condition, _ in groupby(conditions)]


def test_one_rough_look_names_nothing_and_a_lasting_one_outlasts_a_calm_look():
    shaken = troubled("unbalance")
    assert changes(Watch(), [SOUND, shaken, SOUND, SOUND, shaken, SOUND]) == [None]
    assert changes(Watch(), [shaken] * 3 + [SOUND, shaken] * 3) == [None, "unbalance"]
    assert changes(Watch(), [shaken] * 3 + [SOUND] * 5) == [None, "unbalance", None]


def test_a_level_that_wavers_about_the_limit_does_not_flap():
    over, under = troubled("unbalance", 0.95), troubled("unbalance", 0.8)
    assert changes(Watch(), [under] * 3) == [None]
    assert changes(Watch(), ([over] * 2 + [under] * 7) * 2) == [None, "unbalance"]


def test_another_cause_must_last_to_replace_it():
    first, second = troubled("unbalance"), troubled("misalignment")
    assert changes(Watch(), [first] * 2 + [second, first] * 4) == [None, "unbalance"]
    assert changes(Watch(), [first] * 2 + [second] * 5) == [None, "unbalance", "misalignment"]


@pytest.mark.parametrize("unit", ["g", "raw"])
def test_a_rise_over_the_baseline_counts_though_it_is_under_the_limit(unit):
    stream = Stream(unit=unit).run(SOUND, 13).run(troubled("misalignment", 0.6), 2)
    assert stream.verdict.condition == "misalignment"
    assert stream.verdict.condition_evidence.rise_db > 10


def test_a_change_of_scale_is_no_rise():
    stream = Stream(unit="raw").run(SOUND, 13).reconfigure(scale=30.0).run(SOUND, 4)
    assert stream.verdict.condition_evidence is None


def test_friction_explains_the_baselines_alarm_and_leaves_it_open():
    verdict = Stream().run(SOUND, 13).run(rough(14), 4).verdict
    assert (verdict.state, verdict.severity, verdict.condition) == ("anomalous", "warning", "friction")
    assert "above its baseline in one band" in verdict.reason


def test_it_stays_through_a_stop_and_a_restart():
    stream = Stream().run(troubled("looseness"), 2, rpm=1780)
    before = stream.verdict
    assert stream.reconfigure().verdict == before
    verdict = stream.run(SOUND, 6, gain=0.001, rpm=0).verdict
    assert (verdict.state, verdict.condition) == ("stopped", "looseness")


def test_a_change_on_any_axis_is_one_event(monkeypatch):
    stream, events = Stream(), []
    collect = stream.fleet.collect
    monkeypatch.setattr(stream.fleet, "collect", lambda **how: events.extend(collect(**how)))
    shaken = (SOUND, troubled("misalignment"), troubled("misalignment", 0.9))
    for number, machines in enumerate([(SOUND,) * 3] * 2 + [shaken] * 3 + [(SOUND,) * 3] * 5):
        stream.send(np.stack([render(machine, seconds=1, start=number) for machine in machines]), axes="x,y,z")
    _, raised, cleared = events
    assert raised.type == cleared.type == "bearingwatch.condition.changed"
    assert (raised.verdict.condition, raised.verdict.condition_evidence.axis) == ("misalignment", "y")
    assert (cleared.verdict.state, cleared.verdict.condition) == ("healthy", None)


def test_a_dismissed_one_comes_back_only_if_it_grows():
    stream = Stream().run(troubled("unbalance"), 2)
    assert stream.sensor.take_answer(Answer("dismissed", stream.time), DEFAULTS).verdict.condition is None
    assert stream.reconfigure().run(troubled("unbalance", 1.3), 3).verdict.condition is None
    assert stream.run(troubled("unbalance", 2.5), 2).verdict.condition == "unbalance"

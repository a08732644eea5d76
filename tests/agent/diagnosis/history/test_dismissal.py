import json
from dataclasses import replace

import pytest

from agent.core.answers import Answer
from agent.diagnosis.history.dismissal import Symptoms
from simulator.synthetic.draw import random_machine
from simulator.synthetic.machine import Cavitation
from tests.support.judging import RPM, SOUND, Stream, damaged, impacts, rough, signal_of
from tests.support.streams import cwru_tail

OUTER = damaged("outer_race")


def dismiss(stream):
    """Through a restart on either side, so that all that it rests on must have been stored."""
    stream.reconfigure()
    event = stream.fleet.answer("pump", Answer("dismissed", stream.time, "the new valve"))
    stream.reconfigure().statuses[:] = [stream.sensor.status] * len(stream.statuses)
    return event


def learnt():
    return Stream(bearing="6205", rpm=RPM).run(SOUND, 14)


@pytest.mark.parametrize("history", [0, 14])
@pytest.mark.parametrize("part", ["outer_race", "inner_race"])
def test_dismissed_lines_stay_away_until_they_grow(part, history):
    stream = Stream(bearing="6205", rpm=RPM).run(SOUND, history).run(damaged(part), 4)
    assert stream.verdict.fault == part
    event = dismiss(stream)
    assert (event.type, event.verdict.state) == ("bearingwatch.fault.cleared", "healthy")
    assert stream.run(damaged(part), 20).states == ["healthy"]
    assert "dismissed" in stream.verdict.reason
    assert stream.run(damaged(part, 5.0), 5).verdict.fault == part


@pytest.mark.parametrize(("seed", "part"), [(5, "ball"), (9, "outer_race"), (33, "outer_race")])
def test_steady_damage_stays_dismissed_though_its_rows_wander_and_add_up(seed, part):
    machine = random_machine(seed)
    stream = Stream(bearing=machine.bearing, rpm=machine.rpm).run(machine, 15).run(damaged(part, 2.0, machine), 6)
    assert stream.verdict.severity
    dismiss(stream)
    assert not any(status.severity for status in stream.run(damaged(part, 2.0, machine), 35).statuses)


def test_a_dismissed_rise_keeps_the_baseline_and_is_back_only_while_it_is_higher():
    stream = learnt().run(rough(9), 5)
    assert stream.verdict.state == "anomalous"
    dismiss(stream)
    assert stream.run(rough(9), 8).run(SOUND, 8).run(rough(9), 8, gain=1.4).states == ["healthy"]
    assert stream.verdict.baseline.rise_db > 9
    assert stream.run(rough(15), 4).verdict.state == "anomalous"
    assert "grown since" in stream.verdict.reason
    assert stream.run(rough(9), 8).verdict.state == "healthy"


def test_violent_growth_is_suspect_at_once_and_critical_by_the_second_look():
    stream = learnt().run(OUTER, 4)
    dismiss(stream)
    assert stream.run(damaged("outer_race", 12), 1).verdict.state == "suspect"
    assert "above what was dismissed" in stream.verdict.reason
    assert stream.reconfigure().run(damaged("outer_race", 12), 1).sensor.status == ("fault", "outer_race", "critical")


def test_one_loud_look_brings_no_dismissed_alarm_back():
    stream = learnt().run(OUTER, 4)
    dismiss(stream)
    assert stream.run(rough(25, OUTER), 1).run(OUTER, 5).states == ["healthy", "suspect", "healthy"]


def test_growth_that_lifts_the_low_end_too_is_not_all_put_down_to_load():
    stream = learnt().run(damaged("outer_race", 8), 4)
    dismiss(stream)
    assert stream.run(damaged("outer_race", 8), 4, gain=10 ** (6 / 20)).states == ["healthy"]
    assert stream.run(damaged("outer_race", 8), 4, gain=10 ** (7.6 / 20)).verdict.fault == "outer_race"


@pytest.mark.parametrize(("noisy", "since"), [(2, 4), (10, 30)])
def test_a_noise_that_has_passed_is_not_dismissed_along_with_the_damage(noisy, since):
    stream = learnt().run(OUTER, 4).run(replace(OUTER, cavitation=Cavitation(0.8)), noisy).run(OUTER, since)
    dismiss(stream)
    assert stream.run(damaged("outer_race", 4.5), 4).verdict.fault == "outer_race"


def test_a_noise_that_comes_and_goes_is_dismissed_though_it_is_quiet_just_then():
    stream = learnt()
    for _ in range(5):
        stream.run(rough(12), 3).run(SOUND, 1)
    assert stream.verdict.severity
    dismiss(stream)
    assert stream.run(rough(12), 5).states == ["healthy"]


def test_a_dismissed_alarm_comes_back_as_bad_as_if_it_had_been_left_open():
    left_open, dismissed = learnt(), learnt()
    for burst in range(30):
        for stream in (left_open, dismissed):
            stream.run(damaged("outer_race", 2 ** (burst / 10)), 1)
        if burst == 14:
            assert dismissed.verdict.severity == "warning"
            assert dismiss(dismissed).verdict.outlook is None
    assert {status.severity for status in dismissed.statuses} == {None, "critical"}
    assert dismissed.verdict.outlook == left_open.verdict.outlook
    assert dismissed.verdict.outlook.trend == "growing"


def test_a_fault_has_a_course_of_its_own_once_a_dismissed_noise_has_gone():
    stream = learnt().run(rough(12), 5)
    dismiss(stream)
    assert stream.run(SOUND, 28).run(OUTER, 5).sensor.status == ("fault", "outer_race", "warning")
    assert stream.sensor.axes[""].judge.outlook.course.seconds < 5 * 3600


def test_damage_is_found_beside_a_dismissed_rise():
    stream = learnt().run(rough(9), 5)
    dismiss(stream)
    assert stream.run(rough(9, damaged("inner_race", 1.0)), 5).verdict.fault == "inner_race"


def test_another_part_is_named_beside_a_stronger_dismissed_row():
    stream = learnt()

    def run(machine, bursts):
        for _ in range(bursts):
            knocking = impacts(3.585 * RPM / 60, seconds=1.0, level=0.08)
            stream.send(signal_of(machine, seconds=1.0, start=7.0 * len(stream.statuses)) + knocking)
        return stream.verdict

    assert run(SOUND, 4).fault == "outer_race"
    dismiss(stream)
    assert run(SOUND, 5).state == "healthy"
    assert run(damaged("inner_race"), 8).fault == "inner_race"
    assert all(status.fault != "outer_race" for status in stream.statuses)


def test_a_dismissed_row_follows_the_speed():
    stream = Stream(bearing="6205").run(SOUND, 14, rpm=RPM).run(OUTER, 4, rpm=RPM)
    dismiss(stream)
    assert stream.run(replace(OUTER, rpm=1400), 15, rpm=1400).states == ["healthy"]


def test_an_alarm_can_be_dismissed_while_the_machine_stands():
    stream = learnt().run(OUTER, 4).run(SOUND, 2, gain=0.001, rpm=0)
    assert stream.sensor.status[:2] == ("stopped", "outer_race")
    assert dismiss(stream).verdict.state == "stopped"
    assert stream.run(OUTER, 6).states == ["stopped", "healthy"]


def test_an_alarm_of_which_no_look_was_noted_is_dismissed_as_the_next_look_shows_it():
    stream = learnt().run(OUTER, 4)
    stream.sensor.axes[""].judge.dismissal.shown = Symptoms()  # as the first release's checkpoints have it
    dismiss(stream)
    assert stream.run(OUTER, 8).states == ["healthy"]


def test_dismissing_nothing_blunts_nothing():
    stream = learnt()
    assert dismiss(stream).type == "bearingwatch.state.changed"
    assert stream.run(OUTER, 2).verdict.fault == "outer_race"


def test_the_classifier_passes_over_a_dismissed_finding_and_no_other(data):
    stream = Stream(model="tfrcnn-small")

    def run(condition, bursts, gain=1.0):
        for _ in range(bursts):
            stream.send(gain * cwru_tail(data, condition).read()[0])
        return stream.sensor.axes[""].judge.classifier.part

    assert run("inner_race", 2) == "inner_race"
    dismiss(stream)
    assert run("inner_race", 4) is None
    assert stream.states == ["healthy"]
    assert run("inner_race", 5, gain=3.0) == "inner_race"
    dismiss(stream)
    assert run("outer_race", 3) == "outer_race"


def test_a_repair_says_so_though_nothing_changes_and_ends_a_dismissal():
    stream = learnt().run(OUTER, 4)
    dismiss(stream)
    stream.fleet.answer("pump", Answer("repaired", stream.time))
    answer = Answer("repaired", stream.time + 1, "spalled", "outer_race")
    data = json.loads(stream.fleet.answer("pump", answer).encode())["data"]
    assert (data["previous"], data["state"]) == ("unknown", "unknown")
    assert data["answer"] == {
        "kind": "repaired",
        "time": answer.time,
        "note": "spalled",
        "found": "outer_race",
        "maybe_elsewhere": False,
    }
    assert stream.reconfigure().sensor.answer == answer
    assert (
        data["reason"]
        == stream.verdict.reason
        == "Repaired, and outer race damage was found; the baseline starts anew."
    )
    assert stream.run(OUTER, 3).verdict.fault == "outer_race"

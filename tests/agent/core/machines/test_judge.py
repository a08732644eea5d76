from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.core.machines.judge import judge_machine
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis.verdict import (
    BaselineEvidence,
    ConditionEvidence,
    DefectLine,
    LinesEvidence,
    RowEvidence,
    Verdict,
)

NEW = MachineVerdict("pump")
PACE, NOW = 600.0, 100_000.0
SHAFT_HZ = 25.0


def quiet(sensor, *, time=NOW, state="healthy", **changes):
    verdict = Verdict(state, None, None, "", baseline=BaselineEvidence(1.0, 0.5))
    return Summary(sensor, "pump", verdict, time=time, quiet_at=time, pace=PACE, age=time, **changes)


def alarmed(sensor, order=3.58, *, own=3.58, rise=10.0, time=NOW, since=NOW - 10 * PACE, severity="warning", **changes):
    """It hears a row at `order`, and its own bearing's outer race is at `own`, if that is known."""
    fits = "outer_race" if order and own and abs(order / own - 1) < 0.02 else None
    lines = LinesEvidence(
        rpm=60 * SHAFT_HZ,
        lines=(DefectLine("outer_race", own * SHAFT_HZ, None, 0.0, 0),) if own else (),
        row=order and RowEvidence(order * SHAFT_HZ, order, 25.0),
        bearing=own and "6205",
    )
    baseline = BaselineEvidence(1.0, rise)
    verdict = Verdict("fault" if fits else "anomalous", fits, severity, "", defect_lines=lines, baseline=baseline)
    summary = Summary(sensor, "pump", verdict, time, since, quiet_at=NOW - 20 * PACE, fits=fits, pace=PACE, age=time)
    return replace(summary, **changes)


def with_baseline(summary, baseline):
    return replace(summary, verdict=replace(summary.verdict, baseline=baseline))


def judged(*rounds, **options):
    verdict = NEW
    for sensors in rounds:
        verdict = judge_machine(verdict, sensors, **options)
    return verdict


@pytest.mark.parametrize(
    ("neighbour", "ground"),
    [
        (alarmed("b", own=3.05, rise=14.0), "fit its geometry"),
        (alarmed("b", since=NOW, quiet_at=NOW - PACE), "came there first"),
        (alarmed("b", rise=5.0), "strongest there against each sensor's own history"),
        (alarmed("b", 4.58, own=4.58, rise=5.0), "strongest"),
        (alarmed("b", None, rise=5.0), "strongest"),
    ],
    ids=["geometry", "first", "strongest", "a sideband", "no row"],
)
def test_each_ground_names_the_source_by_itself(neighbour, ground):
    verdict = judged([alarmed("a"), neighbour])
    assert (verdict.damaged_at, verdict.candidates, verdict.damage[0].heard_at) == (("a",), (), ("b",))
    assert ground in verdict.reason


def test_the_part_and_the_severity_are_the_sources():
    neighbour = alarmed("b", own=3.05, severity="critical")
    verdict = judged([alarmed("a"), neighbour])
    assert (verdict.state, verdict.severity, verdict.damage[0].fault) == ("fault", "warning", "outer_race")


def test_a_second_source_is_blamed_for_its_own_part_and_not_for_the_one_that_it_heard():
    second = alarmed("b", 5.2, own=5.2, fits="inner_race")  # its verdict still names the outer race
    assert [one.fault for one in judged([alarmed("a"), second]).damage] == ["outer_race", "inner_race"]


def test_two_rows_are_two_bearings():
    verdict = judged([alarmed("a"), alarmed("b", own=3.05, rise=4.0), alarmed("c", 5.2, own=5.2, rise=3.0)])
    assert verdict.damaged_at == ("a", "c")


def test_a_latecomer_that_overtakes_its_source_has_a_fault_of_its_own():
    late = alarmed("b", rise=4.0, since=NOW, quiet_at=NOW - PACE)
    grown = with_baseline(late, BaselineEvidence(1.0, 18.0))
    assert judged([alarmed("a"), late]).damaged_at == ("a",)
    assert judged([alarmed("a"), late], [alarmed("a"), grown]).damaged_at == ("a", "b")


@pytest.mark.parametrize(
    ("sensors", "words"),
    [
        ([alarmed("a"), alarmed("b", rise=9.0)], "nothing shows which"),
        ([alarmed("a", own=3.05), alarmed("b", own=4.2, rise=2.0)], "fit no bearing"),
    ],
)
def test_where_it_cannot_tell_it_lists_the_candidates(sensors, words):
    verdict = judged(sensors)
    assert (verdict.damaged_at, verdict.candidates, verdict.waiting_for) == ((), ("a", "b"), ())
    assert words in verdict.reason


def test_beside_a_silent_sensor_only_geometry_names_a_bearing():
    deaf = quiet("b", state="silent", time=0.0, orders=((3.05, 3.05), (4.95, 4.95)))
    assert judged([alarmed("a"), deaf]).damaged_at == ("a",)
    assert judged([alarmed("a", 3.05, own=3.05), deaf]).candidates == ("a",)
    assert judged([alarmed("a", own=None), deaf]).candidates == ("a",)


def test_a_rise_from_unbalance_blames_no_bearing():
    shaken = alarmed("a", None)
    verdict = replace(shaken.verdict, condition="unbalance", condition_evidence=ConditionEvidence("velocity", 3.0))
    machine = judged([replace(shaken, verdict=verdict), quiet("b")])
    assert (machine.state, machine.damaged_at, machine.condition) == ("anomalous", (), "unbalance")
    assert machine.reason.startswith("There is an alarm")


def test_without_an_alarm_the_condition_leads_the_reason():
    calm = quiet("a")
    verdict = replace(calm.verdict, condition="unbalance", condition_evidence=ConditionEvidence("velocity", 3.0))
    assert judged([replace(calm, verdict=verdict)]).reason.startswith("The vibration at a is high")


@pytest.mark.parametrize(("band_hz", "damaged_at"), [((0.0, 375.0), ()), ((3000.0, 3375.0), ("a",))])
def test_a_rise_without_a_row_is_a_bearings_only_where_impacts_ring(band_hz, damaged_at):
    risen = with_baseline(alarmed("a", None), BaselineEvidence(1.0, 10.0, band_hz))
    assert judged([risen, quiet("b")]).damaged_at == damaged_at


def test_a_weak_stray_row_is_no_second_fault():
    stray = alarmed("b", 5.2, own=None, rise=2.0)
    lines = replace(stray.verdict.defect_lines, row=RowEvidence(5.2 * SHAFT_HZ, 5.2, 12.0))
    verdict = judged([alarmed("a"), replace(stray, verdict=replace(stray.verdict, defect_lines=lines))])
    assert (verdict.damaged_at, verdict.candidates) == (("a",), ())


@pytest.mark.parametrize(("speed_varies", "damaged_at"), [(False, ("a", "b")), (True, ("a",))])
def test_the_same_order_at_another_speed_is_another_shafts_unless_the_speed_varies(speed_varies, damaged_at):
    slow = alarmed("b", rise=4.0, speed_varies=speed_varies)
    lines = replace(slow.verdict.defect_lines, rpm=910.0, row=RowEvidence(3.58 * 910 / 60, 3.58, 25.0))
    slow = replace(slow, verdict=replace(slow.verdict, defect_lines=lines))
    assert judged([alarmed("a"), slow]).damaged_at == damaged_at


def test_a_sensor_that_merely_sends_first_is_not_blamed():
    early = [alarmed("a", rise=5.0, since=NOW), quiet("b", time=NOW - 300)]
    both = [early[0], alarmed("b", time=NOW + 300, since=NOW + 300, quiet_at=NOW - 300)]
    again = [replace(early[0], time=NOW + 600), both[1]]
    assert (judged(early).damaged_at, judged(early).waiting_for) == ((), ("b",))
    assert judged(early, both).waiting_for
    assert judged(early, both, again).damaged_at == ("b",)


@pytest.mark.parametrize(
    "alarm", [alarmed("a", since=NOW - 3 * PACE), alarmed("a", since=NOW, severity="critical")], ids=["old", "critical"]
)
def test_it_does_not_keep_an_alarm_back_for_a_sensor_that_lags(alarm):
    verdict = judged([alarm, quiet("b", time=NOW - 50 * PACE)])
    assert (verdict.damaged_at, verdict.candidates, verdict.waiting_for) == ((), ("a",), ())


def test_a_sensor_that_has_never_sent_is_awaited_only_while_the_others_are_new():
    assert judged([alarmed("a", since=NOW, age=PACE)], unheard=["b"]).waiting_for == ("b",)
    assert judged([alarmed("a", since=NOW)], unheard=["b"]).damaged_at == ("a",)


DAMAGED = [alarmed("a"), alarmed("b", rise=4.0)]


def later(rounds, *, dismissed=False, **changes):
    """The source is quiet again, and its neighbour is not."""
    time = NOW + rounds * PACE
    return [quiet("a", time=time, dismissed=dismissed), alarmed("b", rise=4.0, time=time, **changes)]


def test_a_neighbour_that_is_slow_to_clear_after_the_repair_is_not_blamed():
    verdict = judged(DAMAGED, later(1), *(later(rounds, fading=True) for rounds in range(2, 30)))
    assert (verdict.state, verdict.severity, [one.sensor for one in verdict.leftovers]) == ("healthy", None, ["b"])
    assert not judge_machine(verdict, [quiet("a"), quiet("b")]).leftovers


def test_a_neighbour_that_goes_on_after_the_repair_is_blamed_but_not_after_a_dismissal():
    assert judged(DAMAGED, later(1), later(5)).damaged_at == ("b",)
    assert judged(DAMAGED, later(1, dismissed=True), later(50, dismissed=True)).severity is None


def test_a_neighbour_of_a_dismissed_source_is_heard_again_if_it_grows_or_changes():
    for source, neighbour in (
        (later(5, dismissed=True)[0], alarmed("b", rise=14.0, time=NOW + 5 * PACE)),
        (later(5, dismissed=True)[0], alarmed("b", rise=4.0, severity="critical", time=NOW + 5 * PACE)),
        (later(5, dismissed=True)[0], alarmed("b", 5.2, own=5.2, rise=4.0, time=NOW + 5 * PACE)),
    ):
        assert judged(DAMAGED, later(1, dismissed=True), [source, neighbour]).damaged_at == ("b",)


def test_a_neighbour_is_not_blamed_for_the_growth_of_a_dismissed_source():
    source, _ = later(5, dismissed=True)
    source = with_baseline(replace(source, quiet_at=None), BaselineEvidence(1.0, 20.0))
    verdict = judged(DAMAGED, later(1, dismissed=True), [source, alarmed("b", rise=14.0, time=source.time)])
    assert (verdict.damaged_at, verdict.candidates) == ((), ("a", "b"))


times = st.integers(-30, 0).map(lambda rounds: NOW + rounds * PACE / 3)
orders = st.sampled_from([None, 3.05, 3.58, 4.58, 5.41])
kinds = st.one_of(
    st.builds(quiet, st.just(""), time=times, state=st.sampled_from(["healthy", "silent", "stopped", "suspect"])),
    st.builds(alarmed, st.just(""), orders, own=orders, rise=st.floats(0, 30), time=times, fading=st.booleans()),
)
machines = st.lists(kinds, min_size=4, max_size=4).map(
    lambda sensors: [replace(one, sensor=name) for name, one in zip("abcd", sensors, strict=True)]
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(machines, min_size=1, max_size=3), st.randoms())
def test_every_alarm_is_accounted_for_whatever_the_order_of_the_sensors(rounds, random):
    verdict = judged(*rounds)
    assert verdict == judged(*(random.sample(sensors, len(sensors)) for sensors in rounds))
    heard = {name for damage in verdict.damage for name in damage.heard_at}
    placed = {*verdict.damaged_at, *heard, *verdict.candidates, *(one.sensor for one in verdict.leftovers)}
    assert placed >= {one.sensor for one in rounds[-1] if one.verdict.severity}
    assert bool(verdict.severity) == bool(verdict.damaged_at or verdict.candidates)
    assert set(verdict.damaged_at).isdisjoint(verdict.candidates)

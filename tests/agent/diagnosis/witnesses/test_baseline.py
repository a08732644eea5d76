from dataclasses import replace

import pytest

from simulator.synthetic import Fault, steady
from tests.support.judging import SOUND, Watch, damaged, rough, signal_of

HEALTHY, ANOMALOUS = ("healthy", None), ("anomalous", None)


def learnt(**options):
    return Watch(bearing=None).run(SOUND, 22, **options)


def test_it_needs_neither_speed_nor_geometry_and_says_where_the_rise_is():
    watch = learnt(tacho=False).run(rough(8), 4, tacho=False)
    evidence = watch.judge.verdict().baseline
    assert watch.story == [HEALTHY, ANOMALOUS]
    assert evidence.band_hz == pytest.approx((2600, 2600), abs=400) and evidence.rise_db > 3


def test_it_hears_no_moderate_change_until_learnt():
    watch = Watch(bearing=None).run(SOUND, 6).run(rough(8), 4)
    assert watch.story == [HEALTHY] and watch.judge.verdict().baseline.learnt == pytest.approx(0.5)


@pytest.mark.parametrize(("seconds", "every"), [(0.1, 10), (1, 600), (4, 10800)])
def test_bursts_of_any_usual_cadence_are_learnt_and_judged(seconds, every):
    watch = Watch(bearing=None, learn=600).run(SOUND, 8, seconds=seconds, every=every, tacho=False)
    assert watch.judge.verdict().baseline.learnt < 1  # too few looks, however long they took
    watch.run(SOUND, 60 if every == 10 else 6, seconds=seconds, every=every, tacho=False)
    watch.run(rough(12), 5, seconds=seconds, every=every, tacho=False)
    assert watch.story == [HEALTHY, ANOMALOUS]


@pytest.mark.parametrize("tacho", [True, False])
@pytest.mark.parametrize("change", [{"speed": steady(1.6)}, {"speed": steady(0.5)}, {"load": steady(4.0)}])
def test_a_change_of_speed_or_load_alone_raises_no_alarm(change, tacho):
    assert learnt(tacho=tacho).run(replace(SOUND, **change), 8, tacho=tacho).story == [HEALTHY]


@pytest.mark.parametrize("tacho", [False, True])
def test_one_tone_is_enough_to_follow_a_drive_under_its_nameplate(tacho):
    motor = replace(SOUND, harmonics=(0.05,))
    watch = Watch(bearing=None).run(motor, 22, tacho=tacho)
    for start in range(5):
        watch.see(
            signal_of(rough(6, replace(motor, speed=steady(0.7))), seconds=3, start=start),
            rpm=SOUND.rpm if tacho else None,
        )
    assert watch.story == [HEALTHY] and [round(one.speed, 2) for one in watch.judge.baseline.baselines] == [1, 0.7]


def test_a_passing_disturbance_raises_no_alarm():
    assert learnt().run(rough(12), 2).run(SOUND, 4).story == [HEALTHY]


def test_a_slow_decline_is_not_absorbed():
    watch = Watch(bearing=None, learn=86400)
    for day in range(30):
        watch.run(rough(max(day - 2, 0) / 4), 4, seconds=1, every=6 * 3600)
    assert watch.story == [HEALTHY, ANOMALOUS]


def test_a_fault_that_was_there_from_the_start_is_not_hidden():
    assert Watch().run(damaged("outer_race", 4), 30).story == [("fault", "outer_race")]


def test_a_repaired_machine_is_neither_at_rest_nor_measured_against_its_damaged_self():
    watch = Watch().run(damaged("outer_race", 15), 25).run(SOUND, 30)
    assert watch.story == [("fault", "outer_race"), HEALTHY]
    assert watch.run(rough(8), 4).story[-1] == ANOMALOUS


def test_a_sudden_failure_while_learning_is_not_learnt():
    assert Watch(bearing=None, learn=3600).run(SOUND, 12).run(rough(15), 15).story == [HEALTHY, ANOMALOUS]


def test_an_alarm_is_neither_cleared_nor_learnt_at_a_new_speed():
    watch = learnt().run(rough(8), 4).run(replace(rough(8), speed=steady(0.8)), 35)
    assert watch.story == [HEALTHY, ANOMALOUS]


@pytest.mark.parametrize("change", [{"unit": "raw", "gain": 1000}, {"unit": "raw", "gain": 0.001}, {}])
def test_a_changed_unit_or_rate_neither_alarms_nor_costs_the_baseline(change):
    watch = learnt().run(SOUND if change else replace(SOUND, rate=25600), 6, **change)
    assert watch.story == [HEALTHY]
    assert watch.run(rough(8), 4, **change).status.state == "anomalous"


def test_a_row_too_weak_on_its_own_names_the_part_if_it_is_new():
    weak = replace(SOUND, fault=Fault("outer_race", strength=0.45))
    assert Watch(learn=86400).run(weak, 12, seconds=1).status.fault is None
    assert Watch(learn=20).run(SOUND, 22, seconds=1).run(weak, 12, seconds=1).status.fault == "outer_race"

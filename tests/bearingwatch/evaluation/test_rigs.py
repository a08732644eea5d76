"""The figures on the real recordings, which may get better but not worse.

For speed the classifier sits out: it is familiar with none of the rigs that the command gives it.
"""

import pytest

from bearingwatch.evaluation.rigs.data import LIFE_CASES, RECORD_CASES, read_rigs
from bearingwatch.evaluation.rigs.figures import score
from bearingwatch.evaluation.rigs.judges import Core
from bearingwatch.evaluation.rigs.scorecard import disturb_speed

# At least: damaged with an alarm, with the right part, and sound called healthy.
AT_LEAST = {"geometry and speed": (103, 98, 140), "speed only": (100, 85, 145), "nothing": (90, 55, 145)}
# At most: wrong parts, damaged called healthy, and sound with an alarm.
AT_MOST = {"geometry and speed": (0, 26, 0), "speed only": (0, 34, 0), "nothing": (0, 36, 0)}
# The latest burst for the first alarm, with everything given and with nothing.
ALARM_BY = {
    "ims-bearing-1": (534, 534),
    "xjtu-1_1": (75, 75),
    "femto-1_1": (1600, 1600),
    "femto-1_2": (458, 458),
    "femto-2_1": (876, 876),
    "femto-2_2": (198, 198),
    "femto-3_1": (494, 494),
    "femto-3_2": (1444, 1444),
}
NEIGHBOURS = ("ims-bearing-2", "ims-bearing-3", "ims-bearing-4")
EARLY, WITHDRAWN = {"femto-2_2"}, {"femto-1_2"}


@pytest.fixture(scope="module")
def rigs(data):
    if not all((data / name).is_file() for name in ("more-recordings.csv", "more-lives.csv")):
        pytest.skip("the figures are those of all four manifests")
    return read_rigs(data)


@pytest.fixture(scope="module")
def figures(rigs):
    return score(Core(), rigs)


@pytest.mark.parametrize("given", RECORD_CASES)
def test_the_figures_on_the_records_hold(figures, given):
    damaged, sound = figures.records[given].total.damaged, figures.records[given].total.sound
    alarms, right_parts, vouched_for = AT_LEAST[given]
    wrong_parts, overlooked, false_alarms = AT_MOST[given]
    assert (damaged.records, sound.records) == (152, 159)
    assert damaged.alarm >= alarms and damaged.right_part >= right_parts and sound.healthy >= vouched_for
    assert damaged.wrong_part <= wrong_parts and damaged.healthy <= overlooked and sound.alarm <= false_alarms


@pytest.mark.parametrize("given", RECORD_CASES)
def test_the_diesel_and_the_gearbox_raise_no_alarm_and_the_field_bearings_are_listed(figures, given):
    records = figures.records[given]
    alarms = {rig: (counts.alarm, counts.records) for rig, counts in records.unlabelled.items()}
    assert alarms == {"diesel": (0, 12), "gearbox": (0, 10)}
    assert len(records.others) == 3 and "field/planet.npy" in records.others


@pytest.mark.parametrize("given", LIFE_CASES)
def test_every_life_alarms_in_time_and_the_neighbours_stay_quiet_for_longer(figures, given):
    lives, case = figures.lives[given], LIFE_CASES.index(given)
    assert lives.keys() == {*ALARM_BY, *NEIGHBOURS}
    late = [sensor for sensor, by in ALARM_BY.items() if (lives[sensor].first_alarm or 1e9) > by[case]]
    assert not late
    assert {sensor for sensor, life in lives.items() if life.early} <= EARLY
    assert {sensor for sensor, life in lives.items() if life.withdrawals} <= WITHDRAWN
    assert all(lives[sensor].first_alarm is None or lives[sensor].first_alarm >= 700 for sensor in NEIGHBOURS)


@pytest.mark.parametrize("given", LIFE_CASES)
def test_every_life_is_critical_before_its_end_and_the_long_one_neither_early_nor_late(figures, given):
    lives = figures.lives[given]
    assert all((lives[sensor].first_critical or 1e9) < lives[sensor].last - 10 for sensor in ALARM_BY)
    ims, bursts_an_hour = lives["ims-bearing-1"], 6
    assert ims.first_alarm + 24 * bursts_an_hour < ims.first_critical < ims.last - 14 * bursts_an_hour


def test_the_outer_races_that_fail_are_named(figures):
    ims, xjtu = (figures.lives["geometry and speed"][sensor] for sensor in ("ims-bearing-1", "xjtu-1_1"))
    assert ims.part == xjtu.part == "outer_race" and ims.first_named <= 539 and xjtu.first_named <= 77


def test_nine_faults_in_ten_survive_a_slightly_wrong_or_a_swept_speed(rigs):
    core = Core()
    named = [
        record for record in rigs.records[::5] if record.entry.label and core.record(record).fault == record.entry.label
    ]
    disturbed = disturb_speed(core, named)
    for how in ("stated 3% low", "stated 3% high", "swept by 30%"):
        assert disturbed[how].damaged.right_part >= 0.9 * len(named) > 15

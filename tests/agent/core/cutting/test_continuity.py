import numpy as np
import pytest

from agent.core.cutting.continuity import Continuity
from agent.core.frames.frame import Frame


def frame(index, *, time=None, samples=100, **fields):
    signal = np.full((1, samples), index, np.float32)
    return Frame("pump", 1000 + (index / 10 if time is None else time), 1000.0, signal, **fields)


def steps(frames, continuity=None):
    continuity = continuity or Continuity()
    return [continuity.place(each) for each in frames][1:]


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ([0, 1, 2], ["next", "next"]),
        ([0, 2, 3], ["gap", "next"]),
        ([0, 1, 1, 0, 2], ["next", "repeat", "repeat", "next"]),
        ([0, 2, 1, 3], ["gap", "out_of_order", "next"]),
        ([5000, 0, 1], ["restart", "next"]),
    ],
)
def test_gaps_repeats_and_late_frames_are_told_apart(order, expected, numbered):
    assert steps(frame(index, sequence=index if numbered else None) for index in order) == expected


def test_jitter_and_drift_are_no_gaps():
    jitter = np.random.default_rng(0).uniform(-0.03, 0.03, 20_000)
    assert set(steps(frame(i, time=i / 10 * 1.0005 + late) for i, late in enumerate(jitter))) == {"next"}


def test_a_sequence_outranks_the_clock():
    times = [0, 9e4, -500, -500, 3, 500, 9e5]
    assert set(steps(frame(i, time=time, sequence=i) for i, time in enumerate(times))) == {"next"}


def test_numbered_bursts_are_told_apart_from_the_third_on():
    times = [start + i / 10 for start in (0, 600, 900, 4000) for i in range(2)]
    assert steps(frame(i, time=time, sequence=i) for i, time in enumerate(times))[3:] == ["gap", "next"] * 2


def test_a_counter_that_starts_again_without_a_time_loses_no_frames():
    frames = (frame(i, time=0, sequence=n, timed=False) for i, n in enumerate([0, 1, 2, 0, 1]))
    assert steps(frames) == ["next", "next", "restart", "next"]


def test_jitter_longer_than_a_frame_is_learnt():
    jitter = np.random.default_rng(0).uniform(-0.025, 0.025, 2000)
    found = steps(frame(i, time=i / 100 + late, samples=10) for i, late in enumerate(jitter))
    assert set(found[50:]) == {"next"}


def test_a_counter_that_starts_again_loses_no_frames():
    assert steps(frame(i, sequence=n) for i, n in enumerate([7, 8, 0, 1])) == ["next", "restart", "next"]


def test_frames_sent_faster_than_real_time_without_a_time_are_continuous():
    assert set(steps(frame(i, time=i // 7 / 1000, timed=False) for i in range(500))) == {"next"}


def test_one_wild_time_does_not_cost_the_frames_after_it():
    assert steps([frame(0), frame(1, time=1e9), frame(2), frame(3)]) == ["gap", "restart", "next"]


def test_the_cadence_of_bursts_is_the_rest_between_them():
    continuity = Continuity()
    steps((frame(10 * burst + i, time=600 * burst + i / 10) for burst in range(3) for i in range(10)), continuity)
    assert continuity.cadence == pytest.approx(599.1)


LEAPS = [1.8e9, 30 * 86400, 2 * 86400, -3600, -1.8e9]


def cadence_after(times):
    continuity = Continuity()
    steps((frame(i, time=time) for i, time in enumerate(times)), continuity)
    return continuity.cadence


def bursts(starts):
    return [start + i / 10 for start in starts for i in range(40)]


@pytest.mark.parametrize("leap", LEAPS)
@pytest.mark.parametrize("after", [1, 100])
def test_a_continuous_sensor_that_sets_its_clock_keeps_its_cadence(leap, after):
    assert cadence_after(i / 10 + leap * (i >= 100) for i in range(100 + after)) == pytest.approx(0.1, rel=1e-3)


@pytest.mark.parametrize("leap", [*LEAPS, 86400, 3600, -500])
@pytest.mark.parametrize(("before", "count"), [(1, 3), (2, 3), (1, 4), (3, 4), (7, 8)])
def test_a_burst_sensor_that_sets_its_clock_is_neither_overdue_early_nor_waited_for_long(leap, before, count):
    cadence = cadence_after(bursts(600 * burst + leap * (burst >= before) for burst in range(count)))
    assert 600 / 3 < cadence <= 600 * 3 if count == 3 else cadence == pytest.approx(596.1)


@pytest.mark.parametrize("leap", LEAPS)
def test_two_bursts_with_a_leap_between_them_show_no_cadence(leap):
    assert cadence_after(bursts([0, 600 + leap])) is None


def test_a_clock_that_is_lost_and_set_again_and_again_is_never_a_cadence():
    assert cadence_after(i / 10 + 1.8e9 * (i // 100 % 2) for i in range(600)) == pytest.approx(0.1, rel=1e-3)


@pytest.mark.parametrize(("days", "count"), [(1, 2), (7, 3)])
def test_rare_bursts_have_their_cadence(days, count):
    assert cadence_after(bursts(burst * days * 86400 for burst in range(count))) == pytest.approx(days * 86400, abs=5)


def test_an_outage_does_not_change_the_cadence_of_a_continuous_sensor():
    continuity = Continuity()
    steps((frame(i, time=i / 10 + 3600 * (i >= 2000)) for i in range(2002)), continuity)
    assert continuity.cadence == pytest.approx(0.1)

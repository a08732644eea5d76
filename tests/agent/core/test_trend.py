import numpy as np
import pytest

from agent.config.sensors import SensorConfig
from agent.core.fleet import Fleet
from agent.core.frames.frame import Frame
from agent.core.trend import MOST_POINTS, YEAR, Trend, TrendPoint
from agent.state.checkpoint import decode_checkpoint, encode_checkpoint
from simulator.synthetic import render
from tests.support.judging import RATE, RPM, SOUND, damaged

HOUR, DAY = 3600, 86400


def point(time, state="healthy"):
    return TrendPoint(time, 0.1, 3.0, None, 1.5, state, 12.0)


def trend_over(seconds, every, state_at=lambda time: "healthy"):
    trend = Trend()
    for age in range(0, seconds, every):
        if age >= trend.due:
            trend.add(point(age, state_at(age)), age)
    return trend


def test_a_young_trend_spans_the_whole_day():
    points = trend_over(DAY, 3).points()
    assert len(points) == MOST_POINTS
    assert points[0].time == 0 and points[-1].time > DAY - 100
    assert points[-1][1:] == pytest.approx((0.1, 3.0, None, 1.5, "healthy", 12.0))


def test_a_long_life_keeps_its_last_year_and_most_of_its_last_days():
    times = trend_over(500 * DAY, 3 * HOUR).times
    ages, gaps = times[-1] - times, np.diff(times)
    assert YEAR <= ages[0] < YEAR + 10 * DAY
    assert gaps.max() < 10 * DAY
    assert gaps[ages[:-1] < 7 * DAY].max() <= 15 * HOUR
    assert gaps[ages[:-1] < DAY].max() <= 6 * HOUR


def test_an_alarm_of_half_a_day_is_still_there_after_ten_months():
    trend = trend_over(330 * DAY, 6 * HOUR, lambda time: "fault" if 30 * DAY <= time < 30.5 * DAY else "healthy")
    assert trend.times[trend.states.index("fault")] == 30 * DAY


def test_a_machine_that_stops_every_night_still_has_its_year():
    trend = trend_over(400 * DAY, 4 * HOUR, lambda time: "healthy" if time % DAY < 8 * HOUR else "stopped")
    running = trend.times[np.array(trend.states) == "healthy"]
    assert np.ptp(running) > 330 * DAY and np.diff(running).max() < 30 * DAY


def test_a_frame_from_the_far_future_does_not_age_the_history_away():
    trend = trend_over(100 * DAY, 6 * HOUR)
    for age, time in enumerate([80 * YEAR, *range(100 * DAY, 110 * DAY, HOUR)], 100 * DAY):
        trend.add(point(time), age)
    assert trend.times[0] == 0


@pytest.mark.parametrize("seed", range(8))
def test_whatever_comes_the_trend_is_bounded_and_holds_true_points_in_order_with_the_latest(seed):
    random = np.random.default_rng(seed)
    steps = random.choice([0, 1, 600, DAY, -HOUR, 9 * YEAR], 700, p=random.dirichlet([1, 3, 3, 3, 0.3, 0.1]))
    states = random.choice(["healthy", "fault", "stopped"], 700, p=random.dirichlet([1, 1, 1])).tolist()
    sent = [point(time, states[number])._replace(rms=number) for number, time in enumerate(np.cumsum(steps).tolist())]
    trend = Trend()
    for age, one in enumerate(sent):
        trend.add(one, age)
        assert len(trend.times) == len(trend.values) == len(trend.states) == min(age + 1, MOST_POINTS)
        assert trend.values[-1, 0] == age
    numbers = [int(one.rms) for one in trend.points()]
    assert numbers == sorted(set(numbers))
    assert list(trend.points()) == [sent[number] for number in numbers]


def test_a_stored_trend_that_is_longer_loses_only_one_point_for_each_new_one():
    trend = Trend(np.arange(240.0), np.ones((240, len(Trend.COLUMNS)), np.float32), ["healthy"] * 240)
    trend.add(point(240), 240)
    assert len(trend.points()) == 240


def sensor_after(*signals):
    fleet = Fleet(lambda _: SensorConfig(bearing="6205", learn="30s"), lambda _: None)
    for second, samples in enumerate(np.concatenate(signals).astype(np.float32).reshape(-1, 1, int(RATE))):
        fleet.process([Frame("pump", float(second), RATE, samples, "g", RPM)])
    return decode_checkpoint(encode_checkpoint(fleet.sensors["pump"]))


def test_a_sensor_that_has_gone_flat_shows_no_line_and_no_rise():
    damage = render(damaged("outer_race", 3), seconds=12)
    points = sensor_after(render(SOUND, seconds=45), damage, np.zeros(len(damage))).trend.points()
    last = {point.state: point for point in points}
    assert last["fault"].line_db > 20 and last["fault"].rise_db > 0
    assert (last["sensor_fault"].line_db, last["sensor_fault"].rise_db) == (None, None)


def test_a_condition_without_an_alarm_is_in_the_trend_and_leads_the_reason():
    sound = render(SOUND, seconds=75)
    seconds = np.arange(len(sound)) / RATE
    sensor = sensor_after(sound + 0.25 * (seconds >= 45) * np.sin(2 * np.pi * RPM / 60 * seconds))
    assert "healthy" in sensor.trend.states and sensor.trend.states[-1] == "condition"
    assert sensor.verdict().reason.startswith("Likely unbalance")
    assert sensor.verdict().state == "healthy" and "within its baseline" not in sensor.verdict().reason

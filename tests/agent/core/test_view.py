import pytest

from agent.core.view import Trend, TrendPoint


def trend_over(seconds, every):
    trend = Trend()
    for age in range(0, seconds, every):
        if age >= trend.due:
            trend.add(TrendPoint(age, 0.1, 3.0, None, 1.5, "healthy"), age)
    return trend.points()


def test_a_trend_stays_short_and_spans_the_day():
    points = trend_over(86400, 3)
    assert 120 <= len(points) <= 240
    assert points[0].time < 900 and points[-1].time > 85500
    assert points[-1][1:] == pytest.approx((0.1, 3.0, None, 1.5, "healthy"))


def test_a_long_life_keeps_its_last_month():
    points = trend_over(200 * 86400, 600)
    assert 25 < (points[-1].time - points[0].time) / 86400 < 40

from dataclasses import replace

import numpy as np
import pytest

from agent.core.trend import Trend, TrendPoint
from agent.pages.plots.trend import find_gaps, trends
from tests.support.pages import START, make_view

HOUR, DAY = 3600, 86400


def test_a_trend_shades_each_state_for_as_long_as_it_lasted():
    view = make_view("pump", points=10)
    points = view.trend[:6] + tuple(point._replace(state="fault", line_db=20.0) for point in view.trend[6:])
    [trend] = trends(replace(view, trend=points))
    titles = ["Acceleration RMS", "Strongest defect line", "Rise over the baseline", "Kurtosis"]
    assert [chart.title for chart in trend.charts] == titles
    rms = trend.charts[0]
    assert rms.bands == [(START, START + 3600, "healthy"), (START + 3600, rms.x.high, "fault")]


def test_a_long_trend_also_shows_its_last_week():
    view = make_view("pump", points=300)
    daily = tuple(point._replace(time=START + 86400 * day) for day, point in enumerate(view.trend))
    assert [(trend.end - trend.start) / 86400 for trend in trends(replace(view, trend=daily))] == [299, 7]


def test_neither_line_nor_shade_crosses_days_without_data():
    view = make_view("pump", points=50)
    later = tuple(point._replace(time=point.time + 20 * DAY) for point in view.trend[25:])
    rms = trends(replace(view, trend=view.trend[:25] + later))[0].charts[0]
    assert rms.path.count("m") == 2
    assert rms.bands == [(START, view.trend[25].time, "healthy"), (later[0].time, rms.x.high, "healthy")]


def test_a_line_is_broken_where_it_was_not_measured_and_a_lone_point_is_a_dot():
    view = make_view("pump", points=9)
    points = tuple(one._replace(rise_db=None) if n in (3, 5) else one for n, one in enumerate(view.trend))
    rms, rise, _ = trends(replace(view, trend=points))[0].charts
    assert [(chart.path.count("m"), chart.dots.count("M")) for chart in (rms, rise)] == [(1, 0), (3, 1)]


@pytest.mark.parametrize(("days", "every", "outage"), [(0.5, 3, None), (300, 4 * HOUR, None), (300, 4 * HOUR, 200)])
def test_thinning_makes_no_gap_and_hides_none(days, every, outage):
    trend = Trend()
    for age in range(0, int(days * DAY), every):
        if age >= trend.due and not (outage and outage * DAY < age < (outage + 20) * DAY):
            state = "healthy" if age % DAY < 10 * HOUR else "stopped"
            trend.add(TrendPoint(age, 0.1, 3.0, None, None, state), age)
    assert [trend.times[index] / DAY for index in find_gaps(trend.times)] == pytest.approx(
        [outage] if outage else [], abs=2
    )


def test_the_rests_between_bursts_are_no_gaps():
    assert not find_gaps(np.add.outer(HOUR * np.arange(20.0), [0, 3, 6]).ravel())

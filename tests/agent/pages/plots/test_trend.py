from dataclasses import replace

from agent.pages.plots.trend import trends
from tests.support.pages import START, make_view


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

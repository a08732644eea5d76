import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.pages.plots.chart import line_chart, span_axis, time_axis, value_axis
from agent.pages.plots.spectrum import spectrum
from tests.support.pages import plotted


def test_a_lone_impact_survives_the_thinning_of_a_long_waveform():
    samples = np.zeros(1_000_000, np.float32)
    samples[654_321] = -3
    chart = line_chart(np.arange(1e6) / 1e6, samples, title="", unit="g", x=span_axis(0, 1), y=value_axis(samples))
    seconds, values = plotted(chart)
    assert len(values) < 1100
    assert (seconds[values.argmin()], values.min()) == pytest.approx((0.654, -3), abs=0.01)


def test_a_tone_stands_at_its_frequency_and_level_whatever_its_offset():
    tone = 1 + 0.1 * np.sin(2 * np.pi * 1500 * np.arange(12000) / 12000)
    hz, db = plotted(spectrum(tone, rate=12000, unit="g"))
    assert hz[db.argmax()] == pytest.approx(1500, abs=6)
    assert db.max() == pytest.approx(-20, abs=0.5)


@given(st.lists(st.floats(-(2.0**50), 2.0**50, width=32), min_size=1), st.sampled_from([(), (0.0,)]))
def test_a_value_axis_holds_its_values_with_a_few_ticks(values, include):
    axis = value_axis(np.array(values), include=include)
    assert all(0 <= axis.percent(value) <= 100 for value in values)
    assert 2 <= len(axis.ticks) <= 7


@given(st.floats(0, 4e9), st.floats(0.01, 2e11))
def test_a_time_axis_has_a_few_ticks_that_differ(start, span):
    labels = [label for _, label in time_axis(start, start + span).ticks]
    assert len(labels) <= 6
    assert all(map(str.__ne__, labels, labels[1:]))

from dataclasses import replace

import numpy as np
import pytest

from agent.diagnosis.machine import Machine
from agent.diagnosis.verdict import LinesEvidence, RowEvidence
from agent.pages.plots.moments import stacks
from tests.support.judging import impacts
from tests.support.pages import NOISE, RATE, make_view, make_waveform, plotted

FAULTY = make_view("pump", "fault", "outer_race", "warning")


def at(rpm):
    return make_view("pump", defect_lines=LinesEvidence(rpm=rpm))


def shaking(*, hz, mm_s):
    peak_g = 2**0.5 * mm_s * 2 * np.pi * hz / 9806.65
    return peak_g * np.sin(2 * np.pi * hz * np.arange(len(NOISE)) / RATE) + 1e-3 * NOISE


def drawn(view, **waveforms):
    return {stack.title: stack for stack in stacks(view, waveforms, Machine(), latest="Now")}


def peak(chart):
    xs, ys = plotted(chart)
    return xs[ys.argmax()], ys.max()


def test_velocity_is_in_each_moments_own_orders_and_on_one_scale():
    now, healthy = make_waveform(at(1800), shaking(hz=60, mm_s=9)), make_waveform(at(1200), shaking(hz=20, mm_s=1))
    first, second = drawn(at(1800), healthy=healthy, now=now)["Velocity spectrum"].charts
    assert (first.title, peak(first)) == ("Now", pytest.approx((2, 9), rel=0.03))
    assert (second.title, peak(second)) == ("When healthy", pytest.approx((1, 1), rel=0.03))
    assert first.y == second.y


def test_with_no_speed_and_no_unit_velocity_is_relative_and_in_hertz():
    stack = drawn(at(None), now=make_waveform(at(None), shaking(hz=60, mm_s=9), unit="raw"))["Velocity spectrum"]
    assert peak(stack.charts[0]) == pytest.approx((60, 1), rel=0.02)
    assert "mm/s" not in stack.unit


def test_the_line_is_marked_where_it_lay_at_the_speed_of_the_alarm():
    alarm = make_waveform(at(1797 * 0.8), impacts(0.8 * 107.5, seconds=3) + 0.05 * NOISE)
    _, then = drawn(FAULTY, alarm=alarm)["Envelope spectrum"].charts
    hz, db = plotted(then)
    assert db[np.abs(hz - then.marks[0].at) < 1].max() > 25 > db[np.abs(hz - 107.5) < 1].max()


def test_a_row_that_names_no_part_is_marked_all_the_same():
    lines = LinesEvidence(row=RowEvidence(107.5, None, 25.0))
    [chart] = drawn(make_view("pump", "anomalous", None, "warning", defect_lines=lines))["Envelope spectrum"].charts
    assert [(mark.at, mark.label) for mark in chart.marks[:2]] == [(107.5, "Impacts 108 Hz"), (215, "")]


def test_each_moment_is_of_the_axis_that_the_verdict_names():
    view = make_view("pump", axis="y")
    both = replace(make_waveform(view), axes=("x", "y"), samples=np.stack([NOISE, 100 * NOISE]))
    assert peak(drawn(view, now=both)["Waveform"].charts[0])[1] > 100


@pytest.mark.parametrize(("onset", "drawn_at"), [(2.0, 0.2), (0.05, 0.05), (2.9, 0.3)])
def test_the_waveform_is_drawn_around_its_largest_peak(onset, drawn_at):
    samples = 0.01 * NOISE + 5
    samples[round(onset * RATE)] += 2
    [chart] = drawn(FAULTY, alarm=make_waveform(FAULTY, samples))["Waveform"].charts
    assert peak(chart) == pytest.approx((drawn_at, 2), rel=0.02)


def test_velocity_beyond_the_orders_that_are_drawn_is_told_of():
    mesh = make_waveform(at(1800), shaking(hz=30, mm_s=1) + shaking(hz=600, mm_s=2))
    assert "80% of the energy lies beyond 10.5 orders" in drawn(at(1800), now=mesh)["Velocity spectrum"].note

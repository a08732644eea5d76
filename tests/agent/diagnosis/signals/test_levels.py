import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.judging import RATE, diagnose

TIME = np.arange(36000) / RATE


def sine(hz, peak=1.0):
    return peak * np.sin(2 * np.pi * hz * TIME)


@pytest.mark.parametrize("offset", [0, 1, -40])
def test_a_sine_has_its_textbook_levels_whatever_its_offset(offset):
    levels = diagnose(sine(100) + offset).levels
    found = levels.rms_g, levels.peak_g, levels.crest_factor, levels.kurtosis, levels.velocity_mm_s
    assert found == pytest.approx((0.7071, 1, 1.414, 1.5, 11.04), rel=2e-3)


def test_velocity_ignores_what_is_outside_its_band():
    assert diagnose(sine(100) + sine(3.1) + sine(2500, 5)).levels.velocity_mm_s == pytest.approx(11.04, rel=0.01)


def test_the_velocity_band_starts_lower_for_a_slow_machine():
    signal = np.sin(2 * np.pi * 5 * np.arange(96000) / RATE)
    assert diagnose(signal, rpm=300).levels.velocity_mm_s == pytest.approx(220.7, rel=0.01)


def test_metres_a_second_squared_become_g():
    assert diagnose(9.80665 * sine(100), unit="m/s2").levels.velocity_mm_s == pytest.approx(11.04, rel=2e-3)


@pytest.mark.parametrize(("mm_s", "zone"), [(1.3, "A"), (1.5, "B"), (2.9, "C"), (4.6, "D")])
def test_the_iso_zone_follows_the_velocity(mm_s, zone):
    assert diagnose(sine(100, mm_s / 11.04), iso_class="medium-rigid").levels.iso_zone == zone


def test_raw_samples_have_no_absolute_level():
    levels = diagnose(sine(100), unit="raw", iso_class="medium-rigid").levels
    assert (levels.rms_g, levels.velocity_mm_s, levels.iso_zone) == (None, None, None)
    assert levels.rms == pytest.approx(0.7071, rel=1e-3)


@pytest.mark.parametrize(("hz", "rpm"), [(10, 600), (10, None), (10.17, None), (1000, None), (2, 120)])
def test_a_tone_at_the_edge_of_the_band_reads_true(hz, rpm):
    signal = np.sin(2 * np.pi * hz * np.arange(240000 if hz == 2 else 36000) / RATE)
    assert diagnose(signal, rpm=rpm).levels.velocity_mm_s == pytest.approx(1104 / hz, rel=0.02)


@pytest.mark.parametrize("stated", [True, False])
@given(st.integers(256, 12000), st.floats(130, 3000), st.floats(0, 6.3))
def test_a_short_burst_gives_the_true_velocity_or_none(stated, samples, rpm, phase):
    hz = max(rpm, 0 if stated else 600) / 60
    signal = 5 * hz / 1104 * np.sin(2 * np.pi * hz * TIME[:samples] + phase)
    levels = diagnose(signal, rpm=60 * hz if stated else None, iso_class="medium-rigid").levels
    assert levels.iso_zone in ("D", None)
    assert levels.iso_zone or levels.velocity_mm_s is None

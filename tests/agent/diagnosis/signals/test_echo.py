import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.diagnosis.signals.echo import find_echo

SECONDS = 3.0


def noise(bins, seed):
    return np.random.default_rng(seed).exponential(size=bins).astype(np.float32)


@given(st.floats(60, 400), st.floats(0.8, 1.25), st.integers(0, 100))
def test_a_ripple_is_found_at_its_own_rate(ball_hz, share, seed):
    hz = np.arange(4000) / SECONDS
    power = noise(len(hz), seed) * (1 + 0.8 * np.cos(2 * np.pi * hz / (share * ball_hz))).astype(np.float32)
    echo = find_echo(power, ball_hz=ball_hz, seconds=SECONDS)
    assert echo.hz == pytest.approx(share * ball_hz, rel=0.08)
    assert echo.db > 10


@pytest.mark.parametrize("ball_hz", [40, 141, 400])
def test_noise_echoes_no_louder_in_a_wide_span_than_in_a_narrow_one(ball_hz):
    heights = [find_echo(noise(4000, seed), ball_hz=ball_hz, seconds=SECONDS).db for seed in range(100)]
    assert -6 < np.median(heights) < 0
    assert max(heights) < 10

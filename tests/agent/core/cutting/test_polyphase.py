import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.core.cutting.polyphase import convert
from models.card import LOWPASS
from models.resampling import conversion

SIGNAL = np.random.default_rng(0).normal(size=(3, 100_000)).astype(np.float32)


@given(st.sampled_from([750, 3200, 12000, 12800.5, 20480, 48828, 1e6]), st.integers(0, 300), st.integers(1, 500))
def test_any_piece_is_that_of_the_plain_filter(rate, later, count):
    plan = conversion(rate, 12000)
    first = -(-plan.history * plan.up // plan.down) + later
    needed = SIGNAL[:, : (first + count - 1) * plan.down // plan.up + 1]
    converted = convert(needed, first, count, rate=rate, target=12000, lowpass=LOWPASS)
    np.testing.assert_allclose(converted, plan.filter(needed)[:, first : first + count], atol=1e-5)


@pytest.mark.parametrize(("first", "count"), [(0, 10), (100, 0), (100, 1000)])
def test_nothing_is_read_outside_the_signal(first, count):
    with pytest.raises(ValueError, match="does not hold"):
        convert(SIGNAL[:, :1000], first, count, rate=25600, target=12000, lowpass=LOWPASS)

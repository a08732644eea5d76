import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models.inference.cpu.operands import groups_in_a_run, quantise
from models.inference.jit.values import LARGEST_BYTE_SUM


@given(seed=st.integers(0, 1000), taps=st.sampled_from([1, 3]), mean=st.floats(-9, 9), spread=st.floats(0, 2))
def test_no_run_of_rounded_weights_can_overflow_sixteen_bits(seed, taps, mean, spread):
    weight = np.random.default_rng(seed).normal(mean, spread, (32, taps, 16)).astype(np.float32)
    rounded, steps = quantise(weight)
    assert np.abs(rounded - weight / steps[:, None, None]).max() <= 1.001
    runs = rounded.astype(int).reshape(32, taps, -1, groups_in_a_run(taps), 2, 2)
    for sign in 1, -1:
        assert np.maximum(sign * runs, 0).sum(axis=(1, 3, 5)).max() <= LARGEST_BYTE_SUM

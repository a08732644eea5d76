import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.diagnosis.bearings import parse_bearings
from agent.diagnosis.judge import Judge
from agent.diagnosis.look import Look
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import measure


@settings(max_examples=150, deadline=None)
@given(
    count=st.integers(256, 700) | st.integers(256, 20_000),
    rate=st.sampled_from([1.0, 10.0, 100.0, 1600.0, 12_000.0, 48_828.0, 1e6]),
    rpm=st.none() | st.floats(0, 1e5),
    swing=st.sampled_from([0.0, 0.3]),
    gain=st.sampled_from([1e-15, 1.0, 50.0, 1e12]),
    knocks=st.sampled_from([0, 30]),
)
def test_any_look_can_be_measured_and_judged(count, rate, rpm, swing, gain, knocks):
    """The kernels refuse sizes that do not fit them, and no look may lead to one."""
    both_axes = np.random.default_rng(count).standard_normal((count, 2), np.float32)
    both_axes[::37] += knocks
    speeds = None if rpm is None else np.array([[0, rpm], [count, rpm * (1 + swing)]])
    machine = Machine(parse_bearings("6205"))
    look = measure(Look((gain * both_axes)[:, 0], rate, "g", 1.0, speeds), machine)
    assert np.isfinite(look.vibration.envelope.db).all()
    assert np.isfinite(look.vibration.bands.noise_db).all()
    judge = Judge()
    judge.see(look, machine)
    assert judge.verdict().reason

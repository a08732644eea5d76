from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.card import FINGERPRINT, FingerprintSettings
from models.fingerprint import fingerprint
from simulator.synthetic import PLANT, Fault, render
from simulator.synthetic.profile import steady

NOISE = np.random.default_rng(0).normal(size=(8, 512)).astype(np.float32)


@given(st.floats(-12, 12), st.floats(-50, 50))
def test_a_fingerprint_ignores_gain_and_offset(exponent, offset):
    changed = (NOISE + np.float32(offset)) * np.float32(10**exponent)
    np.testing.assert_allclose(fingerprint(changed, FINGERPRINT), fingerprint(NOISE, FINGERPRINT), atol=1e-3)


@pytest.mark.parametrize("window", [512, 4096])
def test_a_fingerprint_follows_the_resonances_and_not_the_speed(window):
    def of(machine):
        return fingerprint(render(machine, seconds=1)[:8192].reshape(-1, window), FINGERPRINT)

    machine = replace(PLANT["pump"], fault=Fault("outer_race"))
    slower = replace(machine, speed=steady(0.6), seed=5)
    retuned = replace(machine, resonances=tuple(mode._replace(hz=0.8 * mode.hz) for mode in machine.resonances))
    assert of(machine) @ of(machine) == pytest.approx(1)
    assert of(machine) @ of(slower) > of(machine) @ of(retuned) + 0.3


@pytest.mark.parametrize(("window", "bands"), [(64, 10), (512, 32), (4096, 40)])
def test_the_settings_give_the_number_of_bands(window, bands):
    settings = FingerprintSettings(samples_in_band=16, fewest_bands=10, most_bands=40)
    assert fingerprint(NOISE.reshape(-1, window), settings).shape == (bands - 1,)

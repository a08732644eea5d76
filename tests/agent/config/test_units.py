import json

import numpy as np
import pytest

from agent.config.sensors import SensorConfig
from agent.config.units import parse_unit
from agent.core.frames.decode import Decoder

SPELLINGS = {
    "g": ["G", "[g]", "g's", "G-force"],
    "mg": ["mG", "milli-g"],
    "m/s2": ["m/s²", "m/s^2", "m/sec**2", "m s-2", "m.s-2", "m/s/s", "mps2", "m/sÂ²", "metres per second squared"],
    "mm/s2": ["mm/s²"],
}


@pytest.mark.parametrize("unit", SPELLINGS)
def test_a_unit_has_many_spellings(unit):
    assert {parse_unit(spelling) for spelling in SPELLINGS[unit]} == {unit}


@pytest.mark.parametrize(
    ("fields", "config", "unit", "samples"),
    [
        ({"unit": "mg"}, {}, "g", [1, -0.5]),
        ({}, {"unit": "mm/s²"}, "m/s2", [1, -0.5]),
        ({"unit": "mg", "scale": 4}, {}, "g", [4, -2]),
        ({"unit": "in/s2", "samples": [100.0, -50.0]}, {}, "m/s2", [2.54, -1.27]),
        ({"unit": "in/s2"}, {}, "raw", [1000, -500]),
    ],
)
def test_frames_and_the_configuration_take_the_units_of_files(fields, config, unit, samples):
    value = json.dumps({"rate": 1000, "samples": [1000, -500], **fields}).encode()
    frame = Decoder([SensorConfig(**config)]).decode(b"pump", value, [], 0)
    assert frame.unit == unit
    np.testing.assert_allclose(frame.samples, [samples], rtol=1e-6)

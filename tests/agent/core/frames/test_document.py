"""Frames as gateways write them."""

import json

import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.config.sensors import SensorConfig
from agent.config.settings import load_settings
from agent.core.frames.decode import Decoder
from agent.core.frames.document import frame_schema
from agent.core.frames.rejected import Rejected
from models.errors import UserError

PLAIN = {"rate": 3200, "samples": [0.5, -0.25]}
KEYS = {"sensor": "device", "time": "timestamp", "rate": "meta.fs", "samples": {"x": "ax", "y": "ay"}}
GATEWAY = {"device": 17, "timestamp": 1798859045250, "meta": {"fs": "3200"}, "ax": [0.5, 1.5], "ay": [2.5, 3.5]}


def decode(document, decoder=None, key=b"pump"):
    return (decoder or Decoder([])).decode(key, json.dumps(document).encode(), [], 0)


def accepted(**fields):
    """The schema must take whatever the decoder does."""
    jsonschema.validate(PLAIN | fields, frame_schema())
    return decode(PLAIN | fields)


@pytest.mark.parametrize("time", [1798859045250, "1798859045250", 1798859045250000, 1798859045250000000])
def test_epoch_times_may_count_finer_than_seconds(time):
    assert accepted(time=time).time == pytest.approx(1798859045.25, abs=1e-6)


def test_numbers_may_be_text_and_an_id_a_number():
    frame = accepted(sensor=0, rate="3200.5", rpm="1480", sequence="7", unit="g", samples=["1.0", "-2e0"])
    assert (frame.sensor, frame.rate, frame.rpm, frame.sequence, frame.unit) == ("0", 3200.5, 1480, 7, "g")
    assert frame.samples.tolist() == [[1, -2]]
    assert accepted(sensor="007").sensor == "007"
    assert accepted(unit="g", samples=["1", "2"]).unit == "raw"


@pytest.mark.parametrize("fields", [{"rate": "fast"}, {"rpm": "1,480"}, {"samples": ["0,5"]}, {"samples": [True]}])
def test_other_text_is_no_number(fields):
    assert not jsonschema.Draft202012Validator(frame_schema()).is_valid(PLAIN | fields)
    with pytest.raises(Rejected):
        decode(PLAIN | fields)


@pytest.mark.parametrize("fields", [{"rpm": "+1480"}, {"sequence": "007"}, {"samples": [".5"]}])
def test_a_number_in_quotes_is_refused_for_its_spelling_and_not_its_type(fields):
    with pytest.raises(Rejected, match=rf"a number as JSON spells it.* at `\$\.{next(iter(fields))}"):
        decode(PLAIN | fields)


@given(st.lists(st.tuples(*[st.integers(-9, 9) | st.floats(-9, 9)] * 3), min_size=1, max_size=40))
def test_rows_give_the_frame_that_axes_do(rows):
    by_axis = decode(PLAIN | {"unit": "g", "samples": dict(zip("xyz", zip(*rows, strict=True), strict=True))})
    frame = decode(PLAIN | {"unit": "g", "samples": rows})
    assert (frame.axes, frame.unit) == (by_axis.axes, by_axis.unit)
    np.testing.assert_array_equal(frame.samples, by_axis.samples)


def test_a_time_in_each_row_is_not_taken_for_an_axis():
    with pytest.raises(Rejected, match="begins with a time"):
        decode(PLAIN | {"samples": [[number / 12000, (-1) ** number] for number in range(100)]})


def test_rows_take_the_names_of_the_axes():
    assert accepted(samples=[[0.5, 1.5]], axes="h,v").axes == ("h", "v")
    assert accepted(samples=[[0.5], [1.5]]).axes == ("",)


@pytest.mark.parametrize(
    ("samples", "axes"),
    [([[1, 2], [3]], None), ([[1], 2], None), ([1, [2]], None), ([[]], None), ([[1] * 4], None), ([[1] * 3], "x,y")],
)
def test_rows_that_are_no_moments_are_rejected(samples, axes):
    with pytest.raises(Rejected) as refusal:
        decode(PLAIN | {"samples": samples, "axes": axes})
    assert refusal.value.reason == "bad_length"


@pytest.mark.parametrize("key", [b"17", None])
def test_the_configuration_says_where_the_fields_are(key):
    decoder = Decoder([SensorConfig(match="1*", keys=KEYS)])
    frame = decode(GATEWAY | {"rpm": 900}, decoder, key)
    assert (frame.sensor, frame.time, frame.rate, frame.rpm, frame.axes) == ("17", 1798859045.25, 3200, 900, ("x", "y"))
    assert frame.samples.tolist() == [[0.5, 1.5], [2.5, 3.5]]
    assert decode(PLAIN | {"sensor": "fan", "device": "other"}, decoder, None).sensor == "fan"


def test_unused_keys_are_logged_once_for_each_sensor(caplog):
    decoder = Decoder([SensorConfig(match="17", keys=KEYS)], log_unused=True)
    decode(PLAIN, decoder)
    decode(GATEWAY, decoder, b"17")
    assert not caplog.messages
    for _ in range(3):
        decode(PLAIN | {"RPM": 900, "units": "g"}, decoder)
        decode(PLAIN | {"sensor": "fan", "timestamp": 0}, decoder, None)
        decode(GATEWAY | {"meta": {"fs": 3200, "battery": 3.1}}, decoder, b"17")
    assert [message.partition(". If")[0] for message in caplog.messages] == [
        "sensor 'pump': unused keys: 'RPM', 'units'",
        "sensor 'fan': unused keys: 'timestamp'",
        "sensor '17': unused keys: 'meta.battery'",
    ]


def test_a_refusal_names_the_keys_that_may_hold_what_is_missing():
    with pytest.raises(Rejected, match=r"no `rate`.*unused keys: 'fs'"):
        decode({"fs": 3200, "samples": [0.5]})
    with pytest.raises(Rejected, match=r"no 'ax'.*unused keys: 'samples'"):
        decode({"samples": [0.5]}, Decoder([SensorConfig(keys=KEYS)]))


def test_a_mistyped_field_under_keys_is_refused_with_those_allowed(tmp_path):
    (path := tmp_path / "agent.toml").write_text('[[sensors]]\nkeys = { timestamp = "time" }')
    with pytest.raises(UserError, match=r"sensors\[1\].keys.timestamp: unknown key; allowed: samples, sensor, time"):
        load_settings(path)

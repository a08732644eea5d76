import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from agent.config import limits
from agent.config.fields import format_time
from agent.config.sensors import SensorConfig
from agent.core.frames.decode import Decoder
from agent.core.frames.encode import encode_frame
from agent.core.frames.frame import Frame
from agent.core.frames.rejected import REASONS, Rejected

SENT_MS = 1_800_000_000_000
NOISE = np.random.default_rng(0).normal(size=1200).astype("<f4")


def from_json(configs=(), key=b"pump", **fields):
    document = {"rate": 12000, "samples": [0.5, -0.25]} | fields
    return Decoder(configs).decode(key, json.dumps(document).encode(), [], SENT_MS)


def from_binary(samples, configs=(), /, **headers):
    pairs = [(name, str(text).encode()) for name, text in headers.items()]
    return Decoder(configs).decode(b"pump", samples.tobytes(), pairs, SENT_MS)


def reason_of(decode, *arguments, **fields):
    with pytest.raises(Rejected) as refusal:
        decode(*arguments, **fields)
    return refusal.value.reason


@given(
    samples=st.integers(1, 3).flatmap(
        lambda axes: arrays(np.float32, (axes, 7), elements=st.floats(-1e6, 1e6, width=32))
    ),
    sensor=st.text(min_size=1, max_size=40),
    encoding=st.sampled_from(["json", "float32"]),
    rpm=st.none() | st.floats(0, 1e5),
)
def test_an_encoded_frame_decodes_to_itself(samples, sensor, encoding, rpm):
    axes = ("",) if len(samples) == 1 else ("x", "y", "z")[: len(samples)]
    sent = Frame(sensor, 1.8e9 + 0.25, 25600.0, samples, "m/s2", rpm, 7, axes)
    got = Decoder([]).decode(*encode_frame(sent, encoding), SENT_MS)
    np.testing.assert_array_equal(got.samples, samples)
    for name in ("sensor", "time", "rate", "unit", "rpm", "sequence", "axes"):
        assert getattr(got, name) == getattr(sent, name)


def test_int16_encoding_keeps_the_unit_and_the_signal():
    got = Decoder([]).decode(*encode_frame(Frame("pump", 1.0, 12000, NOISE[None], "g"), "int16"), SENT_MS)
    assert got.unit == "g"
    np.testing.assert_allclose(got.samples[0], NOISE, atol=2e-4)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=8,
)
FIELDS = st.sampled_from(["sensor", "time", "rate", "unit", "rpm", "sequence", "scale", "axes", "samples", "dtype"])


def assert_usable_or_rejected(decode, *arguments, **fields):
    try:
        frame = decode(*arguments, **fields)
    except Rejected as refusal:
        assert refusal.reason in REASONS
        return
    assert frame.samples.dtype == np.float32 and len(frame.samples) == len(frame.axes)
    assert np.abs(frame.samples).max() <= limits.LARGEST_SAMPLE
    assert format_time(frame.time + frame.duration).endswith("Z")


@given(st.dictionaries(FIELDS, JSON_VALUES, max_size=2))
def test_any_json_gives_a_usable_frame_or_a_reason(fields):
    assert_usable_or_rejected(from_json, **fields)


@given(st.binary(max_size=16), st.dictionaries(FIELDS, st.sampled_from(["nan", "inf", "-1", "1e400", "x,y", "3", "é"])))
def test_any_bytes_and_headers_give_a_usable_frame_or_a_reason(value, headers):
    samples = np.frombuffer(value, np.uint8)
    assert_usable_or_rejected(from_binary, samples, **({"dtype": "float32", "rate": 1000} | headers))


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (None, "empty"),
        (b"", "empty"),
        (b"hello", "not_json"),
        (b"\xff\xfe\x00", "not_json"),
        (b"null", "bad_field"),
        (b'{"rate": 12000}', "bad_field"),
        (b'{"rate": 12000, "samples": []}', "empty"),
        (b'{"rate": 12000, "samples": [1.5, NaN]}', "not_finite"),
        (b'{"rate": 12000, "samples": [1.5, null]}', "not_finite"),
        (b'{"rate": 12000, "samples": [1.5, 1e300]}', "not_finite"),
        (b'{"rate": 12000, "samples": {"x": [1.5], "y": [1.5, 2.5]}}', "bad_length"),
        (b'{"rate": 1e12, "samples": [1.5]}', "bad_rate"),
        (b'{"rate": 0, "samples": [1.5]}', "bad_rate"),
        (b'{"samples": [1.5]}', "bad_rate"),
        (b'{"rate": 12000, "unit": "mm/s", "samples": [1.5]}', "bad_field"),
        (b'{"rate": 12000, "time": 20270102030405, "samples": [1.5]}', "bad_field"),
        pytest.param(b'{"rate": 12000, "samples": [1.5], "x": ' + b"[" * 100_000, "too_deep", id="deep"),
        pytest.param(b" " * (limits.LARGEST_FRAME_BYTES + 1), "too_large", id="large"),
    ],
)
def test_a_bad_frame_is_rejected_with_its_reason(value, reason):
    assert reason_of(Decoder([]).decode, b"pump", value, [], SENT_MS) == reason


def test_bad_binary_frames_are_rejected():
    assert reason_of(from_binary, np.zeros(3, np.int16), dtype="float32", rate=1000) == "bad_length"
    assert reason_of(from_binary, NOISE[:4], dtype="float32", rate=1000, axes="x,y,z") == "bad_length"
    assert reason_of(from_binary, np.append(NOISE, np.float32("nan")), dtype="float32", rate=1000) == "not_finite"
    assert reason_of(from_binary, NOISE, dtype="complex", rate=1000) == "bad_field"


def test_a_sensor_needs_an_id_of_bounded_length():
    assert reason_of(from_json, key=None) == "bad_sensor"
    assert reason_of(from_json, sensor="x" * 257) == "bad_sensor"
    assert from_json(key=None, sensor="fan").sensor == "fan"


def test_many_shallow_brackets_are_not_deep():
    assert from_json(note="[" * 99, tags=[[1]] * 99).samples.size == 2


def test_the_record_and_the_configuration_supply_what_a_frame_leaves_out():
    config = SensorConfig(match="pu*", dtype="int16be", rate=3200, unit="g", scale=0.5, rpm=900, axes=("x", "y"))
    frame = from_binary(np.array([2, 4, 6, 8], ">i2"), [config])
    assert (frame.sensor, frame.time, frame.rate, frame.unit, frame.rpm) == ("pump", SENT_MS / 1000, 3200, "g", 900)
    assert frame.samples.tolist() == [[1, 3], [2, 4]]
    assert not frame.timed


@pytest.mark.parametrize("time", ["2027-01-02T03:04:05.250Z", "2027-01-02t04:04:05.25+01:00", 1798859045.25])
def test_times_are_rfc_3339_or_epoch_seconds(time):
    assert format_time(from_json(time=time).time) == "2027-01-02T03:04:05.250Z"


def test_counts_without_a_scale_are_raw():
    assert from_binary(np.array([1, 2], "<i2"), dtype="int16", rate=1000, unit="g").unit == "raw"
    assert from_json(samples=[1, 2], unit="g").unit == "raw"
    assert from_json(samples=[1, 2], unit="g", scale=0.1).unit == "g"
    assert from_json(samples=[0, 0], unit="g").unit == "g"
    assert from_json().unit == "raw"


def test_floats_in_the_wrong_byte_order_reach_the_verdict():
    frame = from_binary(NOISE.byteswap(), dtype="float32", rate=12000)
    assert np.abs(frame.samples).max() == np.float32(limits.LARGEST_SAMPLE)


def test_json_spells_any_float32_so_that_it_reads_back_and_keeps_a_signal_short():
    patterns = np.random.default_rng(0).integers(2**32, size=200_000, dtype=np.uint32).view(np.float32)
    powers = np.ldexp(np.float32(1), np.arange(-149, 128))
    samples = np.concatenate([patterns[np.isfinite(patterns)], powers, np.nextafter(powers, np.float32(0))])
    _, value, _ = encode_frame(Frame("pump", np.float64(1), 12000, samples[None]), "json")
    np.testing.assert_array_equal(np.array(json.loads(value)["samples"], np.float32), samples)
    _, value, _ = encode_frame(Frame("pump", 1.0, 12000, NOISE[None]), "json")
    assert len(value) < 13 * len(NOISE)

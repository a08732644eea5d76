"""A Kafka record's bytes to a frame, or to the reason why it is none."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Annotated, Literal, TypeVar, get_args

import msgspec
import numpy as np

from agent.config import limits
from agent.config.fields import parse_axes, parse_dtype, parse_time, parse_unit
from agent.config.sensors import SensorConfig, config_for
from agent.core.frames.frame import Frame
from models.errors import UserError

Reason = Literal[
    "empty", "too_large", "too_deep", "not_json", "bad_field", "bad_sensor", "bad_rate", "bad_length", "not_finite"
]
REASONS: tuple[Reason, ...] = get_args(Reason)

_Numbers = list[int | float]
_Text = TypeVar("_Text")
_Value = TypeVar("_Value")


class Rejected(Exception):
    """A record that is no usable frame."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class _Fields(msgspec.Struct, kw_only=True):
    sensor: str | None = None
    time: float | str | None = None
    rate: float | None = None
    unit: str | None = None
    rpm: Annotated[float, msgspec.Meta(ge=-limits.HIGHEST_RPM, le=limits.HIGHEST_RPM)] | None = None
    sequence: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | None = None
    scale: Annotated[float, msgspec.Meta(gt=0, le=limits.LARGEST_SAMPLE)] | None = None
    axes: str | list[str] | None = None


class JsonFrame(_Fields, kw_only=True):
    """One sensor's consecutive samples. The record and the sensor's configuration supply what it leaves out."""

    samples: _Numbers | dict[str, _Numbers]


_decode_json = msgspec.json.Decoder(JsonFrame).decode


def sensor_of(key: bytes | None) -> str | None:
    """The sensor id that a record's key spells, if any."""
    try:
        return key.decode() if key else None
    except UnicodeDecodeError:
        return None


class Decoder:
    """Reads JSON and binary frames, filling in what they leave out from the sensors' configuration."""

    def __init__(self, configs: Sequence[SensorConfig]) -> None:
        self._config_for = lru_cache(maxsize=2**16)(partial(config_for, configs))

    def decode(
        self, key: bytes | None, value: bytes | None, headers: Iterable[tuple[str, bytes | None]], timestamp_ms: int
    ) -> Frame:
        if not value:
            raise Rejected("empty", "the record has no value")
        if len(value) > limits.LARGEST_FRAME_BYTES:
            raise Rejected("too_large", f"{len(value)} bytes; a frame may have {limits.LARGEST_FRAME_BYTES}")
        texts = {name.lower(): text.decode(errors="replace") for name, text in headers if text}
        sensor = texts.get("sensor") or sensor_of(key)
        dtype = texts.get("dtype") or (sensor and self._config(sensor).dtype)

        fields = _read_headers(texts) if dtype else _read_json(value)
        sensor = fields.sensor or sensor
        if not sensor:
            raise Rejected("bad_sensor", "no sensor id: give the record a UTF-8 key, or the frame a `sensor`")
        config = self._config(sensor)
        rate = _checked_rate(config.rate if fields.rate is None else fields.rate)

        samples = fields.samples if isinstance(fields, JsonFrame) else _from_bytes(value, str(dtype))
        axes, values = _by_axis(samples, fields.axes or config.axes)
        scale = fields.scale or config.scale
        counts = values.dtype.kind == "i"
        unit = _field(parse_unit, fields.unit) if fields.unit else config.unit or "raw"
        return Frame(
            sensor=sensor,
            time=_field(parse_time, max(timestamp_ms, 0) / 1000 if fields.time is None else fields.time),
            rate=rate,
            samples=_scaled(values, scale),
            unit="raw" if counts and not scale else unit,
            rpm=config.nominal_rpm if fields.rpm is None else abs(fields.rpm),
            sequence=fields.sequence,
            axes=axes,
            full_scale=np.iinfo(values.dtype).max * (scale or 1.0) if counts and dtype else None,
            timed=fields.time is not None,
        )

    def _config(self, sensor: str) -> SensorConfig:
        if len(sensor) > limits.LONGEST_SENSOR_ID:
            raise Rejected("bad_sensor", f"a sensor id may have {limits.LONGEST_SENSOR_ID} characters")
        return self._config_for(sensor)


def _field(parse: Callable[[_Text], _Value], text: _Text) -> _Value:
    try:
        return parse(text)
    except UserError as error:
        raise Rejected("bad_field", str(error)) from None


def _checked_rate(rate: float | None) -> float:
    if rate is None:
        raise Rejected("bad_rate", "no `rate`, in the frame or in the sensor's configuration")
    if not limits.LOWEST_RATE <= rate <= limits.HIGHEST_RATE:
        raise Rejected("bad_rate", f"rate {rate:g} is not within {limits.LOWEST_RATE:.0f}-{limits.HIGHEST_RATE:.0f} Hz")
    return rate


def _read_headers(texts: dict[str, str]) -> _Fields:
    try:
        return msgspec.convert(texts, _Fields, strict=False)
    except msgspec.ValidationError as error:
        raise Rejected("bad_field", f"in the headers: {error}") from None


def _read_json(value: bytes) -> JsonFrame:
    if value.count(b"[") + value.count(b"{") > limits.DEEPEST_JSON and _depth(value) > limits.DEEPEST_JSON:
        raise Rejected("too_deep", f"JSON may be nested {limits.DEEPEST_JSON} deep")
    try:
        return _decode_json(value.removeprefix(b"\xef\xbb\xbf"))
    except msgspec.ValidationError as error:
        no_number = re.search(r"(got `null`|out of range) - at `\$\.samples\[", str(error))
        raise Rejected("not_finite" if no_number else "bad_field", str(error)) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if b"NaN" in value or b"Infinity" in value:
            raise Rejected("not_finite", "the frame holds NaN or Infinity") from None
        raise Rejected("not_json", f"{error}; a binary frame needs a `dtype` header") from None


def _depth(value: bytes) -> int:
    """How deep the brackets outside strings go."""
    characters = np.frombuffer(value.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    outside = characters[~np.logical_xor.accumulate(characters == ord('"'))] | 0x20  # folds [] onto {}
    steps = (outside == ord("{")).view(np.int8) - (outside == ord("}")).view(np.int8)
    return int(np.cumsum(steps, dtype=np.int32).max(initial=0))


def _by_axis(
    samples: dict[str, _Numbers] | _Numbers | np.ndarray, names: str | Sequence[str] | None
) -> tuple[tuple[str, ...], np.ndarray]:
    """The axes' names and their rows. Samples that are not given axis by axis are interleaved."""
    if isinstance(samples, dict):
        if len({len(row) for row in samples.values()}) > 1:
            raise Rejected("bad_length", "the axes differ in length")
        return _field(parse_axes, samples), _from_numbers([*samples.values()])
    axes = _field(parse_axes, names.split(",") if isinstance(names, str) else names) if names else ("",)
    flat = _from_numbers([samples]) if isinstance(samples, list) else samples
    if flat.size % len(axes):
        raise Rejected("bad_length", f"{flat.size} samples do not divide among {len(axes)} axes")
    return axes, flat.reshape(-1, len(axes)).T


def _from_numbers(rows: list[_Numbers]) -> np.ndarray:
    try:
        values = np.array(rows, np.float64)
    except OverflowError:
        raise Rejected("not_finite", "a sample is too large to be a number") from None
    # Many writers spell 0.0 as 0, so a frame of one value does not show that the sensor sends counts.
    whole = all(type(number) is int for row in rows for number in row)
    if whole and values.size and np.ptp(values, axis=1).max() > 0 and np.abs(values).max() <= limits.LARGEST_SAMPLE:
        return values.astype(np.int64)
    return values


def _from_bytes(value: bytes, dtype: str) -> np.ndarray:
    kind = _field(parse_dtype, dtype)
    if len(value) % kind.itemsize:
        raise Rejected("bad_length", f"{len(value)} bytes are no whole number of {dtype} samples")
    return np.frombuffer(value, kind)


def _scaled(values: np.ndarray, scale: float | None) -> np.ndarray:
    if not values.size:
        raise Rejected("empty", "the frame has no samples")
    if values.size > limits.MOST_FRAME_SAMPLES:
        raise Rejected("too_large", f"{values.size} samples; a frame may have {limits.MOST_FRAME_SAMPLES}")
    with np.errstate(all="ignore"):
        samples = np.ascontiguousarray(values * scale if scale else values, np.float32)
        if np.abs(samples).max() <= limits.LARGEST_SAMPLE:
            return samples
        # Floats in the wrong byte order are a sensor fault for the verdict to report, not one bad frame.
        wild = np.abs(values) > limits.LARGEST_SAMPLE
        if values.itemsize == 4 and np.isfinite(values[wild]).any() and np.abs(values.byteswap()).max() < 1e9:
            return np.nan_to_num(samples).clip(-limits.LARGEST_SAMPLE, limits.LARGEST_SAMPLE)
    raise Rejected("not_finite", f"a sample is NaN, infinite or beyond {limits.LARGEST_SAMPLE:g}")

"""A Kafka record's bytes to a frame, or to the reason why it is none."""

import logging
import struct
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Protocol, TypeVar, cast

import numpy as np

from agent.config import limits
from agent.config.fields import parse_axes, parse_dtype, parse_time
from agent.config.keys import FrameKeys
from agent.config.sensors import Listed, SensorConfig, config_for
from agent.config.units import CONVERSIONS, Unit, parse_unit
from agent.core.frames import document
from agent.core.frames.document import Fields, Numbers, Samples
from agent.core.frames.frame import Frame
from agent.core.frames.rejected import Rejected
from models.errors import UserError

log = logging.getLogger(__name__)

_SENSORS_REMEMBERED = 2**16
_KEYS_SHOWN = 12
_SAFE_SQUARES = limits.LARGEST_SAMPLE**2 / 4
_ROW_AXES = {1: ("",), 2: ("x", "y"), 3: ("x", "y", "z")}
_ROWS_THAT_SHOW_A_CLOCK = 64  # no vibration rises for so many samples on end
_TICKS_A_SECOND = (1e3, 1e6, 1e9)
_PRESENT = (1e9, 1e10)  # epoch seconds, 2001 to 2286; in finer ticks these lie past any time in seconds

_Text = TypeVar("_Text")
_Value = TypeVar("_Value")


class _Settings(Protocol):
    """As much of the agent's as the core may know."""

    @property
    def sensors(self) -> Sequence[SensorConfig]: ...

    @property
    def listed(self) -> Listed: ...


def sensor_of(key: bytes | None) -> str | None:
    """The sensor id that a record's key spells, if any."""
    try:
        return key.decode() if key else None
    except UnicodeDecodeError:
        return None


class Decoder:
    """Reads JSON and binary frames, filling in what they leave out from the sensors' configuration."""

    def __init__(
        self, configs: Sequence[SensorConfig], *, listed: Listed | None = None, log_unused: bool = False
    ) -> None:
        """With `log_unused`, the keys of a JSON frame that mean nothing here are logged, once for each sensor."""
        self._config_for = lru_cache(maxsize=_SENSORS_REMEMBERED)(partial(config_for, configs, listed=listed))
        self._any_keys = any(config.keys for config in configs)
        self._id_keys = dict.fromkeys([config.keys.sensor for config in configs if config.keys] + ["sensor"])
        self._log_unused = log_unused
        self._logged: set[str] = set()

    @classmethod
    def of(cls, settings: _Settings, *, log_unused: bool = False) -> "Decoder":
        return cls(settings.sensors, listed=settings.listed, log_unused=log_unused)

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

        if dtype:
            fields = document.read_headers(texts)
            return self._frame(_id_of(fields, sensor), fields, _from_bytes(value, dtype), timestamp_ms)
        return self._from_json(sensor, value, timestamp_ms)

    def sensor_named_in(self, value: bytes) -> str | None:
        """The id in a JSON frame, if it lies under the key that this sensor's own entry gives for it."""
        for key in self._id_keys:
            sensor = document.sensor_under(key, value)
            if sensor and len(sensor) <= limits.LONGEST_SENSOR_ID:
                keys = self._config_for(sensor).keys
                if key == (keys.sensor if keys else "sensor"):
                    return sensor
        return None

    def _from_json(self, sensor: str | None, value: bytes, timestamp_ms: int) -> Frame:
        if not sensor and self._any_keys:
            sensor = self.sensor_named_in(value)
        keys = self._config(sensor).keys if sensor else None
        try:
            exact = document.read_exact_json(value) if not keys and self._may_log(sensor) else None
            fields = exact or document.read_json(value, keys)
            frame = self._frame(_id_of(fields, sensor), fields, fields.samples, timestamp_ms)
        except Rejected as error:
            # What is missing is often there under another key.
            if error.reason in ("bad_field", "bad_sensor", "bad_rate") and (unused := _unused(value, keys)):
                raise Rejected(error.reason, f"{error}; {unused}") from None
            raise
        if not exact and self._may_log(frame.sensor) and (unused := _unused(value, keys)):
            self._logged.add(frame.sensor)
            log.warning("sensor %r: %s", frame.sensor, unused)
        return frame

    def _may_log(self, sensor: str | None) -> bool:
        return self._log_unused and sensor not in self._logged and len(self._logged) < _SENSORS_REMEMBERED

    def _frame(self, sensor: str, fields: Fields, samples: Samples | np.ndarray, timestamp_ms: int) -> Frame:
        config = self._config(sensor)
        rate = _checked_rate(config.rate if fields.rate is None else fields.rate)

        axes, values = _by_axis(samples, fields.axes or config.axes)
        unit, scale, full_scale = _calibration(fields.unit or config.unit, fields.scale or config.scale, values.dtype)
        return Frame(
            sensor=sensor,
            time=_field(parse_time, max(timestamp_ms, 0) / 1000 if fields.time is None else _in_seconds(fields.time)),
            rate=rate,
            samples=_scaled(values, scale),
            unit=unit,
            rpm=config.nominal_rpm if fields.rpm is None else abs(fields.rpm),
            sequence=fields.sequence,
            axes=axes,
            full_scale=full_scale if isinstance(samples, np.ndarray) else None,  # JSON's integers have no width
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


@lru_cache(maxsize=1024)
def _calibration(unit: str | None, scale: float | None, dtype: np.dtype) -> tuple[Unit, float | None, float | None]:
    """The frame's unit, what its numbers are multiplied by to be in that, and the largest that integers can show."""
    counts = dtype.kind == "i"
    conversion = CONVERSIONS[_field(parse_unit, unit) if unit else "raw"]
    calibrated = bool(scale) or not counts or conversion.is_fine
    if calibrated and conversion.factor != 1:
        scale = (scale or 1.0) * conversion.factor
    full_scale = np.iinfo(dtype).max * (scale or 1.0) if counts else None
    return conversion.unit if calibrated else "raw", scale, full_scale


def _checked_rate(rate: float | None) -> float:
    if rate is None:
        raise Rejected("bad_rate", "no `rate`, in the frame or in the sensor's configuration")
    if not limits.LOWEST_RATE <= rate <= limits.HIGHEST_RATE:
        raise Rejected("bad_rate", f"rate {rate:g} is not within {limits.LOWEST_RATE:.0f}-{limits.HIGHEST_RATE:.0f} Hz")
    return rate


def _id_of(fields: Fields, keyed: str | None) -> str:
    sensor = keyed if fields.sensor in (None, "") else str(fields.sensor)
    if not sensor:
        raise Rejected("bad_sensor", "no sensor id: give the record a UTF-8 key, or the frame a `sensor`")
    return sensor


def _unused(value: bytes, keys: FrameKeys | None) -> str | None:
    """A sentence on the frame's unused keys, if it has any."""
    with suppress(Rejected):
        if unused := document.unused_keys(value, keys):
            shown = ", ".join(f"{key!r:.40}" for key in unused[:_KEYS_SHOWN])
            more = f" and {len(unused) - _KEYS_SHOWN} more" if len(unused) > _KEYS_SHOWN else ""
            return f"unused keys: {shown}{more}. If one holds a field of a frame, name it under `keys` in [[sensors]]"
    return None


def _in_seconds(time: float | str) -> float | str:
    """Epoch milli-, micro- and nanoseconds are told by their size. Any other time stays as it is."""
    try:
        ticks = float(time)
    except ValueError:
        return time
    earliest, latest = _PRESENT
    if ticks < latest:
        return time
    return next((ticks / rate for rate in _TICKS_A_SECOND if earliest <= ticks / rate < latest), time)


def _by_axis(samples: Samples | np.ndarray, names: str | Sequence[str] | None) -> tuple[tuple[str, ...], np.ndarray]:
    """The axes' names, and an array with a row for each. A flat list of samples is interleaved."""
    if isinstance(samples, dict):
        if len({len(row) for row in samples.values()}) > 1:
            raise Rejected("bad_length", "the axes differ in length")
        return _field(parse_axes, samples), _from_numbers([*samples.values()])
    named = _field(parse_axes, names.split(",") if isinstance(names, str) else names) if names else None
    if isinstance(samples, list) and samples and isinstance(samples[0], list):
        return _from_rows(samples, named)
    axes = named or ("",)
    flat = _from_numbers([cast(Numbers, samples)]) if isinstance(samples, list) else samples
    if flat.size % len(axes):
        raise Rejected("bad_length", f"{flat.size} samples do not divide among {len(axes)} axes")
    return axes, flat.reshape(-1, len(axes)).T


def _from_rows(rows: list, named: tuple[str, ...] | None) -> tuple[tuple[str, ...], np.ndarray]:
    """Each row is one moment, as [x, y, z]."""
    try:
        columns = [list(column) for column in zip(*rows, strict=True)]
    except (TypeError, ValueError):
        raise Rejected("bad_length", "the rows of `samples` differ in length") from None
    axes = named or _ROW_AXES.get(len(columns), ())
    if not columns or len(axes) != len(columns):
        expected = f"the axes are {','.join(named)}" if named else "a row is one moment, as [x, y, z]"
        raise Rejected("bad_length", f"the rows of `samples` hold {len(columns)} numbers, but {expected}")
    values = _from_numbers(columns)
    if not named and len(rows) >= _ROWS_THAT_SHOW_A_CLOCK and (np.diff(values[0]) > 0).all():
        raise Rejected("bad_length", "each row of `samples` begins with a time or a count; send accelerations alone")
    return axes, values


def _from_numbers(rows: list[Numbers]) -> np.ndarray:
    with suppress(struct.error):  # at the first number that is not whole
        counts = _packed(rows, "q")
        # Many writers spell 0.0 as 0, so a frame of one value does not show that the sensor sends counts.
        values = counts.astype(np.float64)
        varies = values.size and np.ptp(values, axis=1).max() > 0
        return counts if varies and np.abs(values).max() <= limits.LARGEST_SAMPLE else values
    try:
        return _packed(rows, "d")
    except struct.error:
        if any(isinstance(number, list) for row in rows for number in row):
            raise Rejected("bad_length", "`samples` mixes numbers and rows") from None
        raise Rejected("not_finite", "a sample is too large to be a number") from None


def _packed(rows: list[Numbers], code: str) -> np.ndarray:
    """`struct` converts a list three times as fast as NumPy does."""
    packed = b"".join([struct.pack(f"{len(row)}{code}", *row) for row in rows])
    return np.frombuffer(packed, code).reshape(len(rows), len(rows[0]))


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
    # The usual binary frame needs no conversion, and its sum of squares is the quickest bound on its samples.
    if not scale and values.dtype == np.float32 and np.vdot(values, values) < _SAFE_SQUARES:
        return np.ascontiguousarray(values)
    with np.errstate(all="ignore"):
        samples = np.ascontiguousarray(values * scale if scale else values, np.float32)
        if np.abs(samples).max() <= limits.LARGEST_SAMPLE:
            return samples
        # Floats in the wrong byte order are a sensor fault for the verdict to report, not one bad frame.
        wild = np.abs(values) > limits.LARGEST_SAMPLE
        if values.itemsize == 4 and np.isfinite(values[wild]).any() and np.abs(values.byteswap()).max() < 1e9:
            return np.nan_to_num(samples).clip(-limits.LARGEST_SAMPLE, limits.LARGEST_SAMPLE)
    raise Rejected("not_finite", f"a sample is NaN, infinite or beyond {limits.LARGEST_SAMPLE:g}")

"""The `[[sensors]]` entries: what is known of a sensor beyond its frames."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)

from agent.config import limits
from agent.config.durations import parse_duration
from agent.config.fields import parse_axes, parse_dtype, parse_rpm_range
from agent.config.keys import FrameKeys
from agent.config.units import StatedUnit, parse_unit, to_g
from agent.diagnosis.bearings import parse_bearings
from agent.diagnosis.machine import Machine
from agent.diagnosis.verdict import IsoClass

DEFAULT_MODEL = "tfrcnn-small"

_Rpm = Annotated[float, Field(gt=0, le=limits.HIGHEST_RPM)]


def _known_bearing(text: str) -> str:
    parse_bearings(text)
    return text


def _known_dtype(text: str) -> str:
    parse_dtype(text)
    return text


def _speed(value: object) -> float | str | None:
    if value is None or (isinstance(value, str) and parse_rpm_range(value)):
        return value
    with suppress(ValidationError):
        return TypeAdapter(_Rpm).validate_python(value)
    raise ValueError(f'expected a speed over 0 and up to {limits.HIGHEST_RPM:.0f}, or a range such as "600-1500"')


def _seconds(value: object) -> object:
    return parse_duration(value) if isinstance(value, str) else value


class SensorConfig(BaseModel):
    """Settings for the sensors whose id fits `match`. What a frame states itself comes first."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    match: str = Field(default="*", description="Shell-style pattern for sensor ids")
    machine: Annotated[str | None, Field(max_length=200), AfterValidator(lambda name: name or None)] = Field(
        default=None, description="The machine that the sensor is on; its sensors hear each other"
    )
    model: str = Field(default=DEFAULT_MODEL, description="A bundled model's name, or the path of a model file")
    bearing: Annotated[str, AfterValidator(_known_bearing)] | None = Field(
        default=None,
        description="A designation, elements/element diameter/pitch diameter[/angle], or bpfo=.. bpfi=..; + joins",
    )
    rpm: Annotated[float | str | None, PlainValidator(_speed, json_schema_input_type=_Rpm | str | None)] = Field(
        default=None, description="Nominal shaft speed, or the range that it stays in, such as 600-1500"
    )
    rate: float | None = Field(
        default=None, ge=limits.LOWEST_RATE, le=limits.HIGHEST_RATE, description="Samples a second"
    )
    unit: Annotated[StatedUnit, BeforeValidator(parse_unit)] | None = Field(
        default=None, description="Unit of the scaled samples"
    )
    dtype: Annotated[str, AfterValidator(_known_dtype)] | None = Field(
        default=None, description="Type of the samples; marks the sensor's frames as binary"
    )
    scale: float | None = Field(default=None, gt=0, description="What one count is worth, in `unit`")
    axes: Annotated[tuple[str, ...], AfterValidator(parse_axes)] | None = Field(
        default=None, description="Names of the axes that are interleaved in a frame"
    )
    keys: FrameKeys | None = Field(default=None, description="Where the sensor's JSON holds the fields of a frame")
    iso_class: IsoClass | None = Field(
        default=None, description="The machine's size and support, for ISO 20816-3 zones"
    )
    learn: Annotated[float, BeforeValidator(_seconds, json_schema_input_type=str | float)] = Field(
        default=Machine().learn, gt=0, description="Running time over which the baseline is learnt, such as 24h"
    )

    @property
    def nominal_rpm(self) -> float | None:
        return None if isinstance(self.rpm, str) else self.rpm

    @cached_property
    def machine_facts(self) -> Machine:
        rpm = parse_rpm_range(self.rpm) if isinstance(self.rpm, str) else (self.rpm, self.rpm) if self.rpm else None
        return Machine(
            bearings=parse_bearings(self.bearing),
            iso_class=self.iso_class,
            learn=self.learn,
            rpm=rpm,
            scale=(self.scale or 1.0) * to_g(self.unit),
        )


Listed = Mapping[str, SensorConfig]  # by the exact id

_DEFAULTS = SensorConfig()


def config_for(configs: Sequence[SensorConfig], sensor: str, *, listed: Listed | None = None) -> SensorConfig:
    """That of the asset list, else the first entry that fits the sensor's id, else the defaults."""
    if listed and sensor in listed:
        return listed[sensor]
    return next((config for config in configs if fnmatchcase(sensor, config.match)), _DEFAULTS)

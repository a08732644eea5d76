"""`keys` of a `[[sensors]]` entry: where a gateway's JSON holds the fields of a frame."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from agent.config.fields import parse_axes

_Key = Annotated[str, Field(min_length=1)]


class FrameKeys(BaseModel):
    """For each field of a frame, its key. A dot leads into an object, as in `data.x`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    samples: _Key | dict[str, _Key] = Field(default="samples", description="One key, or a key for each axis")
    sensor: _Key = "sensor"
    time: _Key = "time"
    rate: _Key = "rate"
    unit: _Key = "unit"
    rpm: _Key = "rpm"
    scale: _Key = "scale"
    axes: _Key = "axes"
    sequence: _Key = "sequence"

    @field_validator("samples")
    @classmethod
    def _check_axes(cls, keys: str | dict[str, str]) -> str | dict[str, str]:
        if isinstance(keys, dict):
            parse_axes(keys)
        return keys

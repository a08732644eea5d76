"""What is stored of a sensor's diagnosis: its machine, its axes' judges, its announced status and its trend."""

from typing import Any

import msgspec
import numpy as np

from agent.core.sensor import Sensor
from agent.state import format1
from agent.state.schema import Stored


class StoredDiagnosis(Stored, frozen=True):
    machine: dict[str, Any]
    model: str | None
    axes: dict[str, dict[str, Any]]
    status: tuple[str, str | None, str | None]
    trend: dict[str, Any]


def store(sensor: Sensor) -> StoredDiagnosis:
    """The result shares nothing with the sensor that could change."""
    fields = (sensor.machine, sensor.model, sensor.axes, sensor.status, sensor.trend)
    return StoredDiagnosis(*msgspec.to_builtins(fields, builtin_types=[bytes], enc_hook=_pack))


def load(name: str, stored: StoredDiagnosis) -> Sensor:
    """The sensor with its diagnosis, at the start of a stream."""
    fields = {"id": name, **msgspec.structs.asdict(stored)}
    return msgspec.convert(fields, Sensor, dec_hook=lambda _, array: format1.unpack(array))


def migrate(old: format1.Checkpoint) -> StoredDiagnosis:
    return StoredDiagnosis(old.machine, old.model, old.axes, old.status, old.trend)


def _pack(array: np.ndarray | np.generic) -> object:
    return array.item() if isinstance(array, np.generic) else (array.dtype.str, array.shape, array.tobytes())

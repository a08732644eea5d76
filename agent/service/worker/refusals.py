"""Which sensors' latest frames were all rejected, and why, for the status page and the rest of the group."""

import time
from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord

from agent.config import limits
from agent.core.frames.decode import Decoder, sensor_of
from agent.core.frames.rejected import Refusal

MOST_SENSORS = 1000  # that are remembered, since a broken gateway may make up any number of ids


class _Noted(NamedTuple):
    refusal: Refusal
    partition: int


class Refusals:
    """Written by the worker alone; `current` is for any thread."""

    def __init__(self) -> None:
        self._by_sensor: dict[str, _Noted] = {}  # the latest last

    def note(self, sensor: str, why: str, *, partition: int, lasts: float) -> None:
        """After it `lasts` so many seconds with no further frame, the sensor is plainly silent."""
        before, now = self._by_sensor.pop(sensor, None), time.time()
        frames = before.refusal.frames + 1 if before else 1
        self._by_sensor[sensor] = _Noted(Refusal(why, frames, now, now + lasts), partition)
        if len(self._by_sensor) > MOST_SENSORS:
            del self._by_sensor[next(iter(self._by_sensor))]

    def clear(self, sensor: str) -> None:
        self._by_sensor.pop(sensor, None)

    def keep_only(self, partitions: frozenset[int]) -> None:
        """Another agent sees what becomes of the rest."""
        self._by_sensor = {sensor: noted for sensor, noted in self._by_sensor.items() if noted.partition in partitions}

    def current(self) -> dict[str, Refusal]:
        now = time.time()
        return {sensor: refusal for sensor, (refusal, _) in self._by_sensor.copy().items() if now < refusal.lapses}


def sender_of(record: ConsumerRecord, decoder: Decoder) -> str:
    """The sensor that a rejected record names, as far as can be told; else the empty string."""
    header = next((value for name, value in record.headers if name.lower() == "sensor"), None)
    value = record.value or b""
    in_json = decoder.sensor_named_in(value) if len(value) <= limits.LARGEST_FRAME_BYTES else None
    sensor = in_json or sensor_of(header) or sensor_of(record.key) or ""
    return sensor if len(sensor) <= limits.LONGEST_SENSOR_ID else ""

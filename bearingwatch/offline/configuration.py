"""The settings by which `diagnose` judges each sensor: its options, over the agent's configuration."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from agent.config.durations import parse_duration
from agent.config.sensors import SensorConfig
from agent.diagnosis.verdict import IsoClass
from agent.recordings.entry import Entry
from models.errors import UserError

if TYPE_CHECKING:
    from agent.config.settings import Settings

ConfigFor = Callable[[str], SensorConfig]


def configuration(
    path: Path | None, entries: Sequence[Entry], *, model: str | None, learn: str | None, iso_class: IsoClass | None
) -> ConfigFor:
    """Without a file, the environment is not read either: it may be that of a running agent."""
    seconds = None if learn is None else parse_duration(learn)
    if seconds == 0:
        raise UserError("--learn must be longer than 0")
    options = {"model": model, "learn": seconds, "iso_class": iso_class}
    given = {name: value for name, value in options.items() if value is not None}
    if path is None:
        usual = SensorConfig.model_validate(given)
        return lambda _: usual

    from agent.recordings.assets import load_plant

    settings = load_plant(path)
    for warning in _surprises(settings, entries):
        print(f"bearingwatch: {path}: {warning}", file=sys.stderr)

    @cache
    def config_for(sensor: str) -> SensorConfig:
        return SensorConfig.model_validate(settings.config_for(sensor).model_dump(exclude_unset=True) | given)

    return config_for


def _surprises(settings: "Settings", entries: Sequence[Entry]) -> Iterator[str]:
    """Where a trial would not be of the configuration that its user has in mind."""
    tells_sensors_apart = settings.listed or any(config.match != "*" for config in settings.sensors)
    if tells_sensors_apart and (nameless := sum(entry.sensor is None for entry in entries)):
        yield f"{nameless} recordings have no sensor to look up: give --sensor, or a manifest's column `sensor`"
    bearings = [(entry.bearing, settings.config_for(entry.sensor or "").bearing) for entry in entries]
    if overruled := sum(bool(own and configured and own != configured) for own, configured in bearings):
        yield f"its bearing is overruled for {overruled} of {len(entries)} recordings, which were given another"

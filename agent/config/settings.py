"""The agent's configuration: a TOML file, overridden by `BEARINGWATCH_TABLE__KEY` in the environment."""

import re
import tomllib
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, PrivateAttr, ValidationError, field_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from agent.config.durations import parse_duration
from agent.config.kafka import KafkaSettings
from agent.config.mqtt import MqttSettings
from agent.config.sensors import DEFAULT_MODEL, SensorConfig, config_for
from models.errors import UserError


class HttpSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    listen: str = Field(default="127.0.0.1:9847", description="host:port for metrics, probes and the status page.")

    @field_validator("listen")
    @classmethod
    def _check_listen(cls, text: str) -> str:
        if not (found := re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\]):(\d+)", text)) or int(found[1]) > 65535:
            raise ValueError("expected host:port, such as 127.0.0.1:9847, or 0.0.0.0:9847 for every interface")
        return text

    @property
    def address(self) -> tuple[str, int]:
        host, _, port = self.listen.rpartition(":")
        return host.strip("[]"), int(port)


class WorkerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    device: Literal["auto", "cpu", "cuda"] = Field(default="auto", description="Where the networks run.")
    threads: PositiveInt | None = Field(
        default=None, description="The most cores to use, with a process on each; by default all."
    )
    max_sensors: PositiveInt = Field(default=20_000, description="Frames of further sensors are rejected.")
    checkpoint_interval: float = Field(default=30.0, gt=0, description="Seconds, or a duration such as '2m'.")
    silent_after: float = Field(default=30.0, gt=0, description="No sensor is silent sooner, whatever its cadence.")
    stall_timeout: float = Field(default=120.0, gt=0, description="A loop that stands still this long fails /healthz.")

    @field_validator("checkpoint_interval", "silent_after", "stall_timeout", mode="before")
    @classmethod
    def _parse_duration(cls, value: Any) -> Any:
        return parse_duration(value) if isinstance(value, str) else value


class LogSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    level: Literal["debug", "info", "warning", "error"] = "info"
    format: Literal["text", "json"] = "text"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        title="bearingwatch configuration",
        env_prefix="BEARINGWATCH_",
        env_nested_delimiter="__",
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
    )

    kafka: KafkaSettings = KafkaSettings()
    http: HttpSettings = HttpSettings()
    worker: WorkerSettings = WorkerSettings()
    log: LogSettings = LogSettings()
    mqtt: MqttSettings = MqttSettings()
    sensors: list[SensorConfig] = []
    assets: Path | None = Field(default=None, description="A CSV file with a row for each sensor.")

    _listed: dict[str, SensorConfig] = PrivateAttr(default_factory=dict)

    @property
    def listed(self) -> dict[str, SensorConfig]:
        """The sensors of the asset list, once `load_plant` has read it."""
        return self._listed

    def config_for(self, sensor: str) -> SensorConfig:
        return config_for(self.sensors, sensor, listed=self.listed)

    @property
    def models(self) -> list[str]:
        """Every model that some sensor could get."""
        default = [] if any(config.match == "*" for config in self.sensors) else [DEFAULT_MODEL]
        return list(dict.fromkeys([config.model for config in [*self.sensors, *self.listed.values()]] + default))

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(path: Path | None = None) -> Settings:
    """Read the file, if any, and the environment. An error names each bad key but never its value."""
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None
    if unknown := sorted(tables.keys() - Settings.model_fields.keys()):
        raise UserError(f"bad configuration: {unknown[0]}: unknown key; allowed: {', '.join(Settings.model_fields)}")
    try:
        return Settings(**tables)
    except ValidationError as error:
        raise UserError("bad configuration: " + "\n  ".join(map(explain, error.errors()))) from None
    except SettingsError as error:
        raise UserError(f"bad configuration: {error}; set one key at a time, as BEARINGWATCH_TABLE__KEY") from None


def explain(error: ErrorDetails) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["type"] == "extra_forbidden":
        return f"{key}: unknown key; allowed: {', '.join(_table_at(error['loc'][:-1]).model_fields)}"
    if error["loc"] == ("sensors",):
        return "sensors: head each entry [[sensors]], in double brackets; BEARINGWATCH_SENSORS takes a JSON list"
    return f"{key}: {error['msg'].removeprefix('Value error, ')}"


def _table_at(location: tuple[int | str, ...]) -> type[BaseModel]:
    table: Any = Settings
    for name in (part for part in location if isinstance(part, str)):
        annotation = table.model_fields[name].annotation
        table = (get_args(annotation) or [annotation])[0]
    return table

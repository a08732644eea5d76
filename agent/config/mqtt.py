"""The `[mqtt]` table: the broker and the topics that `bearingwatch bridge` copies from."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FilePath, SecretStr, model_validator

_LEVEL = r"(\+|[^/+#\x00]*)"


def _check_filter(text: str) -> str:
    if not text or not re.fullmatch(f"({_LEVEL}/)*({_LEVEL}|#)", text):
        raise ValueError("expected a topic filter such as plant/+/vibration or vibration/#")
    if text.startswith("$share/"):
        raise ValueError("a shared subscription would put a sensor's frames out of order")
    return text


def _check_host(text: str) -> str:
    if not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[\w:.%]*", text):
        raise ValueError("expected a name or an address, with no scheme or port; those are the keys tls and port")
    return text


class MqttSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True)

    host: Annotated[str, AfterValidator(_check_host)] = "localhost"
    port: int | None = Field(default=None, ge=1, le=65535, description="By default 1883, or 8883 with TLS.")
    topics: list[Annotated[str, AfterValidator(_check_filter)]] = Field(
        default=["vibration/#"], min_length=1, description="Topic filters. What their wildcards match is the sensor id."
    )
    client_id: str = Field(
        default="bearingwatch-bridge", min_length=1, description="Names the session in which the broker holds messages."
    )
    protocol: Literal["5", "3.1.1"] = "5"
    username: str | None = None
    password: SecretStr | None = None
    password_file: FilePath | None = None
    tls: bool = False
    ca_file: FilePath | None = Field(default=None, description="By default, the system's authorities.")
    cert_file: FilePath | None = Field(default=None, description="For mutual TLS.")
    key_file: FilePath | None = None

    @model_validator(mode="after")
    def _check_nothing_is_unused(self) -> Self:
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("ca_file and cert_file need tls = true")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a username")
        return self

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.tls else 1883)

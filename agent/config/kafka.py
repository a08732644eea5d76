"""The `[kafka]` table: where the brokers are, which topics are used, and the options for kafka-python."""

import re
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from kafka import KafkaConsumer, KafkaProducer
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    NonNegativeInt,
    SecretStr,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

_DEFAULTS = KafkaProducer.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
# The package that kafka-python imports for a mechanism, and the extra that installs it.
_SASL_PACKAGES = {"AWS_MSK_IAM": ("botocore", "msk"), "GSSAPI": ("gssapi", "kerberos")}


def _check_proxy(url: SecretStr) -> SecretStr:
    """kafka-python's own complaint would quote it, password and all."""
    if not re.match(r"(socks5h?|http)://", url.get_secret_value()):
        raise ValueError("expected a URL that starts with socks5://, socks5h:// or http://")
    return url


# Every option whose default is a plain value takes that type. The rest need Python objects, but for these.
_OPTION_TYPES: dict[str, Any] = {
    name: NonNegativeInt if type(default) is int else type(default)
    for name, default in _DEFAULTS.items()
    if type(default) in (bool, int, str) and name != "bootstrap_servers"
} | {
    "acks": Literal["all", -1, "-1"],  # these three are what the commit order rests on
    "enable_auto_commit": Literal[False, "false"],
    "enable_idempotence": Literal[True, "true"],
    "api_version": tuple[int, ...],
    "auto_offset_reset": Literal["earliest", "latest"],
    "compression_type": Literal["gzip", "snappy", "lz4", "zstd"],
    "group_instance_id": str,
    "isolation_level": Literal["read_uncommitted", "read_committed"],
    "proxy_url": Annotated[SecretStr, AfterValidator(_check_proxy)],
    "receive_buffer_bytes": NonNegativeInt,
    "sasl_kerberos_domain_name": str,
    "sasl_kerberos_name": str,
    "sasl_mechanism": Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "GSSAPI", "AWS_MSK_IAM"],
    "sasl_plain_password": SecretStr,
    "sasl_plain_password_file": FilePath,
    "sasl_plain_username": str,
    "security_protocol": Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"],
    "send_buffer_bytes": NonNegativeInt,
    "ssl_cafile": FilePath,
    "ssl_certfile": FilePath,
    "ssl_keyfile": FilePath,
    "ssl_password": SecretStr,
    "ssl_password_file": FilePath,
}


def _check_topic(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name):
        raise ValueError("a topic's name is 1 to 249 letters, digits, '.', '_' or '-'")
    return name


Topic = Annotated[str, AfterValidator(_check_topic)]


class KafkaSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    bootstrap: str = Field(
        default="localhost:9092", description="Brokers to ask first: host:port, separated by commas."
    )
    group: str = Field(
        default="bearingwatch", min_length=1, description="The consumer group; stored state is scoped by it."
    )
    frames_topic: Topic = "vibration.frames"
    events_topic: Topic = "vibration.events"
    state_topic: Topic = "vibration.state"
    rejected_topic: Topic = "vibration.rejected"
    machines_topic: Topic = "vibration.machines"
    evidence_topic: Topic = "vibration.evidence"
    client: dict[str, Any] = Field(
        default={}, description="Options for kafka-python; each client takes those that it knows."
    )

    @field_validator("bootstrap")
    @classmethod
    def _check_bootstrap(cls, text: str) -> str:
        addresses = [address.strip() for address in text.split(",")]
        if not all(re.fullmatch(r"([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?", address) for address in addresses):
            raise ValueError("expected host:port, or several separated by commas, with no scheme in front")
        return ",".join(addresses)

    @field_validator("client")
    @classmethod
    def _check_client(cls, given: dict[str, Any]) -> dict[str, Any]:
        options = {name: _parse_option(name, value) for name, value in given.items()}
        for secret in ("sasl_plain_password", "ssl_password"):
            if path := options.pop(f"{secret}_file", None):
                options.setdefault(secret, SecretStr(Path(path).read_text().rstrip("\r\n")))
        for fixed in ("acks", "enable_auto_commit", "enable_idempotence"):
            options.pop(fixed, None)
        _check_security(options)
        _check_mechanism(options)
        return options

    @property
    def written_topics(self) -> list[str]:
        return [self.events_topic, self.state_topic, self.rejected_topic, self.machines_topic, self.evidence_topic]

    @model_validator(mode="after")
    def _check_topics_differ(self) -> Self:
        topics = [self.frames_topic, *self.written_topics]
        if twice := [name for name in topics if topics.count(name) > 1]:
            raise ValueError(f"the topics must all differ, and {twice[0]} is named for two of them")
        return self


def _parse_option(name: str, value: Any) -> Any:
    if name not in _OPTION_TYPES:
        nearest = ", ".join(get_close_matches(name, _OPTION_TYPES, cutoff=0.5) or ["session_timeout_ms"])
        raise ValueError(f"{name!r} is not an option that can be set; use kafka-python's names, such as {nearest}")
    if name == "api_version" and isinstance(value, str | float):
        value = re.findall(r"\d+", str(value))
    try:
        parsed = TypeAdapter(_OPTION_TYPES[name]).validate_python(value)
    except ValidationError as error:
        raise ValueError(f"{name}: {error.errors()[0]['msg']}") from None
    return str(parsed) if isinstance(parsed, Path) else parsed


def _check_security(options: dict[str, Any]) -> None:
    """Refuse credentials that would go unused, since the connection would then be open without a word."""
    protocol = options.get("security_protocol", "PLAINTEXT")
    for layer in ("SSL", "SASL"):
        unused = [name for name in options if name.startswith(f"{layer.lower()}_")]
        if unused and layer not in protocol:
            raise ValueError(f"{unused[0]} needs a security_protocol with {layer} in it, such as SASL_SSL")
    if "SASL" in protocol:
        needed = ["sasl_mechanism"]
        if options.get("sasl_mechanism", "").startswith(("PLAIN", "SCRAM")):
            needed += ["sasl_plain_username", "sasl_plain_password"]
        if missing := [name for name in needed if name not in options]:
            raise ValueError(f"security_protocol {protocol} also needs {' and '.join(missing)}")


def _check_mechanism(options: dict[str, Any]) -> None:
    """kafka-python would find these out only at each connection, and keep trying."""
    mechanism = options.get("sasl_mechanism")
    if mechanism == "AWS_MSK_IAM" and options["security_protocol"] != "SASL_SSL":
        raise ValueError("sasl_mechanism AWS_MSK_IAM needs the security_protocol SASL_SSL")
    if mechanism in _SASL_PACKAGES:
        package, extra = _SASL_PACKAGES[mechanism]
        if not find_spec(package):
            raise ValueError(
                f"sasl_mechanism {mechanism} needs the package {package}: in a checkout, run pip install '.[{extra}]'"
            )

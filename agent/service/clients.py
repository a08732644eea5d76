"""kafka-python's clients, made from the `[kafka]` settings. The user's `[kafka.client]` options have the last word."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaConfigurationError, KafkaError
from pydantic import SecretStr

from agent.config import limits
from agent.config.kafka import KafkaSettings
from agent.service.transport.internals.connecting import connecting
from agent.service.transport.internals.patches import apply_patches, limit_batching
from models.errors import UserError

LARGEST_REQUEST = 1_000_000  # bytes of records; Azure Event Hubs hangs up on a request of over 1,046,528

WATCHFUL = {"metadata_max_age_ms": 2_000}  # for a consumer that waits for a late topic or for new partitions

_COMMON = {
    "client_id": "bearingwatch",
    "bootstrap_timeout_ms": 5_000,
    "connections_max_idle_ms": 180_000,  # Azure Event Hubs drops a connection that has idled for 240 s
    "metadata_max_age_ms": 10_000,  # how soon a frozen leader's successor is found; each refresh costs an idle agent
    "reconnect_backoff_max_ms": 1_000,
    "metrics_enabled": False,
}


class BrokerError(UserError):
    """The brokers did not answer, or refused."""


def make_consumer(kafka: KafkaSettings, **options: Any) -> KafkaConsumer:
    """A consumer of bytes that never commits by itself. It joins a group only if given a `group_id`."""
    defaults = {"enable_auto_commit": False, "auto_offset_reset": "earliest", "allow_auto_create_topics": False}
    return _make(KafkaConsumer, kafka, defaults | options)


def make_producer(kafka: KafkaSettings, **options: Any) -> KafkaProducer:
    """An idempotent producer. Its queue is unbounded and `flush` hides failures, so check the futures.

    A request passes `LARGEST_REQUEST` only to carry one record that does; `max_request_size` refuses such records.
    """
    producer = _make(KafkaProducer, kafka, {"max_request_size": limits.LARGEST_RECORD_BYTES} | options)
    limit_batching(producer, LARGEST_REQUEST)
    return producer


def make_admin(kafka: KafkaSettings, **options: Any) -> KafkaAdminClient:
    return _make(KafkaAdminClient, kafka, options)


def partitions_of(consumer: KafkaConsumer, topic: str) -> list[TopicPartition]:
    """Empty if the topic does not exist. Asks twice, since the first answer may be to an earlier, narrower request."""
    numbers = consumer.partitions_for_topic(topic) or consumer.partitions_for_topic(topic)
    return [TopicPartition(topic, number) for number in sorted(numbers)]


@contextmanager
def broker_errors(kafka: KafkaSettings) -> Iterator[None]:
    """Turn kafka-python's errors into a message for the user."""
    try:
        yield
    except KafkaConfigurationError as error:
        raise UserError(f"bad configuration: kafka.client: {error}") from None
    except KafkaError as error:
        raise BrokerError(
            f"Kafka at {kafka.bootstrap} did not answer, or refused ({str(error).removeprefix('KafkaError: ')}); "
            "check kafka.bootstrap and the security options in [kafka.client]"
        ) from None


def _make(client: Any, kafka: KafkaSettings, options: dict[str, Any]) -> Any:
    given = {
        name: value.get_secret_value() if isinstance(value, SecretStr) else value
        for name, value in kafka.client.items()
        if name != "auto_offset_reset"  # only says where a new group starts, which the reader sees to
    }
    config = _COMMON | options | given | {"bootstrap_servers": kafka.bootstrap.split(",")}
    if "SSL" in given.get("security_protocol", ""):
        config["ssl_context"] = _tls_context(given)
    if "group_id" not in config:
        config.pop("group_instance_id", None)
    apply_patches()
    with broker_errors(kafka), connecting() as network:
        config["kafka_client"] = network
        return client(**{name: value for name, value in config.items() if name in client.DEFAULT_CONFIG})


def _tls_context(given: dict[str, Any]) -> ssl.SSLContext:
    """Built here, since kafka-python would hide a bad file in its retries, and prompt for a missing password."""
    try:
        context = ssl.create_default_context(cafile=given.get("ssl_cafile"))
        # Python 3.13 turns this on, and then refuses Strimzi's certificates for lacking an Authority Key Identifier.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.check_hostname = given.get("ssl_check_hostname", True)
        if "ssl_certfile" in given:
            context.load_cert_chain(given["ssl_certfile"], given.get("ssl_keyfile"), given.get("ssl_password", ""))
    except OSError as error:
        raise UserError(
            f"bad configuration: kafka.client: cannot load ssl_cafile, ssl_certfile or ssl_keyfile ({error}); "
            "they must be PEM, and an encrypted key needs its ssl_password"
        ) from None
    return context

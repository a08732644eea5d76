"""The topics that the agent writes: created where it may, and described exactly where it may not."""

import logging
from contextlib import closing, suppress
from dataclasses import dataclass, field

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import (
    AuthorizationError,
    IncompatibleBrokerVersion,
    InvalidConfigurationError,
    InvalidReplicationFactorError,
    PolicyViolationError,
    TopicAlreadyExistsError,
)

from agent.config.kafka import KafkaSettings
from agent.service.clients import LARGEST_REQUEST, make_admin, make_consumer, make_producer, partitions_of
from models.errors import UserError

log = logging.getLogger(__name__)

_STATE_PARTITIONS = 12
_ROOM = 2**20  # bytes: about what Kafka takes by default, and more than the agent sends at once
_COMPACT = {"cleanup.policy": "compact"}
# Only closed segments are compacted, and a takeover reads whatever is not. Confluent Cloud takes no smaller ones.
_SMALL_SEGMENTS = {"segment.bytes": str(50 * 2**20), "segment.ms": "600000"}
_REFUSALS = (AuthorizationError, InvalidConfigurationError, InvalidReplicationFactorError, PolicyViolationError)


@dataclass(frozen=True)
class _Topic:
    name: str
    partitions: int | None = None  # or the broker's default
    needed: dict[str, str] = field(default_factory=dict)
    preferred: dict[str, str] = field(default_factory=dict)  # hosted brokers each refuse settings of their own choice
    optional_for: str | None = None  # what is lacking without it, if the agent can do without it


def ensure_topics(kafka: KafkaSettings) -> None:
    """The frames topic is left to whoever writes it, since its partitions decide how many agents can share the work."""
    wanted = _wanted_topics(kafka)
    with closing(make_admin(kafka)) as admin:
        existing = set(admin.list_topics())
        try:
            _create_all(admin, kafka, [topic for topic in wanted if topic.name not in existing])
            if kafka.client.get("api_version", (2, 4)) >= (2, 4):
                _mend_all(admin, kafka, [topic for topic in wanted if topic.name in existing])
        except IncompatibleBrokerVersion:
            log.info("this broker takes no admin calls: its topics appear on first use, with its own settings")
            with closing(make_producer(kafka, max_block_ms=5_000)) as producer:
                for name in (*(topic.name for topic in wanted), kafka.frames_topic):
                    producer.partitions_for(name)


def how_to_provide(kafka: KafkaSettings, name: str) -> str:
    """What a user must do about an optional topic that this agent may not create or use."""
    (topic,) = (topic for topic in _wanted_topics(kafka) if topic.name == name)
    allow = (
        f"kafka-acls.sh --bootstrap-server {kafka.bootstrap} --add --allow-principal User:AGENT "
        f"--operation Read --operation Write --topic {name}"
    )
    commands = f"\n  {_creation_command(kafka, topic)}\n  {allow}"
    return f"For {topic.optional_for}, create the topic and let the agent read and write it:{commands}"


def _wanted_topics(kafka: KafkaSettings) -> list[_Topic]:
    room = {"max.message.bytes": str(max(kafka.client.get("max_request_size", 0), _ROOM))}
    return [
        _Topic(kafka.events_topic),
        _Topic(kafka.state_topic, _STATE_PARTITIONS, needed=_COMPACT, preferred=room | _SMALL_SEGMENTS),
        _Topic(kafka.rejected_topic, preferred=room),
        _Topic(
            kafka.machines_topic,
            _STATE_PARTITIONS,
            needed=_COMPACT,
            preferred=_SMALL_SEGMENTS,
            optional_for="machines' verdicts and `status`",
        ),
        _Topic(
            kafka.evidence_topic,
            _STATE_PARTITIONS,
            needed=_COMPACT,
            preferred=room | _SMALL_SEGMENTS,
            optional_for="saved waveforms",
        ),
    ]


def _create_all(admin: KafkaAdminClient, kafka: KafkaSettings, topics: list[_Topic]) -> None:
    refusals, commands = [], []
    for topic in topics:
        try:
            _create(admin, topic)
        except _REFUSALS as error:
            if topic.optional_for:
                log.warning("cannot create %s (%s). %s", topic.name, error, how_to_provide(kafka, topic.name))
            else:
                refusals.append(error)
            commands.append(_creation_command(kafka, topic))
    if refusals:
        raise UserError(
            f"Kafka does not let this agent create its topics ({refusals[0]}). "
            "Create them, and let the agent read and write them:" + "".join(f"\n  {line}" for line in commands)
        )


def _create(admin: KafkaAdminClient, topic: _Topic) -> None:
    shape = {"num_partitions": topic.partitions} if topic.partitions else {}
    with suppress(TopicAlreadyExistsError):
        try:
            admin.create_topics({topic.name: shape | {"configs": topic.needed | topic.preferred}})
        except (InvalidConfigurationError, PolicyViolationError) as error:
            admin.create_topics({topic.name: shape | {"configs": topic.needed}})
            log.info("%s has the broker's defaults in place of %s: %s", topic.name, topic.preferred, error)
        log.info("created the topic %s", topic.name)
    admin.wait_for_topics([topic.name])


def _creation_command(kafka: KafkaSettings, topic: _Topic) -> str:
    partitions = f" --partitions {topic.partitions}" if topic.partitions else ""
    configs = "".join(f" --config {key}={value}" for key, value in (topic.needed | topic.preferred).items())
    return f"kafka-topics.sh --bootstrap-server {kafka.bootstrap} --create --topic {topic.name}{partitions}{configs}"


def _mend_all(admin: KafkaAdminClient, kafka: KafkaSettings, topics: list[_Topic]) -> None:
    for topic in topics:
        if topic.needed:
            _mend(admin, kafka, topic)


def _mend(admin: KafkaAdminClient, kafka: KafkaSettings, wanted: _Topic) -> None:
    """A topic that someone else created may let its records expire, or be too small for them."""
    topic = wanted.name
    found = _describe(admin, topic)  # lacks whatever the broker does not let this agent see
    if found.get("cleanup.policy", "compact") != "compact":
        # Compacting a topic that was named by mistake would destroy what it holds.
        command = _alteration_command(kafka, topic, _COMPACT | _SMALL_SEGMENTS)
        if _is_empty(kafka, topic) and _alter(admin, topic, _COMPACT):
            _alter(admin, topic, _SMALL_SEGMENTS)
        elif wanted.optional_for:
            log.warning("%s is not compacted, so what it holds will expire. Run:\n  %s", topic, command)
        else:
            raise UserError(f"the state topic {topic} is not compacted, so baselines would expire. Run:\n  {command}")
    limit = int(found.get("max.message.bytes", LARGEST_REQUEST))
    room = {"max.message.bytes": str(_ROOM)}
    if limit < LARGEST_REQUEST and not _alter(admin, topic, room):
        command = _alteration_command(kafka, topic, room)
        log.warning("%s takes no more than %d bytes at once. Run: %s", topic, limit, command)


def _alter(admin: KafkaAdminClient, topic: str, changes: dict[str, str]) -> bool:
    """Whether the broker allowed it."""
    with suppress(*_REFUSALS):
        outcome = admin.alter_configs([ConfigResource("topic", topic, dict(changes))])
        if outcome["topic"][topic] == "OK":
            log.info("set %s on the topic %s", changes, topic)
            return True
    return False


def _alteration_command(kafka: KafkaSettings, topic: str, changes: dict[str, str]) -> str:
    configs = ",".join(f"{key}={value}" for key, value in changes.items())
    return f"kafka-configs.sh --bootstrap-server {kafka.bootstrap} --alter --topic {topic} --add-config {configs}"


def _describe(admin: KafkaAdminClient, topic: str) -> dict[str, str]:
    described = admin.describe_configs([ConfigResource("topic", topic)], config_filter="all")
    return {key: config["value"] for key, config in described["topic"][topic].items()}


def _is_empty(kafka: KafkaSettings, topic: str) -> bool:
    with closing(make_consumer(kafka)) as consumer:
        partitions = partitions_of(consumer, topic)
        return bool(partitions) and not any(consumer.end_offsets(partitions).values())

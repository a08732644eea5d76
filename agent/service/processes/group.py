"""What the agent itself asks of Kafka on behalf of its processes."""

import logging
from collections.abc import Sequence
from contextlib import closing

from kafka.admin import MemberToRemove
from kafka.errors import KafkaError

from agent.config.kafka import KafkaSettings
from agent.service.clients import BrokerError, make_admin, make_consumer, partitions_of
from agent.service.transport.topics import ensure_topics

log = logging.getLogger(__name__)


def count_partitions(kafka: KafkaSettings) -> int:
    """Of the frames topic: 0 if it is missing or Kafka is away. The agent's own topics are made first, and once."""
    try:
        ensure_topics(kafka)
        with closing(make_consumer(kafka)) as consumer:
            return len(partitions_of(consumer, kafka.frames_topic))
    except (BrokerError, KafkaError) as error:
        log.debug("cannot count the partitions yet: %s", error)
        return 0


def for_process(kafka: KafkaSettings, number: int) -> KafkaSettings:
    """Two members with one `group_instance_id` would fence each other. The first process, number 0, keeps it."""
    if not (number and (instance := kafka.client.get("group_instance_id"))):
        return kafka
    client = kafka.client | {"group_instance_id": f"{instance}.process-{number + 1}"}
    return kafka.model_copy(update={"client": client})


def remove_members(kafka: KafkaSettings, members: Sequence[MemberToRemove]) -> None:
    """For processes that have ended. Otherwise the group waits for them until `session_timeout_ms` has passed."""
    try:
        with closing(make_admin(kafka)) as admin:
            admin.remove_group_members(kafka.group, members)
    except (BrokerError, KafkaError) as error:
        log.debug("the group will find out by itself that a process has ended: %s", error)

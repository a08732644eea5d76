"""What the agent itself asks of Kafka on behalf of its processes."""

import logging
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from kafka.admin import MemberToRemove
from kafka.errors import KafkaError

from agent.config.kafka import KafkaSettings
from agent.service.clients import BrokerError, make_admin, make_consumer, partitions_of
from agent.service.transport.internals.patches import cluster_id
from agent.service.transport.topics import ensure_topics

log = logging.getLogger(__name__)

_EMBEDDED_CLUSTER = "mockCluster"  # how librdkafka's in-memory broker names itself


class Survey(NamedTuple):
    partitions: int = 0  # of the frames topic: none if it is missing or Kafka is away
    embedded: bool = False


def survey(kafka: KafkaSettings) -> Survey:
    """The agent's own topics are made first, so that its processes do not each try to."""
    try:
        ensure_topics(kafka)
        with closing(make_consumer(kafka)) as consumer:
            partitions = len(partitions_of(consumer, kafka.frames_topic))
            return Survey(partitions, embedded=cluster_id(consumer).startswith(_EMBEDDED_CLUSTER))
    except (BrokerError, KafkaError) as error:
        log.debug("cannot count the partitions yet: %s", error)
        return Survey()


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

"""Three real Apache Kafka brokers, and what an operator does to them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from kafka import TopicPartition

from agent.service.clients import make_admin
from tests.support.apache_kafka import ApacheKafka, free_port, wait_until

PREFERRED = 0  # the kind of election that makes the first replica the leader


@contextmanager
def kafka_cluster(folder, properties):
    """Three nodes, with ids 1 to 3. Every topic is on all of them, and takes writes while any two are up."""
    controllers = {node: free_port() for node in (1, 2, 3)}
    shared = {
        "controller.quorum.voters": ",".join(f"{node}@127.0.0.1:{port}" for node, port in controllers.items()),
        "default.replication.factor": 3,
        "offsets.topic.replication.factor": 3,
        "min.insync.replicas": 2,
    } | properties
    brokers = []
    for node, port in controllers.items():
        (home := Path(folder) / f"node-{node}").mkdir()
        brokers.append(ApacheKafka(home, properties=shared | {"node.id": node}, controller_port=port))
    with ExitStack() as running:
        with ThreadPoolExecutor(len(brokers)) as pool:  # none listens until most of them are up
            list(pool.map(running.enter_context, brokers))
        yield brokers


def _partitions(admin, kafka):
    topics = admin.describe_topics([kafka.frames_topic, kafka.state_topic, kafka.events_topic])
    return {TopicPartition(t["name"], p["partition_index"]): p for t in topics for p in t["partitions"]}


def move_every_leader(kafka):
    with closing(make_admin(kafka)) as admin:
        leaders = {partition: found["leader_id"] % 3 + 1 for partition, found in _partitions(admin, kafka).items()}
        admin.alter_partition_reassignments(
            {partition: [leader, *({1, 2, 3} - {leader})] for partition, leader in leaders.items()}
        )

        def elected():
            admin.elect_leaders(PREFERRED, list({partition.topic for partition in leaders}), raise_errors=False)
            return {partition: found["leader_id"] for partition, found in _partitions(admin, kafka).items()} == leaders

        wait_until(elected, "the new leaders")


def wait_in_sync(kafka):
    with closing(make_admin(kafka)) as admin:
        wait_until(
            lambda: all(len(found["isr_nodes"]) == 3 for found in _partitions(admin, kafka).values()),
            "every replica to catch up",
        )

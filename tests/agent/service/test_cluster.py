"""The promise on three brokers, whose partitions change leaders."""

from contextlib import closing

import pytest
from kafka import TopicPartition

from agent.service.clients import make_admin
from tests.support.apache_kafka import kafka_cluster, wait_until
from tests.support.brokers import fresh_topics, require
from tests.support.streams import SENSORS, assert_undisturbed, create_topic, frames_of, life, send, sending

OFTEN = {"checkpoint_interval": 0.5}
PREFERRED = 0  # the kind of election that makes the first replica the leader


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require("java", "mvn")
    with kafka_cluster(tmp_path_factory.mktemp("cluster")) as brokers:
        yield brokers


@pytest.fixture
def kafka(cluster):
    kafka = fresh_topics(bootstrap=",".join(broker.bootstrap for broker in cluster))
    create_topic(kafka, kafka.frames_topic)
    return kafka


def breaking(data, sensor):
    return frames_of({sensor: life(data, ("healthy", 3), ("outer_race", 9))})


def describe(admin, kafka):
    topics = admin.describe_topics([kafka.frames_topic, kafka.state_topic, kafka.events_topic])
    return {TopicPartition(t["name"], p["partition_index"]): p for t in topics for p in t["partitions"]}


def move_every_leader(kafka):
    with closing(make_admin(kafka)) as admin:
        leaders = {partition: found["leader_id"] % 3 + 1 for partition, found in describe(admin, kafka).items()}
        admin.alter_partition_reassignments(
            {partition: [leader, *({1, 2, 3} - {leader})] for partition, leader in leaders.items()}
        )

        def elected():
            admin.elect_leaders(PREFERRED, list({partition.topic for partition in leaders}), raise_errors=False)
            return {partition: found["leader_id"] for partition, found in describe(admin, kafka).items()} == leaders

        wait_until(elected, "the new leaders")


def wait_in_sync(kafka):
    with closing(make_admin(kafka)) as admin:
        wait_until(
            lambda: all(len(found["isr_nodes"]) == 3 for found in describe(admin, kafka).values()),
            "every replica to catch up",
        )


def test_a_new_sensor_is_judged_after_every_leader_has_moved(data, kafka, start_agent):
    """With metadata that never ages, so that the agent must learn of the move from the brokers' refusals."""
    ageless = kafka.model_copy(update={"client": {"metadata_max_age_ms": 3_600_000}})
    agent = start_agent(ageless, sensors=SENSORS, worker=OFTEN).wait_ready()
    send(kafka, before := breaking(data, "pump"))
    agent.wait_frames(len(before))
    move_every_leader(kafka)
    send(kafka, after := breaking(data, "fan"))
    assert_undisturbed(kafka, before + after)
    agent.wait_ready()
    assert agent.metric("recoveries_total") == 0


def test_a_rolling_restart_loses_nothing_and_sensors_are_judged_throughout(data, cluster, kafka, start_agent):
    agent, frames = start_agent(kafka, sensors=SENSORS, worker=OFTEN).wait_ready(), []
    for number, broker in enumerate(cluster):
        frames += (during := breaking(data, f"pump-{number}"))
        with sending(kafka, during, seconds=1):
            broker.stop()
        frames += (without := breaking(data, f"fan-{number}"))
        send(kafka, without)
        wait_until(lambda sensor=without[0].sensor: agent.states().get(sensor) == "fault", "a verdict on two brokers")
        assert agent.get("/healthz")[0] == 200
        broker.start()
        wait_in_sync(kafka)
    assert_undisturbed(kafka, frames)
    agent.wait_ready()

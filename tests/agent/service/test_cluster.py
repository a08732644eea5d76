"""The promise on three brokers, whose partitions change leaders, and which take no more at once than a hosted one."""

from contextlib import closing

import pytest

from agent.service.clients import make_producer
from tests.support.apache_kafka import wait_until
from tests.support.brokers import fresh_topics, read_topic, require
from tests.support.clusters import kafka_cluster, move_every_leader, wait_in_sync
from tests.support.streams import SENSORS, assert_undisturbed, create_topic, frames_of, life, send, sending

OFTEN = {"checkpoint_interval": 0.5}
AS_EVENT_HUBS = {"socket.request.max.bytes": 1_046_528}  # both hang up on a larger request


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require("java", "mvn")
    with kafka_cluster(tmp_path_factory.mktemp("cluster"), AS_EVENT_HUBS) as brokers:
        yield brokers


@pytest.fixture
def kafka(cluster):
    kafka = fresh_topics(bootstrap=",".join(broker.bootstrap for broker in cluster))
    create_topic(kafka, kafka.frames_topic)
    return kafka


def breaking(data, sensor):
    return frames_of({sensor: life(data, ("healthy", 3), ("outer_race", 9))})


def test_a_producer_gathers_no_more_into_a_request_than_the_brokers_take(kafka):
    create_topic(kafka, kafka.events_topic, partitions=12)
    with closing(make_producer(kafka, linger_ms=500, batch_size=2**19)) as producer:
        sent = [producer.send(kafka.events_topic, bytes(400_000), partition=number) for number in range(12)]
        assert [future.get(30).partition for future in sent] == list(range(12))


def test_rejected_frames_of_any_size_hold_up_nothing(data, kafka, start_agent):
    with closing(make_producer(kafka, compression_type="zstd")) as producer:
        for size in (900_000, 900_000, 1_046_500, 3_000_000):
            producer.send(kafka.frames_topic, b"?" * size, b"pump").get(30)
    send(kafka, frames := breaking(data, "pump"))
    start_agent(kafka, sensors=SENSORS, worker=OFTEN)
    assert_undisturbed(kafka, frames)
    assert [len(record.value) for record in read_topic(kafka, kafka.rejected_topic)] == [900_000, 900_000, 1024, 1024]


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

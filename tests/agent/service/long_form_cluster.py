"""Brokers of a cluster that fail without handing over. Runs only when named, as `long_form.py` does."""

import signal

import pytest

from tests.support.apache_kafka import ApacheKafka, wait_until
from tests.support.brokers import fresh_topics, require
from tests.support.clusters import kafka_cluster, wait_in_sync
from tests.support.streams import SENSORS, assert_undisturbed, create_topic, frames_of, life, send


@pytest.mark.parametrize(
    ("lose", "restore"),
    [(lambda broker: broker.stop(signal.SIGKILL), ApacheKafka.start), (ApacheKafka.freeze, ApacheKafka.thaw)],
    ids=["killed", "frozen"],
)
def test_sensors_are_judged_while_each_broker_in_turn_is_lost(data, tmp_path, start_agent, lose, restore):
    require("java", "mvn")
    with kafka_cluster(tmp_path, {}) as cluster:
        kafka, frames = fresh_topics(bootstrap=",".join(broker.bootstrap for broker in cluster)), []
        create_topic(kafka, kafka.frames_topic)
        agent = start_agent(kafka, sensors=SENSORS, worker={"checkpoint_interval": 0.5}).wait_ready()
        for number, broker in enumerate(cluster):
            others = ",".join(other.bootstrap for other in cluster if other is not broker)
            sensor = f"pump-{number}"
            frames += (during := frames_of({sensor: life(data, ("healthy", 3), ("outer_race", 9))}))
            lose(broker)
            send(kafka.model_copy(update={"bootstrap": others}), during)
            wait_until(lambda name=sensor: agent.states().get(name) == "fault", "a verdict on two brokers", timeout=110)
            assert agent.get("/healthz")[0] == 200
            restore(broker)
            assert_undisturbed(kafka, frames)
            wait_in_sync(kafka)

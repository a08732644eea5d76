"""The bridge under a steady flow, through real kills and long outages. It runs only when named, for some minutes."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.service.bridge.waiting import CAPACITY
from tests.support.apache_kafka import ApacheKafka
from tests.support.brokers import fresh_topics
from tests.support.mosquitto import Mosquitto, copied, numbered, wait_copied
from tests.support.streams import create_topic

UNLIMITED = ["max_queued_messages 0"]


@pytest.fixture
def own_kafka(tmp_path):
    with ApacheKafka(tmp_path) as broker:
        kafka = fresh_topics(bootstrap=broker.bootstrap)
        create_topic(kafka, kafka.frames_topic)
        yield broker, kafka


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_kills_of_the_bridge_and_of_kafka_and_restarts_of_mosquitto(protocol, tmp_path, own_kafka, start_bridge):
    (broker, kafka), chance, rounds, each = own_kafka, random.Random(1), 12, 2000
    with Mosquitto(tmp_path, settings=UNLIMITED) as mosquitto, ThreadPoolExecutor(1) as pool:
        mqtt = {"port": mosquitto.port, "protocol": protocol}
        bridge = start_bridge(kafka, mqtt).wait_for("subscribed").wait_for("copying")
        for number in range(rounds):
            publishing = pool.submit(mosquitto.publish, numbered(number * each, (number + 1) * each, size=1000))
            time.sleep(chance.uniform(0.05, 0.4))
            if number % 6 == 1:
                broker.stop(signal.SIGKILL)
                broker.start()
            elif number % 6 == 4:
                publishing.result()
                mosquitto.stop()
                mosquitto.start()
            else:
                bridge.stop(signal.SIGKILL)
                bridge = start_bridge(kafka, mqtt).wait_for("subscribed").wait_for("copying")
            publishing.result()
        repeats = wait_copied(kafka, rounds * each, 180)
    newest, furthest_back = [0] * 4, 0
    for number in copied(kafka):
        newest[number % 4] = max(newest[number % 4], number)
        furthest_back = max(furthest_back, newest[number % 4] - number)
    print(f"MQTT {protocol}: {repeats} of {rounds * each} messages came twice, from at most {furthest_back} back")


def test_an_outage_of_kafka_that_outlasts_the_keepalive(tmp_path, own_kafka, start_bridge):
    broker, kafka = own_kafka
    with Mosquitto(tmp_path, settings=UNLIMITED) as mosquitto:
        bridge = start_bridge(kafka, {"port": mosquitto.port}).wait_for("subscribed")
        mosquitto.publish(numbered(0, 4))
        wait_copied(kafka, 4)
        before = bridge.peak_memory()
        broker.stop(signal.SIGKILL)
        mosquitto.publish(numbered(4, 2000, size=200_000))
        time.sleep(60)
        broker.start()
        repeats = wait_copied(kafka, 2000, 180)
        print(f"{repeats} came twice; peak memory {before / 1e6:.0f} MB, then {bridge.peak_memory() / 1e6:.0f} MB")
        assert bridge.peak_memory() - before < 3 * CAPACITY

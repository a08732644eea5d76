"""Fixtures for tests that need Kafka. One broker serves the whole run; each test has its own topics and group."""

import os
import shutil
import time
import uuid
import warnings
from contextlib import closing

import pytest

from agent.config.kafka import KafkaSettings
from agent.service.clients import make_consumer, partitions_of
from simulator.broker import embedded_broker
from tests.support.apache_kafka import ApacheKafka


def require(*programs):
    """Skip where a program is not installed, except in CI."""
    if missing := [program for program in programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {' and '.join(missing)}")


@pytest.fixture(scope="session")
def apache_kafka(tmp_path_factory):
    """The real broker, for tests that the embedded one cannot serve."""
    require("java", "mvn")
    with ApacheKafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture(scope="session")
def broker(request):
    """The keys of `[kafka]` that reach a broker: Apache Kafka, or without Java the embedded one."""
    if os.environ.get("CI") or (shutil.which("java") and shutil.which("mvn")):
        yield {"bootstrap": request.getfixturevalue("apache_kafka").bootstrap}
    else:
        warnings.warn("no Java or Maven: testing against the embedded broker, not Apache Kafka", stacklevel=1)
        with embedded_broker() as embedded:
            yield {"bootstrap": embedded.bootstrap, "client": embedded.client}


@pytest.fixture
def kafka(broker):
    """Settings with a group and topics that no other test uses. Topics appear on first write, with 4 partitions."""
    return fresh_topics(**broker)


@pytest.fixture
def real_kafka(apache_kafka):
    """Like `kafka`, for tests that need admin calls or a broker's real behaviour."""
    return fresh_topics(bootstrap=apache_kafka.bootstrap)


def fresh_topics(**connection):
    name = uuid.uuid4().hex[:8]
    kinds = ("frames", "events", "state", "rejected", "machines", "evidence")
    topics = {f"{kind}_topic": f"{name}.{kind}" for kind in kinds}
    return KafkaSettings(group=name, **topics, **connection)


def read_topic(kafka, topic):
    """Every record that the topic holds now, each partition's in order."""
    with closing(make_consumer(kafka, fetch_max_wait_ms=50)) as consumer:
        partitions = partitions_of(consumer, topic)
        if not partitions:
            return []
        consumer.assign(partitions)
        ends, records, deadline = consumer.end_offsets(partitions), [], time.monotonic() + 60
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            assert time.monotonic() < deadline, f"could not read {topic} to its end"
            records += [record for batch in consumer.poll(100).values() for record in batch]
        return records

from contextlib import closing

import pytest
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import PolicyViolationError

from agent.service.clients import make_admin, make_producer
from agent.service.transport.topics import ensure_topics
from models.errors import UserError
from tests.support.apache_kafka import wait_until
from tests.support.streams import create_topic


def state_configs(kafka):
    with closing(make_admin(kafka)) as admin:
        described = admin.describe_configs([ConfigResource("topic", kafka.state_topic)], config_filter="all")
    return {key: config["value"] for key, config in described["topic"][kafka.state_topic].items()}


def policy_and_limit(kafka):
    configs = state_configs(kafka)
    return configs["cleanup.policy"], int(configs["max.message.bytes"])


def test_the_agent_creates_its_own_topics_and_leaves_the_frames_topic_to_its_writer(real_kafka):
    ensure_topics(kafka := real_kafka)
    ensure_topics(kafka)
    with closing(make_admin(kafka)) as admin:
        own = {name for name in admin.list_topics() if name.startswith(kafka.group)}
    assert own == {f"{kafka.group}.{kind}" for kind in ("events", "state", "rejected", "machines", "evidence")}
    assert policy_and_limit(kafka) == ("compact", 2**20)


def confluent_cloud_allows(key, value):
    allowed = {
        "cleanup.policy": lambda: True,
        "max.message.bytes": lambda: int(value) <= 8 * 2**20,
        "segment.bytes": lambda: int(value) >= 50 * 2**20,
        "segment.ms": lambda: int(value) >= 600_000,
    }
    return key in allowed and allowed[key]()


@pytest.mark.parametrize(
    ("allows", "segment_bytes"),
    [(confluent_cloud_allows, 50 * 2**20), (lambda key, value: key == "cleanup.policy", 2**30)],
    ids=["Confluent Cloud", "no tuning at all"],
)
def test_the_topics_are_created_under_a_hosted_brokers_policy(real_kafka, monkeypatch, allows, segment_bytes):
    def create_topics(admin, topics, create=KafkaAdminClient.create_topics):
        if not all(allows(*config) for shape in topics.values() for config in shape["configs"].items()):
            raise PolicyViolationError
        return create(admin, topics)

    monkeypatch.setattr(KafkaAdminClient, "create_topics", create_topics)
    ensure_topics(real_kafka)
    configs = state_configs(real_kafka)
    assert (configs["cleanup.policy"], int(configs["segment.bytes"])) == ("compact", segment_bytes)


def test_an_empty_state_topic_that_would_expire_or_refuse_checkpoints_is_mended(real_kafka):
    create_topic(real_kafka, real_kafka.state_topic, max_message_bytes=100_000)
    ensure_topics(real_kafka)
    wait_until(lambda: policy_and_limit(real_kafka) == ("compact", 2**20), "the new settings")


def test_a_topic_that_holds_other_records_is_never_compacted(real_kafka):
    with closing(make_producer(real_kafka)) as producer:
        producer.send(real_kafka.state_topic, b"precious").get(30)
    with pytest.raises(UserError, match=r"(?s)not compacted.*kafka-configs.sh .*cleanup.policy=compact"):
        ensure_topics(real_kafka)
    assert policy_and_limit(real_kafka)[0] == "delete"


def test_an_evidence_topic_that_would_expire_is_named_and_stops_no_agent(real_kafka, caplog):
    with closing(make_producer(real_kafka)) as producer:
        producer.send(real_kafka.evidence_topic, b"precious").get(30)
    ensure_topics(real_kafka)
    assert f"--alter --topic {real_kafka.evidence_topic} --add-config cleanup.policy=compact" in caplog.text

import threading
from contextlib import closing

from agent.service.clients import make_consumer, make_producer
from agent.service.transport.internals import dozing
from agent.service.transport.internals.dozing import Dozing
from tests.support.apache_kafka import wait_until
from tests.support.streams import create_topic


def test_a_dozing_consumer_wakes_for_a_record_and_when_it_is_needed(real_kafka, monkeypatch):
    kafka = real_kafka
    create_topic(kafka, kafka.frames_topic, partitions=2)
    options = {"group_id": kafka.group, "heartbeat_interval_ms": 200, "fetch_max_wait_ms": 50}
    with closing(make_consumer(kafka, **options)) as consumer:
        consumer.subscribe([kafka.frames_topic])
        wait_until(lambda: consumer.poll(1000) or len(consumer.assignment()) == 2, "the partitions")
        assert all(consumer.position(partition) == 0 for partition in consumer.assignment())
        monkeypatch.setattr(dozing, "_QUIET", 0.0)
        monkeypatch.setattr(dozing, "_LONG_FETCH", 600.0)
        dozer = Dozing(consumer)
        assert dozer.poll(100, needed=lambda: True) == {}
        assert consumer._fetcher.config["fetch_max_wait_ms"] > 10_000
        with closing(make_producer(kafka)) as producer:
            threading.Timer(0.3, producer.send, [kafka.frames_topic, b"frame"]).start()
            records = wait_until(lambda: dozer.poll(100), "the record")
        assert [record.value for batch in records.values() for record in batch] == [b"frame"]
        assert consumer._fetcher.config["fetch_max_wait_ms"] == 50

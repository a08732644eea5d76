import random
import tracemalloc
from contextlib import closing

import pytest

from agent.service.clients import make_consumer, make_producer, partitions_of
from tests.support.apache_kafka import wait_until
from tests.support.brokers import read_topic
from tests.support.streams import create_topic

FLAT = bytes(960_000)


def write(kafka, records, **options):
    """Each record is (value, key, headers)."""
    with closing(make_producer(kafka, linger_ms=5_000, **options)) as producer:
        sent = [producer.send(kafka.frames_topic, *record) for record in records]
        producer.flush()
        assert all(future.get(60) for future in sent)


@pytest.mark.parametrize(
    ("codec", "batch_size"), [("zstd", 1), ("zstd", 2**28), ("lz4", 2**28), ("gzip", 2**28)], ids=str
)
def test_memory_does_not_grow_with_what_a_fetch_or_a_batch_unpacks_to(real_kafka, codec, batch_size):
    kafka, count = real_kafka, 60
    create_topic(kafka, kafka.frames_topic, partitions=1)
    write(kafka, [(FLAT, b"flat", [])] * count, compression_type=codec, batch_size=batch_size)
    offsets = []

    def read_on():
        offsets.extend(one.offset for records in consumer.poll(0).values() for one in records if one.value == FLAT)
        return len(offsets) >= count

    with closing(make_consumer(kafka)) as consumer:
        consumer.assign(partitions_of(consumer, kafka.frames_topic))
        tracemalloc.start()
        try:
            wait_until(lambda: any(read_on() for _ in range(count)), "every record")
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert offsets == list(range(count))
    assert peak < count * len(FLAT) / 4


@pytest.mark.parametrize("codec", [None, "gzip", "snappy", "lz4", "zstd"])
def test_records_of_any_size_come_whole_and_in_order(real_kafka, codec):
    kafka, chance = real_kafka, random.Random(3)
    create_topic(kafka, kafka.frames_topic, partitions=3)
    sizes = [0, 1, 63, 64, 8_191, 8_192, 700_000] * 4
    chance.shuffle(sizes)
    records = [(bytes([n]) * size, b"%d" % (n % 5), [("n", b"%d" % n)]) for n, size in enumerate(sizes)]
    write(kafka, records, compression_type=codec, batch_size=900_000)
    read = [(one.value, one.key, one.headers) for one in read_topic(kafka, kafka.frames_topic)]
    assert sorted(read, key=lambda one: one[1]) == sorted(records, key=lambda one: one[1])

import time
from contextlib import closing

import numpy as np
import pytest

from agent.config.settings import Settings
from agent.core.frames.frame import Frame
from agent.service.checkpoints.store import Store
from agent.service.clients import make_producer
from agent.service.transport.topics import ensure_topics
from agent.service.worker.suspicion import Suspicion
from agent.service.worker.watch import Watch
from tests.support.brokers import read_topic
from tests.support.streams import START, create_topic, send


def test_a_stored_wait_of_171_years_is_cut_to_the_sensors_own(real_kafka):
    kafka, noise = real_kafka, np.random.default_rng(0).normal(size=(1, 1000)).astype(np.float32)
    create_topic(kafka, kafka.frames_topic, partitions=1)
    ensure_topics(kafka)
    send(kafka, [Frame("pump", START + second, 1000.0, noise) for second in range(10)])

    def take_over(store):
        watch = Watch(Settings.model_construct(kafka=kafka, sensors=[]), store, lambda _: None, None, Suspicion())
        watch.assign(frozenset([0]))
        return watch

    with closing(Store(kafka, lambda: None)) as store, closing(make_producer(kafka)) as producer:
        former = take_over(store)
        former.take_in(read_topic(kafka, kafka.frames_topic))
        former.collect(wait=True)
        former.roster.places["pump"].overdue = time.time() + 171 * 365 * 86400
        [(_, checkpoint)] = former.roster.checkpoints()
        producer.send(*checkpoint).get(30)
        assert take_over(store).roster.places["pump"].overdue <= time.time() + 30


def test_a_verdict_is_published_however_long_its_look_has_waited(real_kafka):
    kafka, noise = real_kafka, np.random.default_rng(0).normal(size=(1, 12000)).astype(np.float32)
    create_topic(kafka, kafka.frames_topic, partitions=1)
    ensure_topics(kafka)
    send(kafka, [Frame("pump", START + 600 * n, 12000.0, noise * (1 + n / 100), "g") for n in range(4)])
    *earlier, last = read_topic(kafka, kafka.frames_topic)

    with closing(Store(kafka, lambda: None)) as store:
        watch = Watch(Settings.model_construct(kafka=kafka, sensors=[]), store, lambda _: None, None, Suspicion())
        watch.assign(frozenset([0]))
        watch.take_in(earlier)
        watch.collect(wait=True)
        watch.take_in([last])
        for _ in range(3):
            watch.publish()
        waiting = watch.verdicts["pump"].levels.rms
        watch.measure_looks(until=0)
        assert not watch.collect(wait=False).events
        watch.publish()
    assert watch.verdicts["pump"].levels.rms / waiting == pytest.approx(1.03 / 1.02)

"""Taking sensors up from a real state topic."""

from contextlib import ExitStack, closing
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from agent.config.sensors import config_for
from agent.core.fleet import Fleet
from agent.core.frames.decode import Decoder
from agent.core.frames.frame import Frame
from agent.service.checkpoints.roster import Roster
from agent.service.checkpoints.store import Store
from agent.service.clients import make_producer
from agent.service.transport.topics import ensure_topics
from agent.state.record import decode_key
from tests.support.brokers import read_topic
from tests.support.streams import create_topic, live_state_records

NOISE = np.random.default_rng(0).normal(size=(1, 1000)).astype(np.float32)


class Owner:
    """A roster with a core that has no classifier, and a producer in place of the outbox."""

    def __init__(self, kafka, store, producer, partitions):
        self.fleet = Fleet(partial(config_for, []), lambda _: None)
        self.roster = Roster(kafka, store, self.fleet, Decoder([]))
        self.roster.assign(frozenset(partitions))
        self._topic, self._producer = kafka.frames_topic, producer

    def read(self, sensor, offsets, *, partition=0, timestamp=1000):
        """The offsets that were new to it."""
        if sensor not in self.roster.places:
            self.roster.find({sensor})
        record = partial(SimpleNamespace, topic=self._topic, partition=partition, timestamp=timestamp)
        fresh = [offset for offset in offsets if self.roster.admit(sensor, record(offset=offset), keyed=True)]
        self.fleet.process(Frame(sensor, float(offset), 1000.0, NOISE) for offset in fresh)
        self.fleet.flush(sensor)  # open looks have tests of their own
        self.fleet.collect(wait=True)
        return fresh

    def save(self):
        for record in [*(checkpoint for _, checkpoint in self.roster.checkpoints()), *self.roster.tombstones()]:
            self._producer.send(*record).get(30)
        return self


@pytest.fixture
def kafka(real_kafka):
    create_topic(real_kafka, real_kafka.frames_topic)
    ensure_topics(real_kafka)
    return real_kafka


@pytest.fixture
def producer(kafka):
    with closing(make_producer(kafka)) as producer:
        for future in [producer.send(kafka.frames_topic, b"", b"", partition=n % 2) for n in range(40)]:
            future.get(30)
        yield producer


@pytest.fixture
def owner(kafka, producer):
    with ExitStack() as stack:
        yield lambda partitions=(0,), kafka=kafka: Owner(
            kafka, stack.enter_context(closing(Store(kafka, lambda: None))), producer, partitions
        )


def test_a_former_owners_late_checkpoint_is_ignored_even_after_compaction(kafka, owner):
    former = owner()
    former.read("pump", range(3))
    former.save()
    successor = owner()
    assert successor.read("pump", range(10)) == list(range(3, 10))
    successor.save()
    former.read("pump", range(3, 5))
    former.save()
    assert len(live_state_records(kafka)) == 2

    third = owner()
    assert third.read("pump", range(12)) == [10, 11]
    third.save()
    assert len(live_state_records(kafka)) == 1


def test_state_belongs_to_its_group_and_its_partition(kafka, owner):
    first = owner([0, 1])
    first.read("pump", range(3))
    first.read("fan", range(3), partition=1)
    first.save()
    assert list(owner([1]).roster.places) == ["fan"]
    assert owner([0, 1], kafka.model_copy(update={"group": "other"})).roster.places == {}
    first.roster.assign(frozenset([0]))
    assert list(first.fleet.sensors) == ["pump"]


def test_a_sensor_that_changes_partition_is_found_by_id_and_its_former_agent_lets_go(owner):
    left, right = owner([0]), owner([1])
    left.read("pump", range(5))
    left.save()
    assert left.roster.drop_departed(["pump"]) == ["pump"]
    right.read("pump", [0], partition=1, timestamp=2000)
    assert right.roster.places["pump"].records == 6
    right.save()
    assert left.roster.drop_departed(["pump"]) == []
    assert (list(owner([0]).roster.places), list(owner([1]).roster.places)) == ([], ["pump"])


def test_offsets_of_a_topic_that_was_made_anew_skip_no_frame(owner):
    first = owner()
    first.read("beyond the end", [500])
    first.read("within", [10])
    first.save()
    second = owner()
    assert second.read("beyond the end", [0]) == [0]
    assert second.read("within", [1], timestamp=2000) == [1]


def test_a_sensor_that_changes_partition_as_its_clock_is_set_back_outranks_its_past(owner):
    left, right = owner([0]), owner([1])
    left.read("pump", range(5))
    left.save()
    right.read("pump", [0], partition=1, timestamp=10)
    assert right.roster.places["pump"].rank > left.roster.places["pump"].rank


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda value: b"garbage", "corrupt"),
        (lambda value: value[:-10], "truncated"),
        (lambda value: value[:4] + b"\x09" + value[5:], "upgrade bearingwatch"),
        (lambda value: value.replace(b"BWCP\x02", b"BWCP\x09"), "upgrade bearingwatch"),
    ],
    ids=["garbage", "truncated", "newer record", "newer core"],
)
def test_an_unreadable_checkpoint_is_reported_kept_and_harms_no_other(kafka, producer, owner, caplog, spoil, message):
    first = owner()
    first.read("pump", [0, 2])
    first.read("fan", [1, 3])
    first.save()
    (good,) = [record for record in read_topic(kafka, kafka.state_topic) if decode_key(record.key).sensor == "pump"]
    producer.send(kafka.state_topic, spoilt := spoil(good.value), good.key, partition=good.partition).get(30)
    producer.send(kafka.state_topic, b"someone else's", b"\xff", partition=good.partition).get(30)

    second = owner()
    assert (second.roster.unreadable, list(second.roster.places)) == ({"pump"}, ["fan"])
    assert "sensor 'pump'" in caplog.text and message in caplog.text
    second.read("pump", [4])
    second.save()
    assert spoilt in [record.value for record in live_state_records(kafka)]

    third = owner()
    assert (third.roster.unreadable, third.roster.places["pump"].records) == ({"pump"}, 1)
    third.roster.discard_unreadable("pump")
    third.save()
    assert owner().roster.unreadable == set()

"""Commands as a watch obeys them, with a real state topic and a crash at each step of a save."""

import math
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest

from agent.config.settings import Settings, WorkerSettings
from agent.core.answers import Answer
from agent.core.frames.frame import Frame
from agent.service.checkpoints.store import Store
from agent.service.clients import make_producer
from agent.service.operator.commands import command_headers
from agent.service.transport.topics import ensure_topics
from agent.service.worker.suspicion import Suspicion
from agent.service.worker.watch import Watch
from agent.state.record import Key, decode_key, encode_key
from tests.support.brokers import read_topic
from tests.support.streams import START, create_topic, live_state_records, send

NOISE = np.random.default_rng(0).normal(size=(1, 2000)).astype(np.float32)


class Group:
    """One partition, and watches that take it over from each other."""

    def __init__(self, kafka, stack):
        self.kafka, self._stack, self._seconds = kafka, stack, 0
        self.producer = stack.enter_context(closing(make_producer(kafka)))

    def take_over(self, **worker):
        store = self._stack.enter_context(closing(Store(self.kafka, lambda: None)))
        settings = Settings.model_construct(kafka=self.kafka, sensors=[], worker=WorkerSettings(**worker))
        self.watch = Watch(settings, store, lambda _: None, None, Suspicion())
        self.watch.assign(frozenset([0]))

    def frames(self, sensor):
        send(self.kafka, [Frame(sensor, START + self._seconds + second, 2000.0, NOISE) for second in range(10)])
        self._seconds += 10

    def command(self, sensor, headers):
        self.producer.send(self.kafka.frames_topic, b"", sensor.encode(), headers).get(30)

    def answer(self, sensor, kind, group=None):
        self.command(sensor, command_headers(Answer(kind, 0), group or self.kafka.group))

    def read(self, first=0):
        self.watch.take_in(read_topic(self.kafka, self.kafka.frames_topic)[first:])
        return self.watch.collect(wait=True)

    def save(self, *, tombstones=True):
        records = [record for parts, last in self.watch.roster.checkpoints() for record in (*parts, last)]
        for record in records + (self.watch.roster.tombstones() if tombstones else []):
            self.producer.send(*record).get(30)

    def stored(self):
        return {decode_key(record.key).sensor for record in live_state_records(self.kafka)}


@pytest.fixture
def group(real_kafka):
    """With `pump` watched and stored, after the topic's first ten records."""
    create_topic(real_kafka, real_kafka.frames_topic, partitions=1)
    ensure_topics(real_kafka)
    with ExitStack() as stack:
        group = Group(real_kafka, stack)
        group.frames("pump")
        group.take_over(max_sensors=1)
        group.read()
        group.save()
        yield group


def answers(outcome):
    return [event.answer.kind for event in outcome.events if event.answer]


def test_a_forgotten_sensor_leaves_the_state_and_its_place_to_another(group):
    group.answer("pump", "forgotten")
    group.frames("fan")
    outcome = group.read(10)
    assert (answers(outcome), outcome.rejects) == (["forgotten"], [])
    assert group.watch.publish()["forgotten"] == 1
    assert set(group.watch.verdicts) == {"fan"}
    group.save()
    assert group.stored() == {"fan"}


@pytest.mark.parametrize("committed", [10, 11, 21])
def test_a_crash_before_the_records_are_deleted_brings_nothing_back(group, committed):
    group.frames("pump")
    group.answer("pump", "forgotten")
    group.read(10)
    group.save(tombstones=False)

    group.take_over()
    group.save()
    assert group.stored() == {"pump"}, "its frames may yet be read again"
    assert not group.read(committed).events
    assert not group.watch.verdicts
    assert not group.watch.fleet.sensors
    group.watch.find_silent({0: time.time()})
    group.save()
    assert not group.stored()


@pytest.mark.parametrize("saved", [False, True])
def test_a_forgotten_sensor_that_sends_again_is_a_new_one(group, saved):
    group.answer("pump", "forgotten")
    group.read(10)
    if saved:
        group.save()
    group.frames("pump")
    group.read(11)
    group.save()
    group.take_over()
    sensor = group.watch.fleet.sensors["pump"]
    assert (sensor.answer, sensor.cutter.stretch.start) == (None, START + 10)
    assert len([one for one in live_state_records(group.kafka) if decode_key(one.key).part is None]) == 1


def test_an_unreadable_checkpoint_can_be_forgotten(group):
    key = encode_key(Key(group.kafka.group, "old", "former"))
    group.producer.send(group.kafka.state_topic, b"garbage", key, partition=0).get(30)
    group.take_over()
    group.answer("old", "dismissed")
    group.answer("old", "forgotten")
    assert answers(group.read(10)) == ["forgotten"]
    group.save()
    assert (group.stored(), group.watch.roster.unreadable) == ({"pump"}, set())


def test_only_a_repair_counts_for_another_group_and_each_command_counts_once(group):
    for kind in ("dismissed", "forgotten", "repaired"):
        group.answer("pump", kind, group="trial")
    group.command("pump", [("bearingwatch-command", b"reset")])  # as the first release wrote it
    odd = [("bearingwatch-command", b"reset"), ("bearingwatch-note", b"\xff" * 5000), ("bearingwatch-found", b"seal")]
    group.command("pump", odd)
    outcome = group.read(10)
    assert (answers(outcome), outcome.rejects) == (["repaired"] * 3, [])
    assert (len(outcome.events[-1].answer.note), outcome.events[-1].answer.found) == (1000, None)
    group.save()
    group.take_over()
    assert not group.read().events


def test_a_repair_ends_a_silence_and_a_dismissal_does_not(group):
    group.watch.publish()
    group.watch.find_silent({0: math.inf})
    group.answer("pump", "dismissed")
    group.answer("pump", "repaired")
    changes = [(event.previous.state, event.verdict.state) for event in group.read(10).events]
    assert changes[1:] == [("silent", "silent"), ("silent", "unknown")]

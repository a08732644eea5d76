"""An open look's samples are kept apart from the checkpoint, and a successor gets exactly those again."""

import random
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest
from kafka import TopicPartition

from agent.config.sensors import SensorConfig
from agent.config.settings import Settings
from agent.core.frames.encode import encode_frame
from agent.core.frames.frame import Frame
from agent.service.checkpoints import shelf, trail
from agent.service.checkpoints.store import Store
from agent.service.clients import make_admin, make_producer
from agent.service.transport.topics import ensure_topics
from agent.service.worker.suspicion import Suspicion
from agent.service.worker.watch import Watch
from agent.state.checkpoint import encode_checkpoint
from agent.state.record import decode_key
from tests.support.brokers import read_topic
from tests.support.streams import START, create_topic, live_state_records, send, state_traffic


def frames_of(count, *, sensor="kiln", seconds=1.0, rate=25600.0, rpm=60.0, axes=("x", "y", "z"), unit="g"):
    signal = np.random.default_rng(count).normal(size=(count, len(axes), round(seconds * rate))).astype(np.float32)
    return [Frame(sensor, START + i * seconds, rate, part, unit, rpm, axes=axes) for i, part in enumerate(signal)]


def small_frames(count, **fields):
    """Twelve make a look."""
    return frames_of(count, **{"seconds": 0.25, "rate": 2000.0, "rpm": 1500.0, "axes": ("",)} | fields)


class Owner:
    """An agent's watch with no classifier, and a producer in place of the committer."""

    def __init__(self, kafka, store, producer, config):
        settings = Settings.model_construct(kafka=kafka, sensors=[SensorConfig(**config)])
        self.watch = Watch(settings, store, lambda _: None, None, Suspicion())
        self.watch.assign(frozenset([0]))
        self._producer = producer

    def read(self, records):
        self.watch.take_in(records)
        self.watch.collect(wait=True)
        return self

    def save(self, *, crash=False):
        """With `crash`, no further than the parts."""
        records = []
        for parts, checkpoint in self.watch.roster.checkpoints():
            records += parts if crash else [*parts, checkpoint]
        records += [] if crash else self.watch.roster.tombstones()
        for future in [self._producer.send(*record) for record in records]:
            future.get(30)
        return self

    def state(self):
        return {name: encode_checkpoint(sensor) for name, sensor in self.watch.fleet.sensors.items()}


@pytest.fixture
def kafka(real_kafka):
    create_topic(real_kafka, real_kafka.frames_topic, partitions=1)
    ensure_topics(real_kafka)
    return real_kafka


@pytest.fixture
def owner(kafka):
    with ExitStack() as stack:
        producer = stack.enter_context(closing(make_producer(kafka)))
        yield lambda **config: Owner(kafka, stack.enter_context(closing(Store(kafka, lambda: None))), producer, config)


def sent(kafka, frames):
    send(kafka, frames)
    return read_topic(kafka, kafka.frames_topic)


def expire(kafka, records):
    with closing(make_admin(kafka)) as admin:
        admin.delete_records({TopicPartition(kafka.frames_topic, 0): records[-1].offset + 1})


def live_parts(kafka):
    return [record for record in live_state_records(kafka) if decode_key(record.key).part is not None]


def test_a_long_look_that_is_saved_after_every_frame_costs_little_and_is_taken_over_whole(kafka, owner):
    first, records = owner(), sent(kafka, frames_of(25))
    for record in records:
        first.read([record]).save()
    assert len(state_traffic(kafka)) == len(records)
    assert max(state_traffic(kafka)) < 60_000  # beside 7.7 MB of samples
    assert owner().state() == first.state()


def test_samples_that_have_waited_long_are_copied_once_in_small_parts_and_outlive_their_frames(
    kafka, owner, monkeypatch
):
    first, records = owner(), sent(kafka, frames_of(12))
    first.read(records[:8]).save()
    assert first.watch.roster.needs_later_save
    monkeypatch.setattr(trail, "LONGEST_WAIT", 0.0)
    first.save()  # though no frame has come
    assert not first.watch.roster.needs_later_save
    first.read(records[8:]).save()
    expire(kafka, records)
    stretch = first.watch.fleet.sensors["kiln"].cutter.stretch
    assert max(state_traffic(kafka)) < 1_000_000
    assert sum(state_traffic(kafka)) == pytest.approx(4 * 3 * stretch.buffered, rel=0.05)
    assert owner().state() == first.state()


@pytest.mark.parametrize("seed", range(2))
def test_takeovers_at_any_point_among_repeated_late_and_keyless_frames_lose_no_sample(kafka, owner, monkeypatch, seed):
    chance = random.Random(seed)
    lives = [small_frames(60, sensor="pump"), small_frames(60, sensor="fan", unit="m/s2", rpm=200.0)]
    frames = [frame for pair in zip(*lives, strict=True) for frame in pair]
    for at in chance.sample(range(8, len(frames)), 4):
        frames.insert(at, frames[at - 4])
        frames[at - 5], frames[at - 7] = frames[at - 7], frames[at - 5]
    frames[50] = replace(frames[50], rate=4000.0)
    with closing(make_producer(kafka)) as producer:
        for frame in frames:
            key, value, headers = encode_frame(frame, "json")
            producer.send(kafka.frames_topic, value, key if chance.random() > 0.02 else None, headers)
            if chance.random() < 0.05:
                producer.send(kafka.frames_topic, b"no frame", key)
        producer.flush()
    records = read_topic(kafka, kafka.frames_topic)

    undisturbed, current, start = owner(), owner(), 0
    while batch := records[start : start + chance.randint(1, 9)]:
        start += len(batch)
        monkeypatch.setattr(trail, "LONGEST_WAIT", chance.choice([0.0, 60.0, 60.0, 60.0]))
        undisturbed.read(batch)
        current.read(batch).save()
        if chance.random() < 0.4:
            current = owner()
            assert current.state() == undisturbed.state()
    assert owner().state() == undisturbed.state()


def test_parts_are_deleted_once_their_look_is_judged_also_those_that_a_crash_left(kafka, owner, monkeypatch):
    records = sent(kafka, small_frames(14, rpm=None, rate=2000.0))
    monkeypatch.setattr(trail, "LONGEST_WAIT", 0.0)
    owner().read(records[:5]).save(crash=True)
    second = owner().read(records[:5]).save()
    assert len(live_parts(kafka)) == 1
    second.read(records[5:12]).save()
    assert len(live_state_records(kafka)) == 1


def test_a_former_owners_late_checkpoint_whose_parts_are_gone_is_passed_over(kafka, owner, monkeypatch):
    records = sent(kafka, small_frames(10))
    monkeypatch.setattr(trail, "LONGEST_WAIT", 0.0)
    former = owner().read(records[:3]).save()
    successor = owner().read(records[:5]).save()
    former.read(records[3:8]).save()
    assert owner().state() == successor.state()


@pytest.mark.parametrize("cause", ["expired", "scale"])
def test_a_look_whose_frames_cannot_be_had_again_is_left_out_and_all_else_stays(kafka, owner, caplog, cause):
    records = sent(kafka, small_frames(30))
    before = owner().read(records).save().watch.fleet.sensors["kiln"]
    if cause == "expired":
        expire(kafka, records[:26])
    after = owner(**{"scale": 2.0} if cause == "scale" else {}).watch.fleet.sensors["kiln"]
    assert "unfinished looks of 1 sensors" in caplog.text
    assert (before.cutter.stretch.buffered, after.cutter.stretch.buffered) == (3000, 0)
    assert after.verdict() == before.verdict()


def test_a_checkpoint_that_is_too_large_for_one_record_goes_on_in_parts(kafka, owner, monkeypatch):
    monkeypatch.setattr(shelf, "PART_BYTES", 300)
    first, records = owner(), sent(kafka, small_frames(30))
    first.read(records[:20]).save()
    parts = len(live_parts(kafka))
    first.read(records[20:]).save()
    assert 2 < len(live_parts(kafka)) < 2 * parts
    assert max(state_traffic(kafka)) < 1000
    assert owner().state() == first.state()


def test_a_look_in_records_of_one_sample_has_a_small_checkpoint_and_is_not_read_again_past_a_bound(
    kafka, owner, monkeypatch
):
    monkeypatch.setattr(trail, "WIDEST_SPAN", 4000)
    records = sent(kafka, frames_of(6000, seconds=1 / 1600, rate=1600.0, rpm=5.0))
    first = owner().read(records[:3000]).save()
    assert sum(state_traffic(kafka)) < 3000
    assert owner().state() == first.state()

    first.read(records[3000:]).save()
    expire(kafka, records)
    assert first.watch.fleet.sensors["kiln"].cutter.stretch.buffered == 6000
    assert owner().state() == first.state()

import itertools
from contextlib import closing

import numpy as np
import pytest
from kafka.errors import KafkaTimeoutError

from agent.core.evidence.sighting import Forgotten
from agent.service.clients import make_producer
from agent.service.evidence import clerk
from agent.service.evidence.clerk import Clerk
from agent.service.evidence.viewer import Viewer
from agent.state.evidence import Key, encode_key, encode_ledger
from tests.support.brokers import read_topic
from tests.support.evidence import Story, alarm, live_keys, stored_evidence
from tests.support.streams import create_topic

INNER = alarm("inner_race")


@pytest.fixture
def kafka(real_kafka):
    create_topic(real_kafka, real_kafka.evidence_topic, cleanup_policy="compact")
    return real_kafka


def file(kafka, *batches):
    with closing(Clerk(kafka)) as filing:
        for news in batches:
            filing.file(news)


def assert_nothing_is_missing_or_left_over(kafka):
    stored = stored_evidence(kafka, "pump")
    assert all(waveform for _, waveforms in stored for waveform in waveforms)
    listed = [listed for series, _ in stored for listed in series.waveforms]
    parts = {Key(kafka.group, "pump", one.number, part) for one in listed for part in range(len(one.offsets))}
    assert live_keys(kafka) == {Key(kafka.group, "pump"), *parts}


def test_the_longest_look_passes_a_broker_with_the_default_limit_and_is_read_back_exactly(kafka):
    story = Story(seconds=2**10, rate=2**10, axes=("h", "v", "a")).looks(1, INNER)
    file(kafka, story.news)
    ((_, (waveform,)),) = stored_evidence(kafka, "pump")
    np.testing.assert_equal(vars(waveform), vars(story.news[0].waveform))


def test_what_the_bound_displaces_is_deleted(kafka):
    story = Story()
    for _ in range(5):
        story.looks(2, INNER).looks(1)
    file(kafka, *([news] for news in story.news))
    assert [waveforms[0].time for _, waveforms in stored_evidence(kafka, "pump")] == [27, 36]
    assert_nothing_is_missing_or_left_over(kafka)


@pytest.mark.parametrize("steps", [0, 1, 2])
def test_a_successor_completes_a_write_that_was_cut_short_after_any_step(kafka, monkeypatch, steps):
    story = Story().looks(6).looks(1, INNER)  # the alarm takes back a healthy look, and adds its own
    file(kafka, story.news[:6])
    calls, wait = itertools.count(-1), clerk._await  # a clerk begins with a write of its own

    def dying(sent):
        offsets = wait(sent)
        if next(calls) == steps:
            raise KafkaTimeoutError
        return offsets

    with monkeypatch.context() as patch, pytest.raises(KafkaTimeoutError):
        patch.setattr(clerk, "_await", dying)
        file(kafka, story.news[6:])
    file(kafka, story.news)
    assert [[one.time for one in kept] for _, kept in stored_evidence(kafka, "pump")] == [[0, 3, 6], [18]]
    assert_nothing_is_missing_or_left_over(kafka)


def test_a_clerk_goes_on_from_what_another_has_filed_meanwhile(kafka):
    story = Story().looks(1).looks(1, INNER).answer("repaired", found="ball")
    with closing(Clerk(kafka)) as first:
        first.file(story.news[:1])
        file(kafka, story.news[1:2])
        first.file(story.news[2:])
    assert [series.label for series, _ in stored_evidence(kafka, "pump")] == ["healthy", "ball"]


def test_forgetting_deletes_all_of_that_sensor_in_that_group_alone(kafka):
    trial = kafka.model_copy(update={"group": "trial"})
    file(trial, Story().looks(1, INNER).news)
    file(kafka, Story().looks(2).looks(1, INNER).news + Story("fan").looks(1).news, [Forgotten("pump")])
    assert {(key.group, key.sensor) for key in live_keys(kafka)} == {(kafka.group, "fan"), ("trial", "pump")}
    assert stored_evidence(kafka, "pump") == []
    assert len(stored_evidence(trial, "pump")) == 1


def test_a_ledger_of_a_later_release_is_left_as_it_is(kafka, caplog):
    later = encode_ledger(clerk.EMPTY).replace(b"BWEV\1", b"BWEV\2")
    key = encode_key(Key(kafka.group, "pump"))
    with closing(make_producer(kafka)) as producer:
        producer.send(kafka.evidence_topic, later, key, partition=0).get(30)
    file(kafka, Story().looks(3).news + Story("fan").looks(1).news)
    assert [record.value for record in read_topic(kafka, kafka.evidence_topic) if record.key == key] == [later]
    assert caplog.text.count("upgrade bearingwatch") == 1
    with closing(Viewer(kafka)) as viewer:
        assert (list(viewer.saved("pump")), list(viewer.saved("fan"))) == ([], ["healthy"])

import math
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from kafka import TopicPartition

from agent.config.settings import Settings
from agent.core.events import make_event
from agent.core.frames.frame import Frame
from agent.diagnosis.verdict import Status, Verdict
from agent.recordings import archive
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from agent.service.clients import make_consumer, make_producer
from agent.service.operator.recorder import record_frames
from agent.service.operator.search import find_event
from models.errors import UserError
from simulator.replay.sender import send_frames
from tests.support.agents import write_config
from tests.support.disks import files_limited_to

RATE = 1000.25
SAMPLES = np.random.default_rng(0).normal(size=(3, 5000)).astype(np.float32)
PAST = 1e9


def stream(sensor, start=PAST, axes=("",), **fields):
    """Ten frames of half a second."""
    pieces = np.split(SAMPLES[: len(axes)], 10, axis=1)
    return [
        Frame(sensor, start + n * 500 / RATE, RATE, piece, "g", sequence=n, axes=axes, **fields)
        for n, piece in enumerate(pieces)
    ]


@pytest.fixture
def record(kafka, tmp_path):
    def record(frames, patterns, start=-math.inf, end=math.inf):
        send_frames(((0, frame) for frame in frames), kafka)
        saved = record_frames(Settings(kafka=kafka), patterns, tmp_path / "out", start=start, end=end)
        return saved, [open_recording(entry) for entry in read_manifest(tmp_path / "out/manifest.csv")]

    return record


def test_axes_rate_unit_and_a_changing_speed_are_read_back_exactly(record, monkeypatch):
    monkeypatch.setattr(archive, "_MOST_HELD", 10_000)  # so that the file is appended to
    frames = [replace(frame, rpm=900.5 + n) for n, frame in enumerate(stream("hoist", axes=("h", "v", "a")))]
    _, (recording,) = record([*stream("other"), *frames], ["hoist"])
    again = list(recording.frames("hoist", recording.entry.time, 500 / RATE))
    np.testing.assert_array_equal(recording.read(), SAMPLES)
    assert (recording.rate, recording.unit, recording.axes) == (RATE, "g", ("h", "v", "a"))
    assert [frame.rpm for frame in again] == pytest.approx([frame.rpm for frame in frames], abs=1e-9)


def test_a_gap_splits_the_file_and_a_repeat_is_left_out(record):
    frames = stream("pump")
    saved, (first, second) = record([*frames[:4], frames[3], *frames[5:]], ["p*"])
    np.testing.assert_array_equal(first.read(), SAMPLES[:1, :2000])
    np.testing.assert_array_equal(second.read(), SAMPLES[:1, 2500:])
    assert (saved.skipped, second.entry.time) == ({"repeat": 1}, pytest.approx(frames[5].time, abs=1e-3))


@pytest.mark.parametrize("clock", [-1e8, 0, 7200], ids=["behind", "right", "ahead"])
def test_the_range_is_cut_to_the_sample_in_the_sensors_own_time(record, clock):
    start = time.time() + clock
    _, (recording,) = record(stream("pump", start), ["pump"], start + 1234 / RATE, start + 3210 / RATE)
    np.testing.assert_array_equal(recording.read(), SAMPLES[:1, 1234:3210])


def test_sensor_ids_stay_text(record, tmp_path):
    sensors = ["../../up", "=cmd|' /C calc'!A0", "007", "a/b", "a\\b", "泵"]
    _, recordings = record([stream(sensor)[0] for sensor in sensors], ["*"])
    assert sorted(recording.entry.sensor for recording in recordings) == sorted(sensors)
    assert {path.parent for path in tmp_path.rglob("*.wav")} == {tmp_path / "out"}
    assert ",'=cmd" in (tmp_path / "out/manifest.csv").read_text()


def test_nothing_is_overwritten(record, tmp_path):
    record(stream("pump"), ["pump"])
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    with pytest.raises(UserError, match="not empty"):
        record(stream("pump", PAST + 60), ["pump"])
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_a_full_disk_is_named_and_what_was_saved_until_then_can_be_read(record, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "_MOST_HELD", 1)
    with pytest.raises(UserError, match=r"File too large. Only 2.0 s are saved"), files_limited_to(9_000):
        record(stream("pump"), ["pump"])
    (entry,) = read_manifest(tmp_path / "out/manifest.csv")
    np.testing.assert_array_equal(open_recording(entry).read(), SAMPLES[:1, :2000])


def test_an_event_leads_to_its_sensor_though_its_subject_is_spelt_otherwise(kafka):
    event = make_event(
        "a\tb", time=PAST, position=1, previous=Status(), verdict=Verdict("fault", "ball", "warning", "")
    )
    with closing(make_producer(kafka)) as producer:
        producer.send(kafka.events_topic, event.encode(), event.sensor.encode()).get(30)
    assert find_event(kafka, "latest", []) == ("a\tb", PAST)


def test_the_stretch_before_a_fault_is_saved_with_its_bearing_and_no_offset_is_committed(kafka, tmp_path):
    send_frames(((0, frame) for frame in stream("fan") + stream("pump", rpm=1500.0)), kafka)
    verdict = Verdict("fault", "ball", "warning", "")
    event = make_event("pump", time=PAST + 4, position=1, previous=Status(), verdict=verdict)
    with closing(make_producer(kafka)) as producer:
        producer.send(kafka.events_topic, event.encode(), b"pump").get(30)
    write_config(tmp_path / "agent.toml", kafka, sensors=[{"match": "pump", "bearing": "6205"}])

    arguments = ["record", "--config", "agent.toml", "--event", "latest", "--before", "3s", "--out", "out"]
    subprocess.run([sys.executable, "-m", "bearingwatch", *arguments], cwd=tmp_path, check=True, timeout=120)
    (entry,) = read_manifest(tmp_path / "out/manifest.csv")
    assert (entry.sensor, entry.rpm, entry.bearing, entry.label) == ("pump", 1500, "6205", None)
    np.testing.assert_array_equal(open_recording(entry).read(), SAMPLES[:1, 1000:4001])
    with closing(make_consumer(kafka, group_id=kafka.group)) as member:
        assert [member.committed(TopicPartition(kafka.frames_topic, n)) for n in range(4)] == [None] * 4

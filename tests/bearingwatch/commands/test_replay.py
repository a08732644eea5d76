import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from agent.config.kafka import KafkaSettings
from agent.core.frames.decode import Decoder
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from agent.service.clients import BrokerError
from simulator.broker import embedded_broker
from simulator.replay.sender import send_frames
from tests.support.agents import write_config
from tests.support.brokers import read_topic

SAMPLES = np.random.default_rng(0).normal(size=(3, 2000)).astype(np.float32)
RECORDING = Recording.of(SAMPLES, Entry(Path("three axes"), rate=1000, unit="g", rpm=1500))


@pytest.fixture
def replay(kafka, tmp_path):
    def replay(*arguments):
        write_config(tmp_path / "agent.toml", kafka)
        command = [sys.executable, "-m", "bearingwatch", "replay", "--config", "agent.toml", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return replay


def frames_on(kafka):
    records = read_topic(kafka, kafka.frames_topic)
    return [Decoder([]).decode(record.key, record.value, record.headers, record.timestamp) for record in records]


def timed(recording, seconds):
    return ((frame.time, frame) for frame in recording.frames("pump", 0, seconds))


def test_the_end_of_each_listed_burst_is_sent_and_a_bad_file_fails_the_run(replay, kafka, tmp_path):
    np.save(tmp_path / "a.npy", SAMPLES[0])
    (tmp_path / "list.csv").write_text("path,sensor,time\ngone.npy,p,2004-02-12 10:00\na.npy,p,2004-02-12 11:00")
    done = replay("list.csv", "--rate", "1000", "--speed", "max", "--part", "70-100%", "--sensors", "2")
    assert (done.returncode, done.stderr) == (2, "bearingwatch: gone.npy: No such file or directory\n")
    assert done.stdout.startswith("Sent 12 frames")
    for sensor in ("p-1", "p-2"):
        frames = [frame for frame in frames_on(kafka) if frame.sensor == sensor]
        assert frames[0].time == pytest.approx(1076583601.4, abs=1e-3)
        np.testing.assert_array_equal(np.concatenate([frame.samples[0] for frame in frames]), SAMPLES[0, 1400:])


def test_an_endless_replay_is_not_run_flat_out(replay):
    done = replay("synthetic", "--speed", "max")
    assert done.returncode == 2 and "--duration" in done.stderr


@pytest.mark.parametrize(("encoding", "error"), [("float32", 0), ("json", 0), ("int16", 2e-4)])
def test_every_encoding_arrives_as_it_was_sent(kafka, encoding, error):
    sent = send_frames(timed(RECORDING, 0.3), kafka, encoding=encoding, speed=np.inf)
    frames = frames_on(kafka)
    assert (sent.frames, {(f.axes, f.unit, f.rpm) for f in frames}) == (7, {(("x", "y", "z"), "g", 1500)})
    np.testing.assert_allclose(np.concatenate([frame.samples for frame in frames], axis=1), SAMPLES, atol=error)


def test_no_frame_is_sent_before_it_is_due(kafka):
    send_frames(timed(RECORDING, 0.5), kafka, speed=0.75)
    first, *_, last = read_topic(kafka, kafka.frames_topic)
    assert last.timestamp - first.timestamp > 1000


def test_a_frame_that_the_broker_refuses_is_an_error(apache_kafka, kafka):
    huge = Recording.of(np.zeros(2**19), Entry(Path("huge"), rate=1000))
    with pytest.raises(BrokerError, match=r"after 0 that it did.*TooLarge"):
        send_frames(timed(huge, 1000), kafka)


def test_a_broker_that_goes_away_is_an_error():
    broker_context = embedded_broker()
    broker = broker_context.__enter__()

    def frames():
        first, *rest = timed(RECORDING, 0.5)
        yield first
        broker_context.__exit__(None, None, None)
        yield from rest

    with pytest.raises(BrokerError, match="did not take a frame"):
        send_frames(frames(), KafkaSettings(bootstrap=broker.bootstrap, client=broker.client), speed=np.inf, patience=1)

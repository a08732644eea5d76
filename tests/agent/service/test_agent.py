"""The agent as its users meet it: frames in through Kafka, events and metrics out."""

import json
import subprocess
import threading
from contextlib import closing
from itertools import cycle
from urllib.parse import unquote

import pytest
from kafka.partitioner import murmur2

from agent.config.sensors import SensorConfig
from agent.config.settings import HttpSettings, Settings
from agent.core.frames.encode import encode_frame
from agent.service.agent import Agent
from agent.service.clients import make_producer
from models.errors import UserError
from simulator.broker import embedded_broker
from simulator.synthetic.tape import sweep_recording
from tests.support.agents import run_command
from tests.support.apache_kafka import wait_until
from tests.support.brokers import fresh_topics, read_topic, require
from tests.support.streams import (
    SENSORS,
    START,
    assert_undisturbed,
    create_topic,
    cwru_tail,
    events_on,
    faults_raised,
    frames_of,
    life,
    pieces,
    send,
    wait_committed,
)

OFTEN = {"checkpoint_interval": 0.5}


def healthy_then(data, sensor, condition, *, shape=None):
    """The unseen tails of two CWRU records, one after the other, once each."""
    first, second = (cwru_tail(data, name) for name in ("healthy", condition))
    if shape:
        first, second = sweep_recording(first, shape), sweep_recording(second, shape)
    frames = list(first.frames(sensor, START, 0.1))
    return frames + list(second.frames(sensor, frames[-1].time + frames[-1].duration, 0.1))


def kcat(kafka, *arguments, text=None):
    command = ["kcat", "-b", kafka.bootstrap, *arguments]
    return subprocess.run(command, input=text, capture_output=True, check=True, timeout=60).stdout


def test_cwru_faults_reach_kcat_and_prometheus_and_healthy_sensors_stay_quiet(data, real_kafka, start_agent):
    require("kcat", "promtool")
    kafka, odd = real_kafka, 'a "sensor"\\\n\x1b[2J<b>é'
    send(kafka, healthy_then(data, "binary", "inner_race") + healthy_then(data, odd, "inner_race"))
    send(kafka, healthy_then(data, "counts", "outer_race"), encoding="int16")
    send(kafka, healthy_then(data, "good", "healthy"), encoding="json")
    lines = [b"|".join(encode_frame(frame, "json")[:2]) for frame in healthy_then(data, "kcat", "outer_race")]
    kcat(kafka, "-P", "-t", kafka.frames_topic, "-K", "|", text=b"\n".join(lines))
    agent = start_agent(kafka, worker=OFTEN)  # with no word of bearings: the classifier alone
    wait_committed(kafka)

    events = [json.loads(line) for line in kcat(kafka, "-C", "-t", kafka.events_topic, "-e", "-q").splitlines()]
    faults = {"binary": "inner_race", odd: "inner_race", "counts": "outer_race", "kcat": "outer_race"}
    raised = [event for event in events if event["type"] == "bearingwatch.fault.raised"]
    assert sorted((unquote(event["subject"]), event["data"]["fault"]) for event in raised) == sorted(faults.items())
    assert [event["data"]["state"] for event in events if event["subject"] == "good"] == ["healthy"]

    subprocess.run(["promtool", "check", "metrics"], input=agent.get("/metrics")[1], text=True, check=True)
    assert agent.states() == dict.fromkeys(faults, "fault") | {"good": "healthy"}
    assert all(agent.metric("fault", sensor=sensor, fault=part) == 1 for sensor, part in faults.items())
    assert agent.metric("rms_g", sensor="good") == pytest.approx(cwru_tail(data, "healthy").read().std(), rel=0.2)
    assert agent.metric("events_total") == len(events)
    assert agent.metric("windows_total") == agent.metric("batch_windows_sum") > 400
    assert agent.metric("window_latency_seconds_count") == agent.metric("frames_total")
    assert "kcat" in agent.get("/")[1]
    assert agent.stop() == 0
    assert "\x1b" not in agent.log


def test_a_variable_speed_stream_is_judged_through_rtfanet(data, kafka, start_agent):
    send(
        kafka, healthy_then(data, "good", "healthy", shape="up") + healthy_then(data, "hoist", "inner_race", shape="up")
    )
    agent = start_agent(kafka, worker=OFTEN, sensors=[{"match": "*", "model": "rtfanet"}])
    wait_committed(kafka)
    events = events_on(kafka)
    assert faults_raised(events["hoist"]) == ["inner_race"]
    assert events["hoist"][-1]["data"]["classifier"]["model"] == "rtfanet"
    assert [event["data"]["state"] for event in events["good"]] == ["healthy"]
    assert agent.states() == {"good": "healthy", "hoist": "fault"}


def test_bad_frames_are_counted_logged_and_set_aside_and_the_good_ones_judged(data, real_kafka, start_agent):
    require("kcat")
    kafka, binary = real_kafka, [("dtype", b"float32"), ("rate", b"12000")]
    bad = [
        ("not_json", b"hello", []),
        ("empty", None, []),
        ("empty", b"", []),
        ("not_finite", b'{"rate": 12000, "samples": [1.5, NaN]}', []),
        ("bad_length", b"12345", binary),
        ("bad_rate", b'{"rate": 1e12, "samples": [1.5]}', []),
        ("too_deep", b"[" * 100_000, []),
        ("too_large", bytes(17 * 2**20), binary),
        ("too_many_sensors", b'{"sensor": "one too many", "rate": 12000, "samples": [1.5]}', []),
    ]
    create_topic(kafka, kafka.frames_topic, partitions=1, max_message_bytes=20 * 2**20)
    before, after = pieces(frames := healthy_then(data, "pump", "inner_race"), 2)
    send(kafka, before)
    with closing(make_producer(kafka)) as producer:
        offsets = [
            producer.send(kafka.frames_topic, value, b"pump", headers).get(30).offset for _, value, headers in bad
        ]
    kcat(kafka, "-P", "-t", kafka.frames_topic, "-H", b"\xff\xfe=not UTF-8", text=b"flood\n" * 2000)
    send(kafka, after)
    agent = start_agent(kafka, sensors=SENSORS, worker=OFTEN | {"max_sensors": 1})
    assert_undisturbed(kafka, frames)

    letters = {
        int(dict(letter.headers)["bearingwatch-offset"]): letter for letter in read_topic(kafka, kafka.rejected_topic)
    }
    assert len(letters) == len(bad) + 2000
    for offset, (reason, value, _) in zip(offsets, bad, strict=True):
        assert dict(letters[offset].headers)["bearingwatch-reason"].decode() == reason
        assert letters[offset].value == (value[:1024] if reason == "too_large" else value or b"")
        assert f"{kafka.frames_topic} partition 0 offset {offset} ({reason})" in agent.log
    assert agent.metric("frames_rejected_total", reason="not_json") == 2001
    counted = {sample.labels["reason"]: sample.value for sample in agent.samples("frames_rejected_total")}
    assert counted["internal_error"] == 0  # there from the start, so that an alert sees the first
    assert len(agent.log.splitlines()) < 100


def test_every_codec_and_frames_without_a_key_are_read(data, real_kafka, start_agent):
    kafka, frames = real_kafka, []
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        frames += (sent := healthy_then(data, codec, "inner_race"))
        send(kafka, sent, compression_type=codec)
    with closing(make_producer(kafka)) as producer:
        for frame, partition in zip(
            sent := healthy_then(data, "keyless", "outer_race"), cycle([2, 0, 3, 1]), strict=False
        ):
            producer.send(kafka.frames_topic, encode_frame(frame, "json")[1], partition=partition).get(30)
    agent = start_agent(kafka, sensors=SENSORS, worker=OFTEN)
    assert_undisturbed(kafka, frames + sent)
    assert agent.metric("discontinuities_total") == 0


def test_a_reset_clears_the_alarm_between_the_frames_around_it(data, real_kafka, start_agent):
    require("kcat")
    kafka = real_kafka
    broken, repaired = pieces(frames_of({"pump": life(data, ("inner_race", 9), ("healthy", 9))}), 2)

    def send_elsewhere(frames):
        """Not on the partition that kafka-python would choose."""
        lines = b"\n".join(b"|".join(encode_frame(frame, "json")[:2]) for frame in frames)
        kcat(kafka, "-P", "-t", kafka.frames_topic, "-K", "|", "-p", str((usual + 1) % 4), text=lines)

    usual = (murmur2(b"pump") & 0x7FFFFFFF) % 4
    send_elsewhere(broken)
    agent = start_agent(kafka, sensors=SENSORS, worker=OFTEN)
    wait_committed(kafka)
    typo = run_command("reset", "--config", agent.config, "pumb")
    assert (typo.returncode, "did you mean 'pump'" in typo.stderr) == (2, True)
    assert run_command("reset", "--config", agent.config, "pump").returncode == 0
    send_elsewhere(repaired)
    wait_committed(kafka)

    changes = [(event["type"], event["data"]["state"]) for event in events_on(kafka)["pump"]]
    assert changes[-2:] == [("bearingwatch.fault.cleared", "unknown"), ("bearingwatch.state.changed", "healthy")]
    assert (agent.metric("fault"), agent.metric("frames_rejected_total")) == (0, 0)


def test_an_overdue_sensor_is_silent_with_its_fault_until_it_speaks_again(data, kafka, start_agent):
    before, after = pieces(frames_of({"pump": life(data, ("inner_race", 18))}), 2)
    first_burst = frames_of({"wireless": life(data, ("healthy", 3))})
    booted = frames_of({"booted": life(data, ("healthy", 10))}, start=0)  # in 1970, and then its clock is set
    booted += frames_of({"booted": life(data, ("healthy", 3))})
    send(kafka, before + first_burst + booted)
    agent = start_agent(kafka, sensors=SENSORS, worker=OFTEN | {"silent_after": 1})
    wait_until(lambda: agent.states().get("pump") == "silent", "the sensor to fall silent")
    wait_until(lambda: agent.states().get("booted") == "silent", "the sensor that set its clock to fall silent")
    assert agent.states()["wireless"] != "silent"  # when its next burst is due is not known yet
    assert agent.metric("fault", sensor="pump", fault="inner_race") == 1

    send(kafka, after)
    assert_undisturbed(kafka, before + first_burst + booted + after)
    changes = [(event["data"]["previous"], event["data"]["state"]) for event in events_on(kafka, silent=True)["pump"]]
    assert changes[changes.index(("fault", "silent")) + 1] == ("silent", "fault")


def test_a_sensor_is_not_silent_while_its_frames_wait_to_be_read(data, real_kafka, start_agent):
    kafka = real_kafka
    frames = frames_of({"pump": life(data, ("healthy", 60))})
    other = frames_of({"other": life(data, ("healthy", 200))}, seconds=5)
    create_topic(kafka, kafka.frames_topic, partitions=1)
    send(kafka, frames[:120] + other + frames[120:])
    program = ("-m", "tests.support.troubled_agent", "slow")
    agent = start_agent(kafka, program=program, worker={"silent_after": 1})
    wait_until(lambda: agent.states().get("pump") == "silent", "the sensor to fall silent in the end")
    assert agent.metric("frames_total") == len(frames + other)
    assert all(event["data"]["previous"] != "silent" for event in events_on(kafka, silent=True)["pump"])


def test_the_agent_runs_in_process_on_the_embedded_broker(data):
    with embedded_broker() as broker:
        kafka = fresh_topics(bootstrap=broker.bootstrap, client=broker.client)
        settings = Settings.model_construct(
            kafka=kafka, http=HttpSettings(listen="127.0.0.1:0"), sensors=[SensorConfig()]
        )
        agent = Agent(settings)
        (running := threading.Thread(target=agent.run)).start()
        try:
            with pytest.raises(UserError, match="cannot listen"):
                Agent(settings.model_copy(update={"http": HttpSettings(listen=agent.address)}))
            send(kafka, healthy_then(data, "pump", "outer_race"))
            wait_until(lambda: [verdict.fault for verdict in agent.verdicts().values()] == ["outer_race"], "the fault")
            assert agent.ready
            assert agent.view("pump").verdict.state == "fault"
            assert agent.view("no such sensor") is None
        finally:
            agent.stop()
            running.join()
        assert faults_raised(events_on(kafka)["pump"]) == ["outer_race"]

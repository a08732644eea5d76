"""An agent of two processes is, from outside, one agent."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle
from pathlib import Path

import pytest

from agent.core.frames.encode import encode_frame
from agent.service.clients import make_admin, make_producer
from models.inference.cpu.cores import usable_cores
from tests.support.apache_kafka import wait_until
from tests.support.brokers import require
from tests.support.streams import (
    SENSORS,
    assert_undisturbed,
    create_topic,
    frames_of,
    life,
    pieces,
    plant,
    send,
    sending,
    wait_committed,
)

pytestmark = pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")

TWO = {"threads": 2, "checkpoint_interval": 0.5}
PATIENT = {"session_timeout_ms": 120_000}  # so that a test fails if the group is left to wait for a process


@pytest.fixture
def kafka(real_kafka):
    create_topic(real_kafka, real_kafka.frames_topic)
    return real_kafka


def with_client(kafka, **client):
    return kafka.model_copy(update={"client": client})


def counters(agent):
    lines = (line.rpartition(" ") for line in agent.get("/metrics")[1].splitlines() if line[0] != "#")
    return {series: float(value) for series, _, value in lines if "_total" in series or "_bucket" in series}


def is_running(process):
    stat = Path(f"/proc/{process}/stat")
    return stat.exists() and " Z " not in stat.read_text()


def test_a_killed_process_is_replaced_and_nothing_is_lost_or_counted_down(data, kafka, start_agent):
    require("promtool")
    before, during, after = pieces(frames := plant(data), 3)
    agent = start_agent(with_client(kafka, **PATIENT), sensors=SENSORS, worker=TWO, log={"format": "json"}).wait_ready()
    send(kafka, before)
    agent.wait_frames(len(before))
    assert agent.metric("frames_total") == agent.metric("window_latency_seconds_count") == len(before)
    assert len(agent.states()) == 8
    wait_until(lambda: len(agent.samples("consumer_lag_frames")) == 4, "the lag of every partition")
    assert all(agent.get(f"/?sensor={sensor}")[0] == 200 for sensor in agent.states())
    subprocess.run(["promtool", "check", "metrics"], input=agent.get("/metrics")[1], text=True, check=True)

    counted, (killed, spared) = counters(agent), agent.children()

    def is_mended():
        now = counters(agent)
        assert all(now[series] >= value for series, value in counted.items())
        counted.update(now)
        assert len(agent.states()) == 8
        return agent.metric("recoveries_total") == 1 and agent.get("/readyz")[0] == 200

    with sending(kafka, during, seconds=1):
        os.kill(killed, signal.SIGKILL)
        wait_until(is_mended, "the process to be replaced")
    children = agent.children()
    assert len(children) == 2 and spared in children
    send(kafka, after)
    assert_undisturbed(kafka, frames)

    for process in (*children, agent.process.pid):  # as a terminal sends it
        os.kill(process, signal.SIGINT)
    assert agent.process.wait(30) == 0
    assert not any(map(is_running, children))
    messages = [json.loads(line)["message"] for line in agent.log.splitlines()]
    assert f"process {killed} has ended (status -9); starting another" in messages
    assert any("'pump-0/de': fault" in message for message in messages)


def test_frames_without_a_key_bring_static_members_down_to_one_process(data, kafka, start_agent):
    before, after = pieces(keyed := plant(data), 2)
    keyless = frames_of({"keyless": life(data, ("healthy", 6), ("outer_race", 9))})
    agent = start_agent(with_client(kafka, group_instance_id="edge", **PATIENT), sensors=SENSORS, worker=TWO)
    agent.wait_ready()
    with closing(make_admin(kafka)) as admin:
        members = admin.describe_groups([kafka.group])[kafka.group]["members"]
    assert sorted(member["group_instance_id"] for member in members) == ["edge", "edge.process-2"]

    send(kafka, before)
    with closing(make_producer(kafka)) as producer:
        for frame, partition in zip(keyless, cycle([2, 0, 3, 1]), strict=False):
            producer.send(kafka.frames_topic, encode_frame(frame, "json")[1], partition=partition).get(30)
    send(kafka, after)
    assert_undisturbed(kafka, keyed + keyless)
    assert "running 1 of 2 possible processes: frames without their sensor's id as the key" in agent.log
    assert (len(agent.children()), agent.metric("discontinuities_total")) == (1, 0)


def test_processes_follow_the_partitions_share_max_sensors_and_end_with_the_agent(data, real_kafka, start_agent):
    kafka = real_kafka
    create_topic(kafka, kafka.frames_topic, partitions=1)
    agent = start_agent(kafka, worker=TWO | {"max_sensors": 7, "stall_timeout": 8}).wait_ready()
    assert f"running 1 of 2 possible processes: each needs a partition, and {kafka.frames_topic} has 1" in agent.log
    with closing(make_admin(kafka)) as admin:
        admin.create_partitions({kafka.frames_topic: 4})
    wait_until(lambda: "running 2 processes" in agent.log and len(agent.children()) == 2, "a second process")
    agent.wait_ready()

    send(kafka, plant(data)[:80])
    wait_committed(kafka)
    assert (len(agent.states()), agent.metric("frames_rejected_total", reason="too_many_sensors")) == (7, 10)

    watched, (frozen, _) = min(agent.states()), agent.children()
    os.kill(frozen, signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(1) as browser:
            page = browser.submit(agent.get, f"/?sensor={watched}")
            wait_until(lambda: f"process {frozen} does not answer" in agent.get("/readyz")[1], "/readyz to fail")
            assert (len(agent.states()), page.result()[0]) == (7, 200)
        wait_until(lambda: frozen not in agent.children() and len(agent.children()) == 2, "it to be replaced")
    finally:
        if is_running(frozen):
            os.kill(frozen, signal.SIGCONT)
    children = agent.children()
    agent.stop(signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, children)), "its processes to end", timeout=10)


def test_the_processes_share_one_gpu_worker(data, kafka, start_agent):
    program = ("-m", "tests.support.pretend_gpu")
    agent = start_agent(kafka, program=program, sensors=SENSORS, worker=TWO).wait_ready()
    send(kafka, frames := plant(data))
    assert_undisturbed(kafka, frames)
    assert agent.log.count("loaded the model tfrcnn-small for cuda") == 2
    batches = [int(line.split()[-1]) for line in agent.log.splitlines() if line.startswith("the GPU takes")]
    assert sum(batches) == agent.metric("windows_total") > 0
    assert agent.metric("window_latency_seconds_count") == len(frames)


def test_an_error_that_no_process_would_be_spared_ends_the_agent(kafka, start_agent, tmp_path):
    (model := tmp_path / "broken.safetensors").write_bytes(b"no model")
    agent = start_agent(kafka, sensors=[{"model": str(model)}], worker=TWO)
    assert agent.process.wait(60) == 2
    assert "broken.safetensors" in agent.log.splitlines()[-1]
    assert "Traceback" not in agent.log

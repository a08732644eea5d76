"""The agent as a process, through Apache Kafka. The broker, and any replay, share its cores."""

import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from kafka import KafkaConsumer

from agent.config.kafka import KafkaSettings
from agent.core.frames.encode import encode_frame
from agent.core.frames.frame import Frame
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from agent.service.clients import make_producer
from benchmarks.bench import PROGRAM, Bench, bearingwatch, cpu_seconds, open_bench
from benchmarks.windows import data_folder
from tests.support.agents import QUICK_GROUP, RunningAgent
from tests.support.apache_kafka import wait_until

_LOADS = (  # sensors, seconds of each, frame, encoding
    (200, 60, "0.1s", "float32"),
    (200, 30, "0.1s", "json"),
    (20, 600, "0.1s", "float32"),
    (2000, 9, "0.1s", "float32"),
    (200, 60, "10s", "float32"),
)
_LIVE_SENSORS, _LIVE_SECONDS = 100, 30
_BURST_SENSORS, _BURSTS, _BURST_SAMPLES = 10_000, 2, 20480
_IDLE_SECONDS = 15


def run() -> None:
    with open_bench() as bench:
        print("\n### The agent, on a topic filled beforehand\n")
        print(
            "| Sensors | Frames | Keeps up with | CPU for a window | Peak memory | Scrape |\n|--:|---|--:|--:|--:|--:|"
        )
        for load in _LOADS:
            _catch_up(bench, *load)
        print()
        _bursts(bench)
        _live(bench)


def _catch_up(bench: Bench, sensors: int, seconds: int, frame: str, encoding: str) -> None:
    kafka = bench.topics()
    sent = bearingwatch(*bench.replay(kafka, sensors=sensors, seconds=seconds, frame=frame, encoding=encoding))
    with _agent(bench, kafka) as agent:
        start, spent = time.perf_counter(), cpu_seconds(agent)
        _wait_for_frames(agent, int(sent.split()[1].replace(",", "")), every=max(0.25, sensors / 2000))
        elapsed, spent = time.perf_counter() - start, cpu_seconds(agent) - spent
        windows = _counter(agent, "windows_total")
        print(
            f"| {sensors:,} | {frame} {encoding} | {windows * 512 / 12000 / elapsed:,.0f} sensors "
            f"| {spent / windows * 1e6:.0f} µs | {_peak_memory(agent)} | {_scrape(agent)} |",
            flush=True,
        )


def _bursts(bench: Bench) -> None:
    kafka = bench.topics()
    entries = [entry for entry in read_manifest(data_folder() / "lives.csv") if entry.rate == _BURST_SAMPLES]
    with closing(make_producer(kafka, linger_ms=20, batch_size=2**19)) as producer:
        for burst, entry in enumerate(entries[:_BURSTS]):
            samples = open_recording(entry).read()
            for sensor in range(_BURST_SENSORS):
                frame = Frame(f"sensor-{sensor}", 1.8e9 + 600 * burst, _BURST_SAMPLES, samples, "g", entry.rpm)
                key, value, headers = encode_frame(frame, "int16")
                producer.send(kafka.frames_topic, value, key, headers)
                if sensor % 500 == 0:
                    producer.flush()
    with _agent(bench, kafka) as agent:
        start = time.perf_counter()
        _wait_for_frames(agent, _BURSTS * _BURST_SENSORS, every=2)
        print(
            f"- {_BURST_SENSORS:,} sensors, {_BURSTS} bursts of {_BURST_SAMPLES:,} samples each: "
            f"{_BURSTS * _BURST_SENSORS / (time.perf_counter() - start):.0f} bursts/s, "
            f"peak memory {_peak_memory(agent)}, scrape {_scrape(agent)}",
            flush=True,
        )


def _live(bench: Bench) -> None:
    kafka, start = bench.topics(), time.perf_counter()
    with _agent(bench, kafka) as agent:
        print(f"- From its start until ready, with making its topics and joining: {time.perf_counter() - start:.1f} s")
        replay = bench.replay(kafka, sensors=_LIVE_SENSORS, seconds=_LIVE_SECONDS, speed="1")
        subprocess.run([*PROGRAM, *replay], check=True, stdout=subprocess.DEVNULL)
        time.sleep(5)  # for the last checkpoint
        buckets = agent.samples("window_latency_seconds_bucket")
        shares = np.array([bucket.value for bucket in buckets]) / buckets[-1].value
        median, p99 = (float(buckets[np.searchsorted(shares, share)].labels["le"]) * 1000 for share in (0.5, 0.99))
        print(
            f"- {_LIVE_SENSORS} sensors in real time for {_LIVE_SECONDS} s, from a frame's arrival to its windows' "
            f"results: median under {median:.0f} ms, p99 under {p99:.0f} ms"
        )
        spent = cpu_seconds(agent)
        time.sleep(_IDLE_SECONDS)
        print(f"- Idle: {(cpu_seconds(agent) - spent) / _IDLE_SECONDS:.1%} of a core", flush=True)


@contextmanager
def _agent(bench: Bench, kafka: KafkaSettings) -> Iterator[RunningAgent]:
    """A ready agent with all witnesses on, and otherwise the default settings."""
    usual = kafka.model_copy(update={"client": {key: KafkaConsumer.DEFAULT_CONFIG[key] for key in QUICK_GROUP}})
    with RunningAgent(bench.folder, usual, sensors=[{"bearing": "6205", "rpm": 1797}]) as agent:
        yield agent.wait_ready()


def _counter(agent: RunningAgent, name: str) -> float:
    return float(re.findall(rf"^bearingwatch_{name} (.*)", agent.get("/metrics")[1][:10_000], re.MULTILINE)[0])


def _wait_for_frames(agent: RunningAgent, frames: int, *, every: float) -> None:
    wait_until(lambda: time.sleep(every) or _counter(agent, "frames_total") >= frames, "the frames", timeout=900)


def _peak_memory(agent: RunningAgent) -> str:
    kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{agent.process.pid}/status").read_text())[0]
    return f"{int(kilobytes) * 1024 / 1e6:,.0f} MB"


def _scrape(agent: RunningAgent) -> str:
    def once() -> float:
        start = time.perf_counter()
        agent.get("/metrics")
        return time.perf_counter() - start

    return f"{statistics.median(once() for _ in range(5)) * 1000:.0f} ms"

"""One agent, then two, each held to a core; and how long one takes over from the other. The broker shares the cores."""

import signal
import time
from contextlib import ExitStack

from agent.config.kafka import KafkaSettings
from benchmarks.bench import Bench, bearingwatch, cpu_seconds, held_to, open_bench
from tests.support.agents import RunningAgent
from tests.support.apache_kafka import wait_until
from tests.support.streams import create_topic

_SENSORS, _SECONDS, _PARTITIONS = 200, 40, 12


def run() -> None:
    with open_bench() as bench:
        print("\n### Scaling out, one core an agent\n")
        print("| Agents | Keep up with | Each | For each core's worth of CPU time |\n|--:|--:|--:|--:|")
        for count in (1, 2):
            _measure(bench, count)


def _measure(bench: Bench, count: int) -> None:
    # The agents stand still while the topic is filled, so the group must be patient with them.
    client = {"session_timeout_ms": 180_000, "heartbeat_interval_ms": 1_000}
    kafka = bench.topics().model_copy(update={"client": client})
    create_topic(kafka, kafka.frames_topic, _PARTITIONS)
    with ExitStack() as stack:
        agents = [stack.enter_context(_start_on(core, bench, kafka)).wait_ready() for core in range(count)]
        share = _PARTITIONS // len(agents)
        wait_until(lambda: all(len(one.samples("consumer_lag_frames")) == share for one in agents), "equal shares")
        for agent in agents:
            agent.process.send_signal(signal.SIGSTOP)
        bearingwatch(*bench.replay(kafka, sensors=_SENSORS, seconds=_SECONDS, frame="0.1s", encoding="float32"))
        start, spent = time.perf_counter(), cpu_seconds(*agents)
        for agent in agents:
            agent.process.send_signal(signal.SIGCONT)
        while sum(agent.metric("frames_total") for agent in agents) < _SENSORS * _SECONDS * 10:
            time.sleep(0.4)
        sensors = _SENSORS * _SECONDS / (time.perf_counter() - start)
        by_cpu = _SENSORS * _SECONDS / (cpu_seconds(*agents) - spent)
        print(f"| {len(agents)} | {sensors:.0f} sensors | {sensors / len(agents):.0f} | {by_cpu:.0f} |", flush=True)
        if len(agents) == 2:
            _take_over(*agents)


def _take_over(leaving: RunningAgent, staying: RunningAgent) -> None:
    moving, start = leaving.metric("sensors"), time.perf_counter()
    leaving.process.terminate()
    wait_until(lambda: staying.metric("sensors") == _SENSORS, "the takeover")
    print(f"\nFrom SIGTERM until the other watches its {moving:.0f} sensors: {time.perf_counter() - start:.1f} s")


def _start_on(core: int, bench: Bench, kafka: KafkaSettings) -> RunningAgent:
    with held_to(1, first=core):
        return RunningAgent(bench.folder, kafka, sensors=[{"bearing": "6205", "rpm": 1797}])

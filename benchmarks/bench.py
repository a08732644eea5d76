"""What the whole-program sections share: real recordings, a real broker, and the command line."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from agent.config.kafka import KafkaSettings
from benchmarks.windows import data_folder
from tests.support.agents import RunningAgent, write_config
from tests.support.apache_kafka import ApacheKafka
from tests.support.brokers import fresh_topics

PROGRAM = [sys.executable, "-m", "bearingwatch"]
CWRU_RECORDS = ("105", "130", "118", "169", "234")  # CWRU faults of 10 s each, at no load


def cpu_seconds(*agents: RunningAgent) -> float:
    return sum(sum(psutil.Process(process).cpu_times()[:2]) for agent in agents for process in _processes(agent))


def peak_memory(agent: RunningAgent) -> int:
    """Bytes: the sum of its processes' peaks, in which the libraries that they share count once for each."""
    statuses = (Path(f"/proc/{process}/status").read_text() for process in _processes(agent))
    return sum(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 for status in statuses)


def _processes(agent: RunningAgent) -> list[int]:
    return [agent.process.pid, *agent.children()]


@contextmanager
def held_to(cores: int | None, *, first: int = 0) -> Iterator[None]:
    """A process that is started meanwhile inherits so many of this one's cores, or all."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[first:][:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def bearingwatch(*arguments: object) -> str:
    return subprocess.run([*PROGRAM, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass(frozen=True)
class Bench:
    folder: Path
    bootstrap: str

    def topics(self) -> KafkaSettings:
        return fresh_topics(bootstrap=self.bootstrap)

    def config(self, kafka: KafkaSettings) -> Path:
        return write_config(self.folder / f"{kafka.group}.toml", kafka)

    def replay(self, kafka: KafkaSettings, *, sensors: int, seconds: float, **options: str) -> list[str]:
        """The arguments that play real 12 kHz records, over and over, as so many sensors."""
        records = [data_folder() / "cwru" / f"{number}.mat" for number in CWRU_RECORDS]
        settings = {"config": self.config(kafka), "sensors": sensors, "duration": seconds, "speed": "max"} | options
        return ["replay", *map(str, records), "--loop", *(f"--{name}={value}" for name, value in settings.items())]


@contextmanager
def open_bench() -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder, ApacheKafka(folder, jvm=["-Xmx1g"]) as broker:
        (Path(folder) / "recordings").symlink_to(data_folder().resolve())  # manifests list what lies below them
        yield Bench(Path(folder), broker.bootstrap)

"""`bearingwatch run` as a process of its own, seen from outside as an operator sees it."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from tests.support.apache_kafka import free_port, wait_until

QUICK_GROUP = {"session_timeout_ms": 6000, "heartbeat_interval_ms": 300}


def write_config(path, kafka, **tables):
    """Write `kafka` (KafkaSettings) and further tables (dicts, or lists of dicts) as TOML."""
    given = kafka.model_dump(exclude={"client"}, exclude_unset=True)
    tables = {"kafka": given, "kafka.client": QUICK_GROUP | kafka.client} | tables
    lines = []
    for name, content in tables.items():
        for table in content if isinstance(content, list) else [content]:
            lines.append(f"[[{name}]]" if isinstance(content, list) else f"[{name}]")
            lines += [f"{key} = {json.dumps(table[key], default=SecretStr.get_secret_value)}" for key in table]
    path.write_text("\n".join(lines))
    return path


def run_command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "bearingwatch", *arguments], capture_output=True, text=True, timeout=90
    )


class RunningAgent:
    """Starts at once; as a context manager it is killed at the end. `program` replaces `-m bearingwatch`."""

    def __init__(self, folder, kafka, *, program=("-m", "bearingwatch"), env=None, **tables):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.config = write_config(folder / f"agent-{self.port}.toml", kafka, http={"listen": self.address}, **tables)
        self._log = self.config.with_suffix(".log")
        with self._log.open("wb") as log:
            command = [sys.executable, *program, "run", "--config", self.config]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | (env or {}))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    @property
    def log(self):
        return self._log.read_text()

    def stop(self, how=signal.SIGTERM):
        """The exit status."""
        self.process.send_signal(how)
        return self.process.wait(30)

    def get(self, path):
        """The status and the text; status 0 while nothing listens."""
        assert self.process.poll() is None, f"the agent ended:\n{self.log}"
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        except ConnectionRefusedError:
            return 0, ""
        finally:
            connection.close()

    def wait_ready(self):
        wait_until(lambda: self.get("/readyz")[0] == 200, "the agent to be ready")
        return self

    def samples(self, name):
        """The series of `bearingwatch_NAME`."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [sample for family in families for sample in family.samples if sample.name == f"bearingwatch_{name}"]

    def metric(self, name, **labels):
        """The sum of the series of `bearingwatch_NAME` that have these labels."""
        return sum(sample.value for sample in self.samples(name) if labels.items() <= sample.labels.items())

    def children(self):
        """The ids of its processes."""
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(child) for task in tasks for child in task.read_text().split()]

    def memory(self):
        return float(re.search(r"^process_resident_memory_bytes (.+)", self.get("/metrics")[1], re.MULTILINE)[1])

    def wait_frames(self, count):
        wait_until(lambda: self.metric("frames_total") >= count, f"{count} frames to be taken in")

    def states(self):
        return {
            sample.labels["sensor"]: sample.labels["state"] for sample in self.samples("sensor_state") if sample.value
        }


@pytest.fixture
def start_agent(tmp_path):
    """`start_agent(kafka, sensors=[{...}], worker={...})` gives a RunningAgent, whose log a failing test shows.

    It is one process, which starts sooner, unless `worker` gives other `threads`.
    """
    with ExitStack() as stack:

        def start(kafka, worker=None, **options):
            agent = stack.enter_context(
                RunningAgent(tmp_path, kafka, worker={"threads": 1} | (worker or {}), **options)
            )
            stack.callback(lambda: print(agent.log))
            return agent

        yield start

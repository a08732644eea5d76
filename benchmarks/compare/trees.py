"""The two programs that are compared, and either one's agent as it is measured."""

import compileall
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agent.config.kafka import KafkaSettings
from agent.service.processes.process import TUNING
from benchmarks.bench import Bench, held_to
from benchmarks.compare.loads import Load
from models.errors import UserError
from tests.support.agents import RunningAgent

RELEASE = "6f404d4"
_REPOSITORY = Path(__file__).parents[2]
_PACKAGES = ("agent", "bearingwatch", "models", "simulator")
_PROGRAM = ("-P", "-m", "bearingwatch")  # without -P, the folder that this runs in would come before PYTHONPATH
_USUAL_GROUP = {"session_timeout_ms": 10_000, "heartbeat_interval_ms": 1_000}  # the agent's, and not the tests'
_SENSORS_ON_A_MACHINE = 4


@dataclass(frozen=True)
class Tree:
    folder: Path
    is_release: bool

    def seconds_to_run(self, *arguments: object) -> float:
        command, start = [sys.executable, *_PROGRAM, *map(str, arguments)], time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | self._environment)
        return time.perf_counter() - start

    @contextmanager
    def agent(self, bench: Bench, frames_topic: str, load: Load, *, cores: int | None = None) -> Iterator[RunningAgent]:
        """A ready agent of a new group. It has default settings, the bearing and, where it can, the machines."""
        kafka = bench.topics().model_dump() | {"frames_topic": frames_topic, "client": _USUAL_GROUP}
        environment = self._environment
        if self.is_release:
            del kafka["machines_topic"], kafka["evidence_topic"]
        else:
            environment["BEARINGWATCH_ASSETS"] = str(write_assets(bench.folder / f"{kafka['group']}.csv", load.names))
        if cores == 1:  # it then works in its own process, and must not seem slower for lack of what the others get
            environment |= TUNING
        with held_to(cores):
            agent = RunningAgent(
                bench.folder, KafkaSettings(**kafka), program=_PROGRAM, env=environment, sensors=[load.config]
            )
        with agent:
            yield agent.wait_ready()

    @property
    def _environment(self) -> dict[str, str]:
        return {"PYTHONPATH": str(self.folder)}


def unpack_trees(folder: Path) -> tuple[Tree, Tree]:
    """The release, from git, and the working tree. Both are compiled, as an installed program is."""
    archive = subprocess.run(["git", "archive", RELEASE, *_PACKAGES], cwd=_REPOSITORY, capture_output=True)
    if archive.returncode:
        raise UserError(f"the comparison needs commit {RELEASE} in this checkout: {archive.stderr.decode().strip()}")
    folder.mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    for package in _PACKAGES:
        compileall.compile_dir(folder / package, quiet=1)
        compileall.compile_dir(_REPOSITORY / package, quiet=1)
    return Tree(folder, is_release=True), Tree(_REPOSITORY, is_release=False)


def write_assets(path: Path, sensors: list[str]) -> Path:
    rows = [f"{sensor},machine-{number // _SENSORS_ON_A_MACHINE}" for number, sensor in enumerate(sensors)]
    path.write_text("\n".join(["sensor,machine", *rows]))
    return path


def counter(agent: RunningAgent, name: str) -> float:
    """Unlike `agent.metric`, this leaves the sensors' series unparsed, which would take a share of the cores."""
    return float(re.search(rf"^bearingwatch_{name} (.*)", agent.get("/metrics")[1], re.MULTILINE)[1])

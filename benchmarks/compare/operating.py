"""What an operator waits for, once an agent has taken in a load. The release has only some of these."""

import statistics
import time
from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.compare.trees import Tree
from tests.support.agents import RunningAgent

_PAGES = ("/metrics", "/", "/?sensor=sensor-0")


def time_pages(agent: RunningAgent) -> Iterator[tuple[str, float]]:
    def seconds(path: str) -> float:
        start = time.perf_counter()
        status, _ = agent.get(path)
        assert status == 200, f"{path} answered {status}"
        return time.perf_counter() - start

    yield "GET / for the first time", seconds("/")
    for path in _PAGES:
        yield f"GET {path}", statistics.median(seconds(path) for _ in range(3))


def time_commands(bench: Bench, tree: Tree, agent: RunningAgent) -> Iterator[tuple[str, float]]:
    """Whole processes, start-up included."""
    out = bench.folder / f"output-{agent.port}"
    commands = {
        "status": ["status"],
        "status --report": ["status", "--report", out.with_suffix(".html")],
        "dismiss": ["dismiss", "sensor-0"],
        "reset": ["reset", "sensor-1"],
        "forget": ["forget", "sensor-2"],
    }
    for name, arguments in commands.items():
        yield name, tree.seconds_to_run(*arguments, "--config", agent.config)


def time_evidence(bench: Bench, tree: Tree, agent: RunningAgent) -> Iterator[tuple[str, float]]:
    """It needs sensors that have raised an alarm."""
    out = bench.folder / f"evidence-{agent.port}"
    yield "record --evidence", tree.seconds_to_run("record", "*", "--evidence", "--out", out, "--config", agent.config)

"""What an agent does with a load: how fast it catches up, and how promptly it keeps up."""

import time
from typing import NamedTuple

import numpy as np

from benchmarks.bench import Bench, cpu_seconds, peak_memory
from benchmarks.compare.loads import Load, new_topic, send
from benchmarks.compare.trees import Tree, counter
from tests.support.agents import RunningAgent

_SETTLE = 5.0  # seconds for the last checkpoint


class CatchUp(NamedTuple):
    frames: float  # that were timed
    seconds: float
    cpu_seconds: float
    windows: float  # that were classified
    memory: float  # bytes

    @property
    def rate(self) -> float:
        return self.frames / self.seconds


class Live(NamedTuple):
    median: float  # seconds; the bound of the histogram's bucket, as is the next
    p99: float
    idle: float  # share of a core


def catch_up(agent: RunningAgent, load: Load, *, limit: float) -> CatchUp:
    """From when it is ready until it has taken in a topic that was filled beforehand, or for `limit` seconds."""
    start, spent, first = time.perf_counter(), cpu_seconds(agent), _frames_done(agent, load)
    frames, seconds, wanted = first, 0.0, load.sensors * load.frames
    while frames < wanted and seconds < limit:
        # A scrape takes the agent's time, so there are few until the end is near. An early guess at that is far out.
        remaining = (wanted - frames) * seconds / (frames - first) if frames > first else 2.0
        longest = min(remaining, limit - seconds, seconds) / 3
        time.sleep(max(longest, 0.1 + load.sensors / 20_000))
        seconds, frames = time.perf_counter() - start, _frames_done(agent, load)
    spent = cpu_seconds(agent) - spent
    return CatchUp(frames - first, seconds, spent, counter(agent, "windows_total"), peak_memory(agent))


def _frames_done(agent: RunningAgent, load: Load) -> float:
    """A burst is a look for each axis, and hundreds may wait to be measured after they are taken in."""
    if load.frames == 1:
        return counter(agent, "looks_total") / len(load.signals[0])
    return counter(agent, "frames_total")


def keep_up(bench: Bench, tree: Tree, load: Load, *, idle: float) -> Live:
    """The load in real time, and then `idle` seconds of nothing."""
    topic = new_topic(bench)
    with tree.agent(bench, topic, load) as agent:
        send(bench, topic, load, live=True)
        time.sleep(_SETTLE)
        buckets = agent.samples("window_latency_seconds_bucket")
        shares = np.array([bucket.value for bucket in buckets]) / buckets[-1].value
        median, p99 = (float(buckets[np.searchsorted(shares, share)].labels["le"]) for share in (0.5, 0.99))
        spent = cpu_seconds(agent)
        time.sleep(idle)
        return Live(median, p99, (cpu_seconds(agent) - spent) / idle)

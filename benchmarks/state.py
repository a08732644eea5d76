"""The bytes that an agent with default settings writes to the state topic, beside the bytes of the frames.

Each sensor first gets a history at full speed, so that its baseline and trend have grown. Then all send in real time.
"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np

from agent.config.kafka import KafkaSettings
from agent.core.frames.encode import encode_frame
from agent.core.frames.frame import Frame
from agent.service.clients import make_producer
from agent.state.record import decode_key
from benchmarks.bench import open_bench
from simulator.synthetic import SyntheticMachine, render
from tests.support.agents import RunningAgent
from tests.support.brokers import read_topic
from tests.support.streams import START, create_topic, send, wait_committed

_SECONDS = 240
_HISTORY_BURSTS, _HISTORY_PERIOD = 230, 600.0


@dataclass(frozen=True)
class _Case:
    name: str
    sensors: int
    frame: float = 0.1  # seconds
    burst: float | None = None  # seconds in each minute
    machine: SyntheticMachine = field(default_factory=lambda: SyntheticMachine(rate=12000.0))
    axes: tuple[str, ...] = ("",)


_CASES = (
    _Case("Continuous, 12 kHz, frames of 0.1 s", sensors=4),
    _Case("Continuous, 12 kHz, frames of 5 s", sensors=4, frame=5.0),
    _Case("Bursts of 2 s, 12 kHz, in one frame", sensors=15, frame=2.0, burst=2.0),
    _Case("Bursts of 2 s, 12 kHz, in frames of 0.1 s", sensors=15, burst=2.0),
    _Case(
        "Continuous, three axes, 25.6 kHz, 60 rpm, frames of 1 s",
        sensors=1,
        frame=1.0,
        machine=SyntheticMachine(rate=25600.0, rpm=60.0),
        axes=("x", "y", "z"),
    ),
)


def run() -> None:
    with open_bench() as bench:
        kafka = bench.topics()
        create_topic(kafka, kafka.frames_topic)
        with RunningAgent(bench.folder, kafka, sensors=[{"bearing": "6205"}]) as agent:
            agent.wait_ready()
            for case in _CASES:
                send(kafka, _history(case))
            wait_committed(kafka, timeout=900)
            began_ms = time.time() * 1000
            frame_bytes = _send_in_real_time(kafka, [frame for case in _CASES for frame in _live(case)])
            wait_committed(kafka)
        records = [record for record in read_topic(kafka, kafka.state_topic) if record.timestamp >= began_ms]

    print(f"\n### State traffic, over {_SECONDS} s of float32 frames\n")
    print("| Sensors | Frames | State | Share | Largest record |\n|---|--:|--:|--:|--:|")
    for case in _CASES:
        own = [record for record in records if decode_key(record.key).sensor in _names(case)]
        sizes = [len(record.key) + len(record.value or b"") for record in own]
        sent = sum(frame_bytes[name] for name in _names(case))
        print(
            f"| {case.name} | {sent / 1e6:.1f} MB | {sum(sizes) / 1e6:.2f} MB | {sum(sizes) / sent:.1%} "
            f"| {max(sizes) / 1e3:.0f} kB |"
        )


def _names(case: _Case) -> list[str]:
    return [f"{case.name}/{number}" for number in range(case.sensors)]


def _signal(case: _Case, *, seconds: float, start: float = 0.0) -> np.ndarray:
    machines = [replace(case.machine, seed=axis) for axis in range(len(case.axes))]
    return np.stack([render(machine, seconds=seconds, start=start) for machine in machines])


def _frames(case: _Case, name: str, signal: np.ndarray, start: float) -> Iterator[Frame]:
    rate, rpm = case.machine.rate, case.machine.rpm
    step = round(case.frame * rate)
    for first in range(0, signal.shape[1], step):
        yield Frame(name, start + first / rate, rate, signal[:, first : first + step], "g", rpm, axes=case.axes)


def _history(case: _Case) -> Iterator[Frame]:
    """Bursts, over more than the day that a baseline takes. A continuous sensor then runs for a while."""
    whole = replace(case, frame=2.0)
    for burst in range(_HISTORY_BURSTS):
        signal = _signal(case, seconds=2.0, start=2.0 * burst)
        for name in _names(case):
            yield from _frames(whole, name, signal, START - (_HISTORY_BURSTS + 1 - burst) * _HISTORY_PERIOD)
    if not case.burst:
        signal = _signal(case, seconds=130)
        for name in _names(case):
            yield from _frames(whole, name, signal, START - 130)


def _live(case: _Case) -> Iterator[Frame]:
    signal = _signal(case, seconds=case.burst or _SECONDS, start=130)
    for number, name in enumerate(_names(case)):
        starts = np.arange(number * 58 / case.sensors, _SECONDS, 60).tolist() if case.burst else [0.0]
        for start in starts:
            yield from _frames(case, name, signal, START + start)


def _send_in_real_time(kafka: KafkaSettings, frames: list[Frame]) -> Counter[str]:
    """Returns the bytes of each sensor's samples."""
    sent: Counter[str] = Counter()
    with closing(make_producer(kafka)) as producer:
        began = time.monotonic()
        for frame in sorted(frames, key=attrgetter("time")):
            time.sleep(max(began + frame.time - START - time.monotonic(), 0))
            key, value, headers = encode_frame(frame, "float32")
            producer.send(kafka.frames_topic, value, key, headers)
            sent[frame.sensor] += len(value)
    return sent

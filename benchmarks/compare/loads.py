"""Real recordings, played over and over as any number of sensors. librdkafka sends them, which takes little CPU."""

import time
from dataclasses import dataclass
from functools import cache

import numpy as np
from confluent_kafka import Producer

from agent.core.frames.encode import Encoding, encode_frame
from agent.core.frames.frame import Frame
from agent.recordings.entry import Entry
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import open_recording
from benchmarks.bench import CWRU_RECORDS, Bench
from benchmarks.windows import data_folder
from models.resampling import resample
from tests.support.streams import create_topic

RATE, FRAME = 12_000, 0.1  # Hz and seconds, of the continuous loads
BURST_RATE, BURST = 20_480, 0.5
_PARTITIONS = 12
_START = 1.8e9


@dataclass(frozen=True)
class Load:
    """`signals` are each (axes, samples), and are dealt out to the sensors in turn."""

    signals: list[np.ndarray]
    entry: Entry  # of the first, for its speed and bearing
    sensors: int
    frames: int  # of each sensor
    encoding: Encoding = "float32"
    rate: int = RATE
    seconds: float = FRAME

    @property
    def names(self) -> list[str]:
        return [f"sensor-{number}" for number in range(self.sensors)]

    @property
    def config(self) -> dict[str, object]:
        return {"bearing": self.entry.bearing, "rpm": self.entry.rpm}

    def frame(self, signal: int, number: int, *, start: float) -> Frame:
        whole, length = self.signals[signal], round(self.rate * self.seconds)
        first = number % (whole.shape[1] // length) * length
        axes = ("x", "y", "z") if len(whole) == 3 else ("",)
        samples = whole[:, first : first + length]
        return Frame("", start + number * self.seconds, self.rate, samples, "g", self.entry.rpm, number, axes)


def known(*, sensors: int, seconds: float, encoding: Encoding = "float32") -> Load:
    """Damaged bearings on the rig that the bundled models were trained on."""
    sources = [f"cwru/{number}.mat" for number in CWRU_RECORDS]
    entries = [entry for entry in _recordings() if entry.source in sources]
    return Load(_at_rate(entries), entries[0], sensors, round(seconds / FRAME), encoding)


def unknown(*, sensors: int, seconds: float) -> Load:
    """Sound and damaged bearings on another rig, at one speed."""
    entries = [entry for entry in _recordings() if entry.rig == "uestc"]
    entries = [entry for entry in entries if entry.note == entries[0].note]
    return Load(_at_rate(entries), entries[0], sensors, round(seconds / FRAME))


def bursts(*, sensors: int) -> Load:
    """One burst of three axes for each sensor, from all along a bearing's life."""
    entries = life()[::40]
    rows = [open_recording(entry).read()[0] for entry in entries]
    signals = [np.stack(rows[first : first + 3]) for first in range(0, len(rows) - 2, 3)]
    return Load(signals, entries[0], sensors, frames=1, encoding="int16", rate=BURST_RATE, seconds=BURST)


def life() -> list[Entry]:
    return [entry for entry in read_manifest(data_folder() / "lives.csv") if entry.rate == BURST_RATE]


def new_topic(bench: Bench) -> str:
    kafka = bench.topics()
    create_topic(kafka, kafka.frames_topic, _PARTITIONS)
    return kafka.frames_topic


def send(bench: Bench, topic: str, load: Load, *, live: bool = False) -> None:
    """If `live`, in real time, with the sensors' frames spread over each period and their looks ending together."""
    options = {"linger.ms": 5 if live else 50, "enable.idempotence": True, "log_level": 3}
    producer = Producer({"bootstrap.servers": bench.bootstrap, **options})
    if live:  # or the first frames would wait for the producer's id, and then come all at once
        producer.list_topics(topic)
        time.sleep(1.0)
    keys, start = [name.encode() for name in load.names], time.time() if live else _START
    for number in range(load.frames):
        frames = [load.frame(signal, number, start=start) for signal in range(len(load.signals))]
        records = [_encode(frame, load.encoding) for frame in frames]
        for sensor, key in enumerate(keys):
            if live and (early := start + (number + sensor / len(keys)) * load.seconds - time.time()) > 0.002:
                time.sleep(early)
            value, headers = records[sensor % len(records)]
            if len(producer) * len(value) > 2**26:
                producer.flush()
            producer.produce(topic, value, key, headers=headers)
        producer.poll(0)
    producer.flush()


def _encode(frame: Frame, encoding: Encoding) -> tuple[bytes, list[tuple[str, bytes]]]:
    """The frame names no sensor, so its record's key does."""
    _, value, headers = encode_frame(frame, encoding)
    return value, headers


@cache
def _recordings() -> list[Entry]:
    return read_manifest(data_folder() / "recordings.csv")


def _at_rate(entries: list[Entry]) -> list[np.ndarray]:
    recordings = [open_recording(entry) for entry in entries]
    return [resample(recording.read(), rate=recording.rate, target=RATE) for recording in recordings]

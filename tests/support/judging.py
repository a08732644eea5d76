"""Signals through the core with no classifier, for the tests of the witnesses."""

from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from agent.config.sensors import SensorConfig
from agent.core.fleet import Fleet
from agent.core.frames.decode import Decoder
from agent.diagnosis.bearings import parse_bearings
from agent.diagnosis.judge import Judge
from agent.diagnosis.look import Look
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import measure
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from agent.state.checkpoint import decode_checkpoint, encode_checkpoint
from bearingwatch.offline.diagnoser import Diagnoser
from models.inference import load_classifier
from simulator.synthetic import Fault, SyntheticMachine, Trouble, render

RATE, RPM = 12000.0, 1780.0
SOUND = SyntheticMachine(rate=RATE, rpm=RPM)


def damaged(part, strength=2.0, machine=SOUND):
    return replace(machine, fault=Fault(part, strength=strength))


def troubled(condition, strength=1.0, machine=SOUND):
    return replace(machine, trouble=Trouble(condition, strength=strength))


@dataclass(frozen=True)
class Rough(SyntheticMachine):
    rise_db: float = 0.0


def rough(rise_db, machine=SOUND):
    """One band is louder, as friction makes it, with no impacts: only a baseline can hear it."""
    return Rough(**{field.name: getattr(machine, field.name) for field in fields(machine)}, rise_db=rise_db)


def signal_of(machine, *, seconds, start=0.0):
    signal = render(machine, seconds=seconds, start=start)
    if not isinstance(machine, Rough):
        return signal
    hump = np.exp(-(((np.fft.rfftfreq(len(signal), 1 / machine.rate) - 2600) / 500) ** 4))
    return np.fft.irfft(np.fft.rfft(signal) * 10 ** (machine.rise_db * hump / 20), len(signal))


def impacts(hz, *, seconds=6.0, level=0.1):
    """A resonance struck exactly `hz` times a second."""
    train = np.zeros(round(seconds * RATE))
    train[(np.arange(0, seconds, 1 / hz) * RATE).astype(int) % len(train)] = 1
    time = np.arange(100) / RATE
    ringing = np.convolve(train, np.exp(-700 * time) * np.sin(2 * np.pi * 3000 * time))[: len(train)]
    return level * ringing / ringing.std()


def diagnose(signal, *, rate=RATE, rpm=RPM, bearing="6205", unit="g", **options):
    """The verdict on a lone file."""
    speed = {"rpm_range": rpm} if isinstance(rpm, tuple) else {"rpm": rpm}
    entry = Entry(Path("signal"), rate=rate, unit=unit, bearing=bearing, **speed)
    return Diagnoser(model=None, **options).recording(Recording.of(signal, entry)).verdict


class Watch:
    """One judge, fed look by look. `story` lists each new (state, fault)."""

    def __init__(self, *, bearing="6205", learn=60.0, iso_class=None):
        self.machine = Machine(parse_bearings(bearing), iso_class, learn)
        self.judge, self.age, self.story = Judge(), 0.0, []

    @property
    def status(self):
        return self.judge.status

    def see(self, samples, *, rate=RATE, rpm=RPM, unit="g", every=None, full_scale=None):
        self.age += every or len(samples) / rate
        speeds = None if rpm is None else np.array([[len(samples) / 2, rpm]])
        look = Look(np.asarray(samples, np.float32), rate, unit, self.age, speeds, full_scale)
        self.judge.see(measure(look, self.machine), self.machine)
        self.note()

    def run(self, machine, looks, *, seconds=3.0, gain=1.0, tacho=True, **options):
        for _ in range(looks):
            samples = gain * signal_of(machine, seconds=seconds, start=self.age)
            self.see(samples, rate=machine.rate, rpm=float(machine.rpm_at(self.age)) if tacho else None, **options)
        return self

    def note(self):
        if self.status[:2] != (self.story[-1] if self.story else ("unknown", None)):
            self.story.append(self.status[:2])


class Stream:
    """One sensor that sends a burst every hour, through the decoder and the core. `statuses` has one for each."""

    def __init__(self, **config):
        self.time, self.statuses = 1.8e9, []
        self._start({"learn": "12h", "unit": "g"} | config)

    def reconfigure(self, **changes):
        """As by a restart."""
        stored = encode_checkpoint(self.sensor)
        self._start(self.config | changes)
        self.fleet.adopt(decode_checkpoint(stored))
        return self

    @property
    def sensor(self):
        return self.fleet.sensors["pump"]

    @property
    def verdict(self):
        return self.sensor.verdict()

    @property
    def states(self):
        return [state for state, _ in groupby(status.state for status in self.statuses)]

    def send(self, samples, *, rate=RATE, every=3600.0, **fields):
        """`samples` is (samples,) or (axes, samples); `fields` are the frame's."""
        self.time += every
        fields = {"dtype": "float32", "rate": rate, "time": self.time} | fields
        headers = [(name, str(value).encode()) for name, value in fields.items()]
        self.fleet.feed([self._decoder.decode(b"pump", np.asarray(samples, "<f4").T.tobytes(), headers, 0)])
        self.fleet.flush("pump")
        self.fleet.collect(wait=True)
        self.statuses.append(self.sensor.status)
        assert not self.fleet.counts["look_errors"]
        return self

    def run(self, machine, bursts, *, seconds=1.0, gain=1.0, **options):
        for _ in range(bursts):
            self.send(gain * _burst(machine, seconds, len(self.statuses)), rate=machine.rate, **options)
        return self

    def _start(self, config):
        self.config, entry = config, SensorConfig(**config)
        self._decoder = Decoder([entry])
        self.fleet = Fleet(lambda _: entry, lambda _: _classifier(config["model"]) if "model" in config else None)


@cache
def _burst(machine, seconds, number):
    return signal_of(machine, seconds=seconds, start=7.0 * number)


_classifier = cache(load_classifier)

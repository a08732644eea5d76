"""Signals through the core with no classifier, for the tests of the witnesses."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.diagnosis.bearings import parse_bearing
from agent.diagnosis.judge import Judge
from agent.diagnosis.look import Look
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import measure
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from bearingwatch.offline.diagnoser import Diagnoser
from simulator.synthetic import Fault, SyntheticMachine, render

RATE, RPM = 12000.0, 1780.0
SOUND = SyntheticMachine(rate=RATE, rpm=RPM)


def damaged(part, strength=2.0, machine=SOUND):
    return replace(machine, fault=Fault(part, strength=strength))


def impacts(hz, *, seconds=6.0, level=0.1):
    """A resonance struck exactly `hz` times a second."""
    train = np.zeros(round(seconds * RATE))
    train[(np.arange(0, seconds, 1 / hz) * RATE).astype(int) % len(train)] = 1
    time = np.arange(100) / RATE
    ringing = np.convolve(train, np.exp(-700 * time) * np.sin(2 * np.pi * 3000 * time))[: len(train)]
    return level * ringing / ringing.std()


def diagnose(signal, *, rate=RATE, rpm=RPM, bearing="6205", unit="g", **options):
    """The verdict on a lone file."""
    entry = Entry(Path("signal"), rate=rate, unit=unit, rpm=rpm, bearing=bearing)
    return Diagnoser(model=None, **options).recording(Recording.of(signal, entry)).verdict


class Watch:
    """One judge, fed look by look. `story` lists each new (state, fault)."""

    def __init__(self, *, bearing="6205", learn=60.0, iso_class=None):
        self.machine = Machine(parse_bearing(bearing) if bearing else None, iso_class, learn)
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
            samples = gain * render(machine, seconds=seconds, start=self.age)
            self.see(samples, rate=machine.rate, rpm=float(machine.rpm_at(self.age)) if tacho else None, **options)
        return self

    def note(self):
        if self.status[:2] != (self.story[-1] if self.story else ("unknown", None)):
            self.story.append(self.status[:2])

"""The synthetic sensors whose state the golden files hold. Changing a signal here makes those files meaningless."""

from dataclasses import dataclass, replace

import numpy as np

from agent.core.frames.frame import Frame
from simulator.synthetic import Fault, SyntheticMachine, render

START = 1_800_000_000.0
SOUND = SyntheticMachine(seed=77)
DAMAGED = replace(SOUND, fault=Fault("outer_race", strength=2))
BURST_SECONDS, BURST_PERIOD = 1.0, 600.0

SENSORS = [
    {"match": "learning", "learn": "4h"},
    {"match": "learnt", "learn": "2h"},
    {"match": "anomalous", "learn": "2h"},
    {"match": "*", "learn": "2h", "bearing": SOUND.bearing, "rpm": SOUND.rpm, "iso_class": "medium-rigid"},
]


@dataclass(frozen=True)
class Life:
    """`stored` frames were sent before the state was stored. The last axis is damaged from frame `onset` on."""

    stored: int
    onset: int
    axes: tuple[str, ...] = ("",)
    seconds: float = BURST_SECONDS
    period: float = BURST_PERIOD
    rate: float = SOUND.rate


LIVES = {
    "learning": Life(stored=8, onset=30),
    "learnt": Life(stored=18, onset=22),
    "anomalous": Life(stored=24, onset=18),
    "fault": Life(stored=22, onset=18),
    "three-axes": Life(stored=22, onset=18, axes=("x", "y", "z")),
    "mid-stretch": Life(stored=27, onset=30, seconds=0.25, period=0.25, rate=16000.0),
}
FRAMES = 40


def frames_of(sensor):
    """The sensor's whole life."""
    life, frames = LIVES[sensor], []
    for number in range(FRAMES):
        machines = [replace(SOUND, seed=SOUND.seed + axis) for axis in range(1, len(life.axes))]
        machines.append(DAMAGED if number >= life.onset else SOUND)
        start = number * life.period
        rows = [render(replace(machine, rate=life.rate), seconds=life.seconds, start=start) for machine in machines]
        frames.append(Frame(sensor, START + start, life.rate, np.stack(rows), "g", axes=life.axes))
    return frames

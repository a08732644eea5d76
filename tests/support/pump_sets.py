"""A pump set in which the outer race of the pump's bearing strikes at the rate of the motor's inner races."""

from dataclasses import replace

import numpy as np

from agent.recordings.entry import Entry
from agent.recordings.recording import Recording
from simulator.synthetic import Fault, render
from simulator.synthetic.train import PLACES, couple, random_pump_set

BEARINGS = dict(zip(PLACES, ("6205", "6205", "13/11.7/70", "6204"), strict=True))
RPM = 1480.0


def stations(fault=None, place="pump-de"):
    drawn = random_pump_set(3, faults=0, onsets=(0, 0), growth=0)
    alike = [
        replace(one, bearing=BEARINGS[one.name], rpm=RPM, noise=0.05, slip=0.003, harmonics=(0.01, 0.004))
        for one in drawn
    ]
    return couple([replace(one, fault=fault if one.name == place else None) for one in alike], losses_db=(4, 7, 6))


def recordings(*stages):
    """{sensor: recording} of (damaged, seconds) stages."""
    signals = {place: [] for place in PLACES}
    for number, (damaged, seconds) in enumerate(stages):
        for one in stations(Fault("outer_race", strength=6.0) if damaged else None):
            signals[one.name].append(render(one, seconds=seconds, start=1000 * number))
    entry = Entry("pump set", rate=12000.0, unit="g", rpm=RPM)
    return {place: Recording.of(np.concatenate(parts), entry) for place, parts in signals.items()}


def sensor_entries(machine):
    return [{"match": place, "machine": machine, "bearing": bearing} for place, bearing in BEARINGS.items()]

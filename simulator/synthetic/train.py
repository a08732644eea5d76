"""A machine train: several bearings on one shaft line, each with a sensor that hears the others' faults too."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agent.diagnosis.verdict import Part
from simulator.synthetic.draw import random_machine
from simulator.synthetic.machine import Elsewhere, Fault, SyntheticMachine

PLACES = ("motor-nde", "motor-de", "pump-de", "pump-nde")

_MOTOR_BEARINGS = ("6203", "6204", "6205", "6206", "6208")
_PUMP_BEARINGS = ("6205", "6207", "N204", "30204", "ER16K", "12/12.7/70/40", "15/11/71.5")
_PARTS: tuple[Part, ...] = ("outer_race", "outer_race", "inner_race", "inner_race", "ball")


def couple(stations: Sequence[SyntheticMachine], *, losses_db: Sequence[float]) -> list[SyntheticMachine]:
    """Let each station hear the others' faults. `losses_db` are those from each station to the next."""
    along_db = np.cumsum([0.0, *losses_db])
    coupled = []
    for listener, here_db in zip(stations, along_db, strict=True):
        elsewhere = []
        for source, there_db in zip(stations, along_db, strict=True):
            if source.fault and source is not listener:
                share = float(10 ** (-abs(here_db - there_db) / 20) * source.noise / listener.noise)
                heard = replace(source.fault, strength=source.fault.strength * share)
                elsewhere.append(Elsewhere(heard, source.bearing, source.slip))
        coupled.append(replace(listener, elsewhere=tuple(elsewhere)))
    return coupled


def random_pump_set(seed: int, *, faults: int, onsets: tuple[float, float], growth: float) -> list[SyntheticMachine]:
    """A motor and a pump, with a station at each of `PLACES`. Each fault begins at some time between the `onsets`.

    The stations differ in their resonances and by up to 6 dB in their noise. A fault loses 4 to 10 dB from one bearing
    to the next, and 3 more across the coupling.
    """
    rng = np.random.default_rng([seed, 0xC0])
    first = random_machine(len(PLACES) * seed)
    bearings = [*rng.choice(_MOTOR_BEARINGS, 2), *rng.choice(_PUMP_BEARINGS, 2)]
    damaged = rng.choice(len(PLACES), faults, replace=False)
    stations = []
    for number, (place, bearing) in enumerate(zip(PLACES, bearings, strict=True)):
        own = random_machine(len(PLACES) * seed + number)
        noise = first.noise * 10 ** (rng.uniform(-3, 3) / 20)
        fault = Fault(_PARTS[rng.integers(len(_PARTS))], rng.uniform(*onsets), growth, 1.5 * 4 ** rng.random())
        station = replace(
            own,
            name=place,
            bearing=str(bearing),
            rpm=first.rpm,
            mains_hz=first.mains_hz,
            noise=noise,
            floor=own.floor * noise / own.noise,
            harmonics=tuple(level * noise / own.noise for level in own.harmonics),
            hum=own.hum * noise / own.noise,
            gear=None,
            fault=fault if number in damaged else None,
        )
        stations.append(station)
    losses_db = rng.uniform((4, 7, 4), (10, 13, 10))
    return couple(stations, losses_db=losses_db.tolist())

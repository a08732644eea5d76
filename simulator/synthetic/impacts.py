"""When a synthetic machine is struck, and how hard: by a spall, and by the sound parts that follow its shaft.

A spall's model is that of McFadden and Smith (1984), with the random slip of Randall and Antoni (2011).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agent.diagnosis.bearings import parse_bearing
from simulator.synthetic.machine import Fault, SyntheticMachine
from simulator.synthetic.tiles import STRIDE, Motion
from simulator.synthetic.tones import mesh_force

_SPALL_JITTER = 0.01  # of the interval between impacts
_SHAFT_JITTER = 0.001  # of a turn: the play in a valve, a joint or a coupling
_SCATTER = 0.15  # of the size of one impact against the next


class Impacts(NamedTuple):
    places: np.ndarray  # in samples from the start of the tile
    sizes: np.ndarray


def spall_impacts(machine: SyntheticMachine, fault: Fault, motion: Motion, rng: np.random.Generator) -> Impacts:
    time, turns = motion.time, motion.turns
    orders = parse_bearing(machine.bearing).orders
    rolled = (1 - machine.slip) * turns + 0.01 * np.sin(turns / 5.3) + 0.02 * np.sin(turns / 17.1)  # the slip wanders
    outer, cage = orders["outer_race"] * rolled, orders["cage"] * rolled
    passes, bearer = {  # how often it has been struck, and what carries it through the load zone
        "outer_race": (outer, 0 * turns),
        "inner_race": ((orders["outer_race"] + orders["inner_race"]) * turns - outer, turns),
        "ball": (orders["ball"] * rolled, cage),
        "cage": (cage, 0 * turns),
    }[fault.part]
    count = np.arange(np.ceil(passes[0]), passes[-1])
    places = np.interp(count + rng.normal(0, _SPALL_JITTER, len(count)), passes, np.arange(len(passes)) * STRIDE)

    grown = np.clip((time - fault.onset) / fault.growth, 0, 1) if fault.growth else time >= fault.onset
    force, phase = (np.interp(count, passes, series) for series in (grown * motion.effort, bearer))
    load_zone = 0.2 + 0.8 * np.clip(1 - (1 - np.cos(2 * np.pi * phase)) / 1.4, 0, 1) ** 1.5  # Stribeck's distribution
    interval = machine.rate * 60 / machine.rpm / orders[fault.part]
    size = fault.strength * machine.noise * np.sqrt(interval) * (1 if fault.part in ("outer_race", "cage") else 1.8)
    return Impacts(places, size * force * load_zone * rng.lognormal(0, _SCATTER, len(count)))


def sound_impacts(machine: SyntheticMachine, motion: Motion, rng: np.random.Generator) -> Iterator[Impacts]:
    """Those of a belt's joint, pistons, a coupling and gear teeth. Unlike a spall's, they do not slip."""
    if belt := machine.belt:
        pattern = [(0.0, 1.0), (0.5, belt.far_strike)]
        yield _repeat(machine, motion, rng, pattern, order=belt.laps, level=belt.level)
    if pistons := machine.pistons:
        cylinders = _evenly(pistons.cylinders)
        pattern = [(start + delay, gain * size) for start, gain in cylinders for delay, size in pistons.events]
        yield _repeat(machine, motion, rng, pattern, order=1 / pistons.turns, level=pistons.level)
    if coupling := machine.coupling:
        yield _repeat(machine, motion, rng, _evenly(coupling.knocks), order=1, level=coupling.level)
    if (gear := machine.gear) and gear.clash:
        meshing = motion._replace(effort=motion.effort * mesh_force(gear, motion.turns))
        yield _repeat(machine, meshing, rng, [(0.0, 1.0)], order=gear.teeth, level=gear.clash)


def _evenly(sizes: Sequence[float]) -> list[tuple[float, float]]:
    return [(index / len(sizes), size) for index, size in enumerate(sizes)]


def _repeat(
    machine: SyntheticMachine,
    motion: Motion,
    rng: np.random.Generator,
    pattern: Sequence[tuple[float, float]],
    *,
    order: float,
    level: float,
) -> Impacts:
    """A pattern of (share of its cycle, size) that comes `order` times in each turn of the shaft."""
    phases, gains = np.transpose(pattern)
    cycles = order * motion.turns
    moments = np.arange(np.floor(cycles[0]), cycles[-1])[:, None] + phases % 1
    inside = (moments >= cycles[0]) & (moments < cycles[-1])
    moments, gains_inside = moments[inside], np.broadcast_to(gains, inside.shape)[inside]

    played = moments + rng.normal(0, order * _SHAFT_JITTER, len(moments))
    places = np.interp(played, cycles, np.arange(len(cycles)) * STRIDE)
    size = level * np.sqrt(machine.rate * 60 / machine.rpm / order) / np.linalg.norm(gains)
    force = np.interp(moments, cycles, motion.effort)
    return Impacts(places, size * gains_inside * force * rng.lognormal(0, _SCATTER, len(moments)))

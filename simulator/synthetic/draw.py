"""Machines drawn at random. A seed's machine is the same with and without a fault."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from simulator.synthetic.machine import (
    Belt,
    Cavitation,
    Coupling,
    Drive,
    Fault,
    Gear,
    Motor,
    Pistons,
    Resonance,
    SyntheticMachine,
)
from simulator.synthetic.profile import steady, steps

Kind = Literal["plain", "motor", "drive", "belt", "gearbox", "reciprocating", "engine", "coupling", "cavitation"]
Elements = Literal["balls", "rollers"]

_SWITCHING_HZ = (1000, 1500, 2000, 2500, 3000, 4000, 5000, 8000)
_BARS = {2: (18, 22, 28, 34), 4: (26, 28, 40, 44), 6: (33, 42, 44, 58)}  # by the number of poles


def random_machine(
    seed: int,
    *,
    kind: Kind = "plain",
    elements: Elements | None = None,
    fault: Fault | None = None,
    eventful: bool = False,
    rate: float = 12000.0,
) -> SyntheticMachine:
    """Draw a machine. An `eventful` one is also knocked, changes its load and its speed, and stops and starts.

    With `elements` the bearing's geometry is drawn too; without, it is one of five from public test rigs.
    """
    machine = _plain(seed, fault, eventful, rate)
    if elements:
        machine = replace(machine, bearing=_geometry(elements, np.random.default_rng([seed, 0, 0xB1])))
    if kind == "plain":
        return machine
    bare = replace(machine, name=f"{kind}-{seed}", gear=None)
    return _FITTINGS[kind](bare, np.random.default_rng([seed, 0, 0xB2]), eventful)


def _plain(seed: int, fault: Fault | None, eventful: bool, rate: float) -> SyntheticMachine:
    rng = np.random.default_rng([seed, 0xB0])
    noise = 10 ** rng.uniform(-1.8, -0.7)
    modes = np.sort(rng.uniform(0.06, 0.42, rng.integers(2, 5))) * rate
    harmonics = noise * rng.uniform(0.1, 1.2, 10) / np.arange(1, 11) ** rng.uniform(0.5, 1.5)
    gear = Gear(int(rng.integers(17, 42)), int(rng.integers(43, 90)), noise * rng.uniform(0.3, 2))
    loads = [(rng.uniform(0.4, 1), rng.uniform(60, 600)) for _ in range(11)]
    speeds = [(share, rng.uniform(200, 900) if share else rng.uniform(30, 180)) for share in (1, 0.8, 0, 1, 0.6, 1, 0)]
    return SyntheticMachine(
        name=f"machine-{seed}",
        seed=seed,
        rate=rate,
        bearing=str(rng.choice(["6205", "9/7.94/38.52", "8/7.92/34.55", "13/3.5/25.6", "16/8.41/71.5/15.17"])),
        rpm=float(rng.choice([750, 1000, 1200, 1500, 1800, 3000]) * rng.uniform(0.97, 0.995)),
        speed=steps(speeds, change=8) if eventful else steady(1.0),
        load=steps(loads, change=1) if eventful else steady(1.0),
        slip=rng.uniform(0, 0.015),
        resonances=tuple(Resonance(float(hz), rng.uniform(0.02, 0.07), rng.uniform(0.5, 1)) for hz in modes),
        noise=noise,
        floor=noise * rng.uniform(0.005, 0.02),
        harmonics=tuple(harmonics.tolist()),
        gear=gear if rng.random() < 0.5 else None,
        hum=noise * rng.uniform(0, 0.3),
        mains_hz=float(rng.choice([50, 60])),
        knocks_per_hour=rng.uniform(10, 60) if eventful else 0.0,
        fault=fault,
    )


def _geometry(elements: Elements, rng: np.random.Generator) -> str:
    """Balls take up a little over half of their pitch circle, and rollers about three quarters."""
    if elements == "balls":
        count, filled, angle = rng.integers(7, 14), rng.uniform(0.52, 0.64), rng.choice([0, 0, 25, 40])
    else:
        count, filled, angle = rng.integers(11, 23), rng.uniform(0.68, 0.82), rng.choice([0, 10, 15])
    return f"{count}/{100 * np.pi * filled / count:.2f}/100/{angle}"


def _with_motor(machine: SyntheticMachine, rng: np.random.Generator, eventful: bool) -> SyntheticMachine:
    """On the mains the field's speed is fixed, so the shaft slows as the load rises."""
    motor = _motor(machine, rng)
    field_rpm = 120 * machine.mains_hz / motor.poles
    machine = replace(machine, motor=motor, rpm=field_rpm - motor.slip_rpm)
    if not eventful:
        return machine
    loads = [(rng.uniform(0.4, 1), rng.uniform(60, 600)) for _ in range(6)]
    speeds = [((field_rpm - motor.slip_rpm * load) / machine.rpm, seconds) for load, seconds in loads]
    rest = (0.0, rng.uniform(30, 180))
    return replace(machine, speed=steps([*speeds, rest], change=3), load=steps([*loads, rest], change=3))


def _with_drive(machine: SyntheticMachine, rng: np.random.Generator, eventful: bool) -> SyntheticMachine:
    motor = _motor(machine, rng)
    audible = [hz for hz in _SWITCHING_HZ if hz < 0.4 * machine.rate] or _SWITCHING_HZ
    drive = Drive(
        switching_hz=float(rng.choice(audible)),
        level=_level(machine, rng, 0.3, 4),
        odd=bool(rng.random() < 0.5),
        falloff=rng.uniform(0.2, 0.8),
        tilt=rng.uniform(-0.5, 0.5),
    )
    full_rpm = 120 * machine.mains_hz / motor.poles - motor.slip_rpm
    machine = replace(machine, motor=motor._replace(drive=drive), rpm=full_rpm)
    if not eventful:
        return replace(machine, rpm=full_rpm * rng.uniform(0.4, 1))
    speeds = [(rng.uniform(0.4, 1), rng.uniform(20, 400)) for _ in range(12)]
    rest = (0.0, rng.uniform(30, 180))
    return replace(machine, speed=steps([*speeds, rest], change=rng.uniform(5, 60)))


def _with_belt(machine: SyntheticMachine, rng: np.random.Generator, eventful: bool) -> SyntheticMachine:
    ratio = rng.uniform(1.2, 3.2) ** rng.choice([-1, 1])
    diameters = 1 + 1 / ratio  # of both pulleys, in units of the watched one's
    length = np.pi / 2 * diameters + 2 * rng.uniform(0.6, 1.6) * diameters
    level, far_strike = _level(machine, rng, 0.3, 2.5), rng.uniform(0, 0.7)
    return replace(machine, belt=Belt(np.pi / length, float(ratio), level, far_strike, _harmonics(machine, rng)))


def _with_gearbox(machine: SyntheticMachine, rng: np.random.Generator, eventful: bool) -> SyntheticMachine:
    """The sensor is on the fast shaft or on the slow one."""
    teeth, mate_teeth = rng.permutation([rng.integers(17, 42), rng.integers(43, 90)]).tolist()
    runout, mate_runout = (tuple(row) for row in (rng.uniform(0.03, 0.3, (2, 3)) / [1, 2, 3]).tolist())
    gear = Gear(
        teeth,
        mate_teeth,
        level=_level(machine, rng, 0.7, 6),
        runout=runout,
        mate_runout=mate_runout,
        mate_harmonics=_harmonics(machine, rng),
        clash=_level(machine, rng, 0.2, 1.5),
    )
    return replace(machine, gear=gear, rpm=machine.rpm * min(mate_teeth / teeth, 1))


def _with_plungers(machine: SyntheticMachine, rng: np.random.Generator, eventful: bool) -> SyntheticMachine:
    """A triplex or a quintuplex pump. One valve of a cylinder shuts at either end of the stroke, a little late."""
    cylinders = _unequal(int(rng.choice([3, 5])), rng)
    valves = ((0.0, 1.0), (rng.uniform(0.47, 0.53), rng.uniform(0.2, 1)))
    pistons = Pistons(cylinders, _level(machine, rng, 0.7, 4), 1, valves, _level(machine, rng, 0.3, 2))
    return replace(machine, pistons=pistons, rpm=rng.uniform(300, 1480))


def _with_engine(machine: SyntheticMachine, rng: np.random.Generator, eventful: bool) -> SyntheticMachine:
    """A four-stroke engine: a cylinder fires, then its exhaust valve shuts, then its inlet valve."""
    cylinders = _unequal(int(rng.choice([3, 4, 5, 6, 8])), rng)
    exhaust, inlet = (rng.uniform(0.51, 0.54), rng.uniform(0.2, 0.7)), (rng.uniform(0.78, 0.83), rng.uniform(0.2, 0.7))
    events = ((0.0, 1.0), exhaust, inlet)
    pistons = Pistons(cylinders, _level(machine, rng, 1, 5), 2, events, _level(machine, rng, 0.5, 3))
    return replace(machine, pistons=pistons, rpm=rng.uniform(900, 2400), hum=0.0)


def _with_coupling(machine: SyntheticMachine, rng: np.random.Generator, eventful: bool) -> SyntheticMachine:
    knocks = _unequal(int(rng.choice([1, 1, 2, 3, 4])), rng)
    return replace(machine, coupling=Coupling(_level(machine, rng, 0.4, 3), knocks))


def _with_cavitation(machine: SyntheticMachine, rng: np.random.Generator, eventful: bool) -> SyntheticMachine:
    level, bursts, seconds = _level(machine, rng, 0.7, 4), 10 ** rng.uniform(1, 2.5), rng.uniform(0.001, 0.006)
    spells = steps([(0, rng.uniform(600, 3600)), (1, rng.uniform(60, 900))], change=5)
    return replace(machine, cavitation=Cavitation(level, spells if eventful else steady(1.0), bursts, seconds))


def _motor(machine: SyntheticMachine, rng: np.random.Generator) -> Motor:
    poles = int(rng.choice(list(_BARS)))
    slip_rpm = 120 * machine.mains_hz / poles * rng.uniform(0.007, 0.045)
    bars = int(rng.choice(_BARS[poles]))
    return Motor(poles, slip_rpm, bars, bar_level=_level(machine, rng, 0.1, 1.5), pull=_level(machine, rng, 0.1, 0.8))


def _level(machine: SyntheticMachine, rng: np.random.Generator, low: float, high: float) -> float:
    """Between `low` and `high` times the machine's noise, evenly in decibels."""
    return machine.noise * low * (high / low) ** rng.random()


def _harmonics(machine: SyntheticMachine, rng: np.random.Generator) -> tuple[float, ...]:
    return tuple((machine.noise * rng.uniform(0.1, 1.2, 4) / np.arange(1, 5)).tolist())


def _unequal(count: int, rng: np.random.Generator) -> tuple[float, ...]:
    """Like parts differ in their wear, and in how far they are from the sensor."""
    return tuple(rng.lognormal(0, rng.uniform(0.05, 0.4), count).tolist())


_FITTINGS: dict[Kind, Callable[[SyntheticMachine, np.random.Generator, bool], SyntheticMachine]] = {
    "motor": _with_motor,
    "drive": _with_drive,
    "belt": _with_belt,
    "gearbox": _with_gearbox,
    "reciprocating": _with_plungers,
    "engine": _with_engine,
    "coupling": _with_coupling,
    "cavitation": _with_cavitation,
}
KINDS: tuple[Kind, ...] = ("plain", *_FITTINGS)

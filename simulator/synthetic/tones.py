"""A synthetic machine's tones: of its shafts, gears and pistons, the mains, and the motor and its drive."""

from functools import lru_cache

import numpy as np
from scipy import fft

from simulator.synthetic.machine import Drive, Gear, Motor, Pistons, SyntheticMachine
from simulator.synthetic.tiles import STRIDE, Motion, scale

_TABLE = 2**16  # points in one turn of a periodic wave
_PASSBAND = 0.45  # of the sample rate; the sensor's filter removes the tones above it
_WIDEST_SIDEBAND = 5  # of a drive, in multiples of its output frequency
_BAR_SIDEBANDS = ((-4, 0.15), (-2, 0.5), (0, 0.7), (2, 0.45), (4, 0.15))  # (multiple of the supply, share of the level)

Lines = tuple[tuple[int, float], ...]  # each an order and its RMS


def tones(machine: SyntheticMachine, motion: Motion) -> np.ndarray:
    total = shaft_tones(machine, motion, machine.harmonics, ratio=1)
    if gear := machine.gear:
        total += _mesh(machine, motion, gear)
        if gear.mate_harmonics:
            total += shaft_tones(machine, motion, gear.mate_harmonics, ratio=gear.teeth / gear.mate_teeth)
    if machine.hum:
        hum = ((1, 0.4 * machine.hum), (2, 0.9 * machine.hum), (3, 0.2 * machine.hum))
        total += scale(_play(hum, motion.time * machine.mains_hz), np.minimum(0.02 + 10 * motion.speed, 1))
    if belt := machine.belt:
        total += shaft_tones(machine, motion, belt.mate_harmonics, ratio=belt.ratio)
    if machine.pistons:
        total += _pulsation(machine, motion, machine.pistons)
    if machine.motor:
        total += _magnetic(machine, motion, machine.motor)
    return total


def mesh_force(gear: Gear, turns: np.ndarray) -> np.ndarray:
    """How the force between the teeth swells and sinks as the two wheels turn; 1 on average."""
    force = np.ones_like(turns)
    for order, depth in enumerate(gear.runout, 1):
        force += depth * np.sin(2 * np.pi * order * turns)
    for order, depth in enumerate(gear.mate_runout, 1):
        force += depth * np.sin(2 * np.pi * order * turns * gear.teeth / gear.mate_teeth)
    return force


def shaft_tones(machine: SyntheticMachine, motion: Motion, harmonics: tuple[float, ...], *, ratio: float) -> np.ndarray:
    """The tones of a shaft that turns `ratio` times for each turn of the watched one."""
    lines = _audible(machine, tuple(enumerate(harmonics, 1)), ratio)
    return scale(_play(lines, ratio * motion.turns), motion.speed**2)


def _mesh(machine: SyntheticMachine, motion: Motion, gear: Gear) -> np.ndarray:
    lines = _audible(machine, tuple((n * gear.teeth, gear.level / n**1.5) for n in (1, 2, 3)), ratio=1)
    return scale(_play(lines, motion.turns), motion.effort * mesh_force(gear, motion.turns))


def _pulsation(machine: SyntheticMachine, motion: Motion, pistons: Pistons) -> np.ndarray:
    """Equal cylinders cancel at all but the multiples of their number; unequal ones leave the orders between."""
    count = len(pistons.cylinders)
    shares = np.abs(fft.fft(pistons.cylinders)) / sum(pistons.cylinders)
    orders = range(1, 4 * count + 1)
    lines = tuple((n, pistons.pulsation * float(shares[n % count]) * min(count / n, 1)) for n in orders)
    return scale(_play(_audible(machine, lines, 1 / pistons.turns), motion.turns / pistons.turns), motion.effort)


def _magnetic(machine: SyntheticMachine, motion: Motion, motor: Motor) -> np.ndarray:
    """A drive holds the shaft's speed, so its output runs ahead of the rotor by a slip that follows the load."""
    if motor.drive:
        slipped = motor.slip_rpm / 60 * machine.load.integral(motion.time)
        supply = motor.poles / 2 * (motion.turns + slipped)
        supply_hz = motor.poles / 2 * (_top_hz(machine) + motor.slip_rpm / 60)
    else:
        supply, supply_hz = machine.mains_hz * motion.time, machine.mains_hz

    total = scale(_play(((2, motor.pull),), supply), motion.powered)
    bars = tuple((multiple, share * motor.bar_level) for multiple, share in _BAR_SIDEBANDS)
    carriers = [(motor.bars * motion.turns, motor.bars * _top_hz(machine), bars, motion.effort)]
    if drive := motor.drive:
        for harmonic in (1, 2):
            hz = harmonic * drive.switching_hz
            carriers.append((hz * motion.time, hz, _switching_sidebands(drive, harmonic), motion.powered))
    for carrier, hz, sidebands, gain in carriers:
        if lines := tuple(line for line in sidebands if hz + line[0] * supply_hz < _PASSBAND * machine.rate):
            total += scale(_modulate(carrier, supply, lines), gain)
    return total


def _switching_sidebands(drive: Drive, harmonic: int) -> Lines:
    odd = drive.odd == (harmonic == 1)
    multiples = np.array([k for k in range(-_WIDEST_SIDEBAND, _WIDEST_SIDEBAND + 1) if k % 2 == odd])
    levels = drive.falloff ** (np.abs(multiples) / 2) * (1 + drive.tilt * np.sign(multiples))
    levels *= drive.level / harmonic / np.linalg.norm(levels)
    return tuple(zip(multiples.tolist(), levels.tolist(), strict=True))


def _top_hz(machine: SyntheticMachine) -> float:
    return machine.rpm * max(*machine.speed.values, 0.01) / 60


def _audible(machine: SyntheticMachine, lines: Lines, ratio: float) -> Lines:
    highest = _PASSBAND * machine.rate / (ratio * _top_hz(machine))
    return tuple((order, level) for order, level in lines if order < highest)


def _play(lines: Lines, turns: np.ndarray) -> np.ndarray:
    return _wave(lines).take(_table_index(turns))


def _modulate(carrier: np.ndarray, modulator: np.ndarray, lines: Lines) -> np.ndarray:
    """Tones at the carrier's rate plus multiples of the modulator's. Both are given as turns at every stride."""
    return (_phasors(((1, 0.5**0.5),)).take(_table_index(carrier)) * _phasors(lines).take(_table_index(modulator))).real


@lru_cache(maxsize=64)
def _wave(lines: Lines) -> np.ndarray:
    """One turn of a sum of sines."""
    spectrum = np.zeros(_TABLE // 2 + 1, np.complex64)
    for order, level in lines:
        spectrum[order] = level * _TABLE / np.sqrt(2) * np.exp(1j * order**2)
    return fft.irfft(spectrum)


@lru_cache(maxsize=16)
def _phasors(lines: Lines) -> np.ndarray:
    """One turn of a sum of rotating phasors, whose orders may be negative."""
    spectrum = np.zeros(_TABLE, np.complex64)
    for order, level in lines:
        spectrum[order] = level * _TABLE * np.sqrt(2) * np.exp(1j * order**2)
    return fft.ifft(spectrum)


def _table_index(turns: np.ndarray) -> np.ndarray:
    """Every sample's place in a wave table, from the turns counted at every stride."""
    start, step = (turns[:-1] % 1 * _TABLE).astype(np.float32), (np.diff(turns) * _TABLE / STRIDE).astype(np.float32)
    place = start[:, None] + step[:, None] * np.arange(STRIDE, dtype=np.float32)
    return place.astype(np.intp).ravel() & (_TABLE - 1)

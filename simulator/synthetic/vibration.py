"""The vibration of a synthetic machine: noise and impacts ring its resonances, and tones follow its shafts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy import fft

from simulator.synthetic.impacts import sound_impacts, spall_impacts
from simulator.synthetic.machine import Cavitation, Fault, SyntheticMachine
from simulator.synthetic.tiles import FFT, RING, TILE, Motion, motion_in, scale
from simulator.synthetic.tones import tones
from simulator.synthetic.trouble import rubbing, shaking

_FILTER_TAPS = 16
_LOUDEST_MODE = {"outer_race": 1, "inner_race": 2, "ball": 3, "cage": 0}  # each part has its own path to the sensor


def render(machine: SyntheticMachine, *, seconds: float, start: float = 0.0) -> np.ndarray:
    """Acceleration in g, float32 (samples,), from `start` seconds into the machine's life."""
    return np.concatenate([np.empty(0, np.float32), *blocks(machine, seconds=seconds, start=start)])


def blocks(machine: SyntheticMachine, *, seconds: float | None = None, start: float = 0.0) -> Iterator[np.ndarray]:
    """The same in consecutive pieces; without `seconds` they never end."""
    index, skip = divmod(round(start * machine.rate), TILE)
    left = np.inf if seconds is None else round(seconds * machine.rate)
    ringing = _tile(machine, index - 1)[TILE:] if skip < RING else 0
    while left > 0:
        tile = _tile(machine, index)
        tile[:RING] += ringing
        yield tile[skip : int(min(TILE, skip + left))]
        index, skip, left, ringing = index + 1, 0, left - (TILE - skip), tile[TILE:]


def _tile(machine: SyntheticMachine, index: int) -> np.ndarray:
    rng = np.random.default_rng([machine.seed, index + 1])  # tile -1 rings into the first
    plant_rng = np.random.default_rng([machine.seed, index + 1, 1])  # apart, so that a fault changes nothing else
    motion = motion_in(machine, index)

    white = rng.standard_normal(TILE, np.float32)
    friction = machine.noise * motion.effort * (1 + 0.1 * np.sin(2 * np.pi * motion.turns))
    spectrum = fft.rfft(scale(white, friction), FFT) * _noise_path(machine)
    if knocks := rng.poisson(machine.knocks_per_hour * TILE / machine.rate / 3600):
        sizes = machine.noise * rng.uniform(30, 200, knocks)
        spectrum += _impacts(rng.uniform(0, TILE, knocks), sizes) * _impact_path(machine, None)
    for fault, bearer in _faults(machine):
        if motion.time[-1] > fault.onset and motion.turns[-1] > motion.turns[0]:
            path = _impact_path(machine, _LOUDEST_MODE[fault.part])
            spectrum += _impacts(*spall_impacts(bearer, fault, motion, rng)) * path
    for impacts in sound_impacts(machine, motion, plant_rng):
        spectrum += _band_limited_impacts(*impacts) * _impact_path(machine, None)
    if (trouble := machine.trouble) and trouble.condition == "friction":
        spectrum += fft.rfft(rubbing(trouble, motion, plant_rng), FFT) * _impact_path(machine, None)

    tile = fft.irfft(spectrum)
    tile[:TILE] += np.float32(machine.floor) * white + tones(machine, motion)
    if machine.noise_density:
        tile[:TILE] += machine.noise_density * (machine.rate / 2) ** 0.5 * plant_rng.standard_normal(TILE, np.float32)
    if trouble and trouble.condition != "friction":
        tile[:TILE] += shaking(machine, trouble, motion)
    if machine.cavitation:
        tile[:TILE] += _cavitation(machine, machine.cavitation, motion, plant_rng)
    return tile


def _faults(machine: SyntheticMachine) -> Iterator[tuple[Fault, SyntheticMachine]]:
    """Each that is heard, with the machine as if its bearing were the damaged one."""
    if machine.fault:
        yield machine.fault, machine
    for fault, bearing, slip in machine.elsewhere:
        yield fault, replace(machine, bearing=bearing, slip=slip)


def _cavitation(
    machine: SyntheticMachine, cavitation: Cavitation, motion: Motion, rng: np.random.Generator
) -> np.ndarray:
    """White noise whose power leaps as each cloud collapses, and dies away."""
    expected = cavitation.bursts_per_second * TILE / machine.rate
    count = rng.poisson(expected)
    energies = np.bincount(rng.integers(0, TILE, count), rng.exponential(TILE / expected, count), minlength=TILE)
    decay = np.exp(-np.arange(TILE) / (cavitation.burst_seconds * machine.rate))
    power = fft.irfft(fft.rfft(energies) * fft.rfft(decay / decay.sum())).clip(min=0)
    bursts = np.sqrt(power) * rng.standard_normal(TILE, np.float32)
    return scale(bursts, cavitation.level * cavitation.course.at(motion.time) * motion.effort)


def _impacts(places: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The spectrum of a train of impulses, each shared between the samples on either side of it."""
    train = np.zeros(FFT, np.float32)
    before, late = places.astype(int), places % 1
    np.add.at(train, before, sizes * (1 - late))
    np.add.at(train, before + 1, sizes * late)
    return fft.rfft(train)


def _band_limited_impacts(places: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The same through the sensor's filter. Without it, impacts that never slip would beat with the sample rate."""
    samples = places.astype(int)[:, None] + np.arange(_FILTER_TAPS)
    delays = (samples - places[:, None] - (_FILTER_TAPS / 2 - 1)).astype(np.float32)
    pulses = 0.8 * np.sinc(0.8 * delays) * np.cos(np.pi / _FILTER_TAPS * delays) ** 2
    train = np.bincount(samples.ravel(), (sizes[:, None] * pulses).ravel(), minlength=FFT)
    return fft.rfft(train.astype(np.float32))


@lru_cache(maxsize=64)
def _impact_path(machine: SyntheticMachine, loudest: int | None) -> np.ndarray:
    """The structure's frequency response, scaled so that a unit impulse rings with unit energy."""
    time = np.arange(RING - 1) / machine.rate
    ringing = np.zeros(len(time))
    for index, (hz, damping, gain) in enumerate(machine.resonances):
        weight = gain if loudest is None or index == loudest % len(machine.resonances) else 0.35 * gain
        turn = 2 * np.pi * hz * time
        mode = np.diff(np.exp(-damping * turn) * np.sin(turn), prepend=0)  # differenced, as acceleration has no mean
        ringing += weight * mode / np.linalg.norm(mode)
    return fft.rfft((ringing / np.linalg.norm(ringing)).astype(np.float32), FFT)


@lru_cache(maxsize=64)
def _noise_path(machine: SyntheticMachine) -> np.ndarray:
    """Broadband noise that falls off with frequency, with a hump at each resonance; unit power gain."""
    rumble = 0.08 * 0.9 ** np.arange(256)
    rumble[0] += 0.4
    power = np.abs(fft.rfft(rumble, FFT)) ** 2 + 0.5 * np.abs(_impact_path(machine, None)) ** 2
    response = np.roll(fft.irfft(np.sqrt(power)), RING // 2)[:RING]
    return fft.rfft((response / np.linalg.norm(response)).astype(np.float32), FFT)

"""Time is cut into fixed, separately seeded tiles, so a sample has one value however the signal is asked for."""

from typing import NamedTuple

import numpy as np

from simulator.synthetic.machine import SyntheticMachine

FFT = 2**15
RING = 2**11  # samples of a tile's ringing that fall in the next
TILE = FFT - RING
STRIDE = 64  # speed and load are worked out this many samples apart


class Motion(NamedTuple):
    """How a machine runs through one tile, at every stride."""

    time: np.ndarray
    speed: np.ndarray  # as a share of the nominal speed
    turns: np.ndarray  # of the watched shaft, since time 0
    effort: np.ndarray  # what forces grow with: 1 at nominal speed and full load

    @property
    def powered(self) -> np.ndarray:
        return np.minimum(10 * self.speed, 1)


def motion_in(machine: SyntheticMachine, index: int) -> Motion:
    time = (index * TILE + np.arange(0, TILE + 1, STRIDE)) / machine.rate
    speed = machine.speed.at(time)
    turns = machine.speed.integral(time) * machine.rpm / 60
    return Motion(time, speed, turns, effort=speed * (0.6 + 0.4 * machine.load.at(time)))


def scale(samples: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Apply a gain known at every stride, drawing straight lines between so that it adds no tone of its own."""
    gain = gain.astype(np.float32)
    ramps = gain[:-1, None] + np.diff(gain)[:, None] * (np.arange(STRIDE, dtype=np.float32) / STRIDE)
    return samples * ramps.ravel()

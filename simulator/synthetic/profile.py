"""The courses that a synthetic machine's speed and load can take."""

from typing import Literal

import numpy as np

from agent.recordings.profile import Profile

Shape = Literal["up", "down", "up-down", "down-up"]
SHAPES: dict[Shape, tuple[int, ...]] = {  # conditions A to D of Huang and Baddour (2018): 0 is slow, 1 is fast
    "up": (0, 1),
    "down": (1, 0),
    "up-down": (0, 1, 0),
    "down-up": (1, 0, 1),
}


def steady(value: float) -> Profile:
    return Profile((0.0,), (value,))


def ramp(shape: Shape, *, low: float, high: float, seconds: float) -> Profile:
    """One of the four speed profiles of the Ottawa dataset. Those that end where they began go on repeating."""
    values = tuple(high if fast else low for fast in SHAPES[shape])
    return Profile(tuple(np.linspace(0, seconds, len(values)).tolist()), values, repeats=values[0] == values[-1])


def steps(levels: list[tuple[float, float]], *, change: float) -> Profile:
    """Hold each (value, seconds) in turn, taking `change` seconds to reach the next, round and round."""
    times, values = [0.0], []
    for value, seconds in levels:
        times += [times[-1] + seconds, times[-1] + seconds + change]
        values += [value, value]
    return Profile(tuple(times), (*values, values[0]), repeats=True)

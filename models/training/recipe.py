"""How a network is trained: for how long, how fast, and how much its windows are varied."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Batches = Callable[[np.random.Generator, int], tuple[np.ndarray, np.ndarray]]  # (rng, count) to windows and labels
Progress = Callable[[int, int], None]  # batches done, of how many


@dataclass(frozen=True)
class Recipe:
    """The levels in dB are those of `models.training.signals.augment`."""

    steps: int
    batch: int = 64
    learning_rate: float = 5e-3
    weight_decay: float = 0.02
    colour_db: float = 1.0
    ragged_db: float = 0.0
    noise_db: float = -20.0
    background_db: float | None = None
    speed_ratio: float = 1.02  # where only fixed windows are trained on, how much faster or slower they are replayed
    revoiced: bool = False  # whether impacts are moved to other speeds
    swapped: bool = False  # whether revoiced faults also swap their resonances
    decoys: int = 0  # of each batch; they teach the network to tell its own machines from others
    dense_ratio: int = 0  # further batches for each step, from which RTFANet's dense layers are learnt again
    seed: int = 0

    @property
    def batches(self) -> int:
        return self.steps * (1 + self.dense_ratio)

"""What ails a synthetic machine besides its bearing: tones of the shaft that shake it, or the noise of friction."""

import numpy as np

from agent.diagnosis.signals.velocity import MM_PER_S2
from agent.diagnosis.verdict import Condition
from simulator.synthetic.machine import SyntheticMachine, Trouble
from simulator.synthetic.tiles import TILE, Motion, scale
from simulator.synthetic.tones import shaft_tones

_ROUGH_MM_S = 9.0
_STARVED_G = 2.6
_VELOCITIES: dict[Condition, dict[float, float]] = {  # of each order, beside the others
    "unbalance": {1: 1.0, 2: 0.1, 3: 0.03},
    "misalignment": {1: 0.6, 2: 1.0, 3: 0.35, 4: 0.1},
    "looseness": {0.5: 0.25, 1.5: 0.2, 2.5: 0.1} | {order: order**-0.8 for order in range(1, 11)},
}


def rubbing(trouble: Trouble, motion: Motion, rng: np.random.Generator) -> np.ndarray:
    """The white noise with which a starved bearing rings the machine."""
    return scale(rng.standard_normal(TILE, np.float32), _STARVED_G * _grown(trouble, motion) * motion.effort)


def shaking(machine: SyntheticMachine, trouble: Trouble, motion: Motion) -> np.ndarray:
    velocities = _VELOCITIES[trouble.condition]
    g_at_first_order = (
        _ROUGH_MM_S / np.linalg.norm(list(velocities.values())) * 2 * np.pi * machine.rpm / 60 / MM_PER_S2
    )
    halves = np.arange(1, 2 * max(velocities) + 1) / 2
    levels = tuple(float(g_at_first_order * order * velocities.get(order, 0)) for order in halves.tolist())
    return scale(shaft_tones(machine, motion, levels, ratio=0.5), _grown(trouble, motion))


def _grown(trouble: Trouble, motion: Motion) -> np.ndarray:
    since = motion.time - trouble.onset
    return trouble.strength * (np.clip(since / trouble.growth, 0, 1) if trouble.growth else since >= 0)

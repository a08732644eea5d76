"""What a synthetic machine is made of. Levels are RMS in g, at nominal speed and full load."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agent.diagnosis.verdict import Condition, Part
from simulator.synthetic.profile import Profile, steady


class Resonance(NamedTuple):
    hz: float
    damping: float = 0.04  # share of critical
    gain: float = 1.0


class Gear(NamedTuple):
    teeth: int  # on the watched shaft
    mate_teeth: int
    level: float  # of the mesh's first harmonic
    runout: tuple[float, ...] = (0.2,)  # how deeply each harmonic of the watched shaft modulates the mesh
    mate_runout: tuple[float, ...] = (0.1,)
    mate_harmonics: tuple[float, ...] = ()  # the second shaft's own tones
    clash: float = 0.0  # the impacts of teeth as they engage


class Drive(NamedTuple):
    """A variable-frequency drive. Its tones lie at the switching frequency, plus and minus multiples of its output."""

    switching_hz: float
    level: float
    odd: bool = True  # which multiples; about twice the switching frequency it is the others
    falloff: float = 0.4  # each pair of sidebands, as a share of the pair inside it
    tilt: float = 0.0  # from -1 to 1: how much the structure favours the upper sidebands


class Motor(NamedTuple):
    """An induction motor on the watched shaft. Without a `drive` it is fed at the mains' frequency."""

    poles: int = 4
    slip_rpm: float = 30.0  # how far the rotor lags the field at full load
    bars: int = 28
    bar_level: float = 0.0  # the rotor bars' passing tone, with its sidebands at twice the supply's frequency
    pull: float = 0.0  # the magnetic pull on the stator, at twice the supply's frequency
    drive: Drive | None = None


class Belt(NamedTuple):
    """A belt to a second pulley. Its joint strikes each pulley once a lap."""

    laps: float  # for each turn of the watched shaft
    ratio: float  # turns of the second pulley, likewise
    level: float  # of the joint's impacts
    far_strike: float = 0.3  # the impact on the second pulley, as a share of that on the watched one
    mate_harmonics: tuple[float, ...] = ()  # the second shaft's own tones


class Pistons(NamedTuple):
    """A reciprocating pump or engine, whose cylinders take their turns at even angles of the crank."""

    cylinders: tuple[float, ...]  # how loud each is beside the others
    level: float  # of the impacts
    turns: int = 1  # of the crank in one cycle: 2 for a four-stroke engine
    events: tuple[tuple[float, float], ...] = ((0.0, 1.0), (0.5, 0.6))  # a cylinder's: (share of the cycle, size)
    pulsation: float = 0.0  # the tones of the cylinders' pressure


class Coupling(NamedTuple):
    """A coupling that knocks at the same angles in every turn."""

    level: float
    knocks: tuple[float, ...] = (1.0,)  # their sizes, evenly spaced


class Cavitation(NamedTuple):
    """Clouds of bubbles that collapse at random, each a burst of broadband noise."""

    level: float
    course: Profile = steady(1.0)  # a share of `level`; 0 switches it off
    bursts_per_second: float = 60.0
    burst_seconds: float = 0.003


@dataclass(frozen=True)
class Fault:
    """A spall that appears at `onset` and takes `growth` seconds to reach `strength` times the machine's noise."""

    part: Part
    onset: float = 0.0
    growth: float = 0.0
    strength: float = 2.0


class Trouble(NamedTuple):
    """A condition that grows as a `Fault` does. At `strength` 1 it adds 9 mm/s, or 2.6 g if it is friction."""

    condition: Condition
    onset: float = 0.0
    growth: float = 0.0
    strength: float = 1.0


class Elsewhere(NamedTuple):
    """A fault in another bearing of the same shaft. Its strength is that with which it is heard here."""

    fault: Fault
    bearing: str
    slip: float


@dataclass(frozen=True)
class SyntheticMachine:
    name: str = "machine"
    seed: int = 0  # picks the noise, the knocks and the jitter; the machine itself stays the same
    rate: float = 12000.0
    bearing: str = "6205"
    rpm: float = 1780.0
    speed: Profile = field(default=steady(1.0))  # as a share of `rpm`; 0 is at rest
    load: Profile = field(default=steady(1.0))
    slip: float = 0.005  # how far the cage lags behind pure rolling
    resonances: tuple[Resonance, ...] = (Resonance(1400), Resonance(2600), Resonance(3400))
    noise: float = 0.05  # friction and flow
    floor: float = 0.0005  # the sensor's own noise, which is all that is left at rest
    noise_density: float = 0.0  # more of that, in g/√Hz as a MEMS sensor's data sheet gives it
    harmonics: tuple[float, ...] = (0.02, 0.008, 0.004)  # of the shaft: unbalance, misalignment, ...
    gear: Gear | None = None
    hum: float = 0.0
    mains_hz: float = 50.0
    knocks_per_hour: float = 0.0
    fault: Fault | None = None
    elsewhere: tuple[Elsewhere, ...] = ()
    trouble: Trouble | None = None
    motor: Motor | None = None
    belt: Belt | None = None
    pistons: Pistons | None = None
    coupling: Coupling | None = None
    cavitation: Cavitation | None = None

    def rpm_at(self, time: np.ndarray | float) -> np.ndarray:
        return self.rpm * self.speed.at(time)

"""Machines simulated from physics, and real recordings resampled along a changing speed."""

from simulator.synthetic.draw import KINDS, Kind, random_machine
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
    Trouble,
)
from simulator.synthetic.plant import PLANT
from simulator.synthetic.profile import SHAPES, Profile, Shape, ramp, steady, steps
from simulator.synthetic.tape import sweep, sweep_profile
from simulator.synthetic.vibration import blocks, render

__all__ = [
    "KINDS",
    "PLANT",
    "SHAPES",
    "Belt",
    "Cavitation",
    "Coupling",
    "Drive",
    "Fault",
    "Gear",
    "Kind",
    "Motor",
    "Pistons",
    "Profile",
    "Resonance",
    "Shape",
    "SyntheticMachine",
    "Trouble",
    "blocks",
    "ramp",
    "random_machine",
    "render",
    "steady",
    "steps",
    "sweep",
    "sweep_profile",
]

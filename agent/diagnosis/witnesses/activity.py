"""Whether the machine is running and the sensor working. The witnesses are heard only when both may be."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from agent.diagnosis.measure import Features, Vibration
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Persistent
from agent.diagnosis.signals.flaws import Flaw
from agent.diagnosis.signals.spectrum import MAINS_HZ

Rest = Literal["still", "no_speed", "quiet", "fallen"]
Motion = Literal["running", "unclear"] | Rest


class Falls(NamedTuple):
    """How far a look is under the level at which the machine has run, as far as that is known."""

    from_sound_db: float = 0.0
    from_any_db: float = 0.0  # damaged times included, which a repair also falls from


@dataclass
class Activity:
    """Rest is judged afresh in every look, so it cannot latch."""

    motion: Motion = "running"
    flaw: Persistent[Flaw | None] = field(default_factory=lambda: Persistent.of(None))

    @property
    def stopped(self) -> bool:
        return self.motion not in ("running", "unclear")

    def see(self, look: Features, falls: Falls, parameters: Parameters) -> None:
        halted = look.rpm is not None and look.running_rpm is None
        if look.vibration:
            self.motion = _motion(look, look.vibration, falls, halted=halted, parameters=parameters)
        elif halted and look.flaw != "garbled":
            self.motion = "no_speed"
        else:
            self.motion = "still" if look.flaw == "still" else "running"
        flaw = None if self.stopped else look.flaw
        self.flaw.observe(flaw, needed=1 if flaw else 2)  # a sensor is trusted again only after two good looks


def loudest_hiss_g(rate: float, parameters: Parameters) -> float:
    """The RMS of the noisiest sensor on a machine at rest."""
    return parameters.sensor_noise_g * (rate / 2) ** 0.5


def _motion(look: Features, vibration: Vibration, falls: Falls, *, halted: bool, parameters: Parameters) -> Motion:
    assert look.levels
    if _is_struck(vibration, parameters):
        return "running"  # whatever has become of the tachometer or the gain
    if halted:
        return "no_speed"
    level, calibrated = 10 ** (vibration.bands.level_db / 20), look.levels.unit == "g"
    tones = vibration.tones_db.max(initial=0) > parameters.tone_db
    # A machine at rest has its neighbours' tones, but hardly moves with them.
    moves = tones and (look.levels.velocity_mm_s or np.inf) > parameters.idle_mm_s
    may_be_rest = not calibrated or (level < loudest_hiss_g(vibration.rate, parameters) and not moves)
    if not may_be_rest:
        return "running"

    hiss = _has_no_resonance(vibration, parameters)
    if falls.from_sound_db > (parameters.fall_db if tones else parameters.beyond_load_db):
        return "fallen"
    if hiss and not tones and falls.from_any_db > parameters.beyond_load_db:
        return "fallen"
    slowness = min((look.rpm or np.inf) / parameters.slow_rpm, 1)  # a slow machine runs more quietly
    faint = calibrated and level < parameters.faint_g * slowness
    if faint and not tones and look.levels.kurtosis < parameters.kurtosis:  # a slow shaft's impacts are rare
        return "quiet"
    return "unclear" if (faint or hiss) and not moves else "running"


def _has_no_resonance(vibration: Vibration, parameters: Parameters) -> bool:
    """A sensor's own noise is flat, or falls off behind its filter. A running machine's has humps."""
    bands_db = vibration.bands.noise_db
    humps_db = bands_db - np.minimum.accumulate(bands_db)
    return bool(humps_db.max() < parameters.flat_db / 2 and bands_db[0] - bands_db[2] < parameters.flat_db)


def _is_struck(vibration: Vibration, parameters: Parameters) -> bool:
    """Whether it has impacts, or is modulated faster than any hum."""
    envelope = vibration.envelope
    beats_db = envelope.db[round(2.2 * max(MAINS_HZ) * envelope.seconds) :].max(initial=0)
    impacts = vibration.impulsiveness_db > parameters.impacts_db or vibration.kurtosis > parameters.kurtosis
    return bool(impacts or beats_db > parameters.unnamed_db)

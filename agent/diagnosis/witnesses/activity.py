"""Whether the machine is running and the sensor working. The witnesses are heard only when both may be."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from agent.diagnosis.measure import Features, Vibration
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Persistent
from agent.diagnosis.signals.flaws import Flaw

Rest = Literal["still", "no_speed", "quiet", "fallen"]
Motion = Literal["running", "unclear"] | Rest


@dataclass
class Activity:
    """Rest is judged afresh in every look, so it cannot latch."""

    motion: Motion = "running"
    flaw: Persistent[Flaw | None] = field(default_factory=lambda: Persistent.of(None))

    @property
    def stopped(self) -> bool:
        return self.motion not in ("running", "unclear")

    def see(self, look: Features, *, fall_db: float, parameters: Parameters) -> None:
        """`fall_db` is how far the look is under the machine's running level, if that is known."""
        halted = look.rpm is not None and look.running_rpm is None
        if look.vibration:
            self.motion = _motion(look, look.vibration, halted=halted, fall_db=fall_db, parameters=parameters)
        elif halted and look.flaw != "garbled":
            self.motion = "no_speed"
        else:
            self.motion = "still" if look.flaw == "still" else "running"
        flaw = None if self.stopped else look.flaw
        self.flaw.observe(flaw, needed=1 if flaw else 2)  # a sensor is trusted again only after two good looks


def has_tones(vibration: Vibration, parameters: Parameters) -> bool:
    return bool(vibration.tones_db.max(initial=0) > parameters.tone_db)


def _motion(look: Features, vibration: Vibration, *, halted: bool, fall_db: float, parameters: Parameters) -> Motion:
    if _is_struck(vibration, parameters):
        return "running"  # whatever has become of the tachometer or the gain
    if halted:
        return "no_speed"
    assert look.levels
    tones = has_tones(vibration, parameters)
    if fall_db > (parameters.fall_db if tones else parameters.beyond_load_db):
        return "fallen"

    level = 10 ** (vibration.bands.level_db / 20)
    calibrated = look.levels.unit == "g"
    slowness = min((look.rpm or np.inf) / 600, 1)  # a slow machine runs more quietly
    faint = calibrated and level < parameters.faint_g * slowness
    if faint and not tones:
        return "quiet"
    loudest_hiss = parameters.sensor_noise_g * np.sqrt(vibration.rate / 2) if calibrated else np.inf
    hiss = level < loudest_hiss and np.ptp(vibration.bands.noise_db[1:11]) < parameters.flat_db
    # A machine at rest has its neighbours' tones, but hardly moves with them.
    moves = tones and (look.levels.velocity_mm_s or np.inf) > parameters.idle_mm_s
    return "unclear" if (faint or hiss) and not moves else "running"


def _is_struck(vibration: Vibration, parameters: Parameters) -> bool:
    """Whether it has impacts, or is modulated at a rate above any hum's."""
    envelope = vibration.envelope
    beats_db = envelope.db[round(130 * envelope.seconds) :].max(initial=0)
    return vibration.impulsiveness_db > parameters.impacts_db or beats_db > parameters.unnamed_db

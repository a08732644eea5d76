"""How bad an open alarm is. It only ever rises, so that a level near a limit cannot flap."""

import math
from dataclasses import dataclass, field

from agent.diagnosis.measure import Features

_GROWTH_DB = 10.0
_VIOLENT_G = 2.0  # RMS
_ONSET_LOOKS, _TO_RISE = 3, 2
_SAME_SPEED = 0.1


@dataclass
class Escalation:
    """`critical` says why the alarm is, once it is."""

    critical: str | None = None
    latest: str | None = None
    bad_looks: int = 0
    onset_db: list[float] = field(default_factory=list)  # the level when the alarm was raised
    onset_kind: str = ""
    onset_rpm: float | None = None

    def see(self, look: Features, *, over_baseline_db: float | None) -> None:
        assert look.levels and look.vibration
        levels, db = look.levels, look.vibration.level_db
        if not self.onset_db:
            self.onset_kind, self.onset_rpm = look.vibration.kind, look.rpm
        growth = over_baseline_db or 0.0
        same_speed = math.isclose(look.rpm or 0, self.onset_rpm or 0, rel_tol=_SAME_SPEED)
        if same_speed and look.vibration.kind == self.onset_kind:
            if len(self.onset_db) < _ONSET_LOOKS:
                self.onset_db.append(db)
            growth = max(growth, db - max(self.onset_db))

        self.latest = None
        if levels.iso_zone == "D":
            self.latest = f"{levels.velocity_mm_s:.1f} mm/s is in ISO zone D"
        elif growth >= _GROWTH_DB:
            self.latest = f"the vibration has grown {10 ** (growth / 20):.1f}-fold"
        elif (levels.rms_g or 0) >= _VIOLENT_G:
            self.latest = f"the vibration has reached {levels.rms_g:.1f} g RMS"
        self.bad_looks = self.bad_looks + 1 if self.latest else 0
        if self.bad_looks >= _TO_RISE:
            self.critical = self.latest

    def conclude(self) -> None:
        self.critical = self.latest or self.critical

"""Whether the machine is running and the sensor working. The three witnesses are heard only when both are."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent.diagnosis.measure import Features, Vibration

Cause = Literal["flat", "stuck", "saturated", "garbled", "still", "no_speed", "quiet", "fallen"]

_AT_REST: tuple[Cause, ...] = ("still", "no_speed", "quiet", "fallen")
_SLOWEST_RPM = 1.0
_FAINT_DB = -40.0  # 0.01 g
_HUSHED_DB, _FALL_DB = 12.0, 20.0  # under the running level: with its tones gone, and whatever it sounds like
_WAKING_DB = 6.0  # over a level at which nothing has ever turned, along with the first tones
_REPAIR_DB = 20.0  # how much louder than its healthy self a damaged machine may be
_HYSTERESIS_DB = 2.0
_DRIFT_DB = 0.5  # the most that the usual level follows in one look, so that coasting down does not drag it along
_IMPACTS_DB = 2.0
_PLAIN_LINE_DB = 20.0
_GOOD_LOOKS = 2  # before a sensor is trusted again


class Usual(NamedTuple):
    """The level at which the machine runs."""

    db: float
    rpm: float | None
    tones: bool
    healthy: bool


@dataclass
class Activity:
    """`cause` is why the witnesses are not heard, or null while all is running."""

    cause: Cause | None = None
    usual: dict[str, Usual] = field(default_factory=dict)  # by unit
    good_looks: int = 0
    has_turned: bool = False
    woke: bool = False  # whether the latest look showed that all before it were of a machine at rest

    @property
    def stopped(self) -> bool:
        return self.cause in _AT_REST

    @property
    def broken(self) -> bool:
        return self.cause is not None and not self.stopped

    def see(self, look: Features, *, damaged: bool) -> None:
        self.woke, halted = False, look.rpm is not None and look.rpm < _SLOWEST_RPM
        if look.flaw and not (halted and look.flaw != "garbled"):
            self.cause, self.good_looks = look.flaw, 0
            return
        self.good_looks += 1
        if not self.broken or self.good_looks >= _GOOD_LOOKS:
            self.cause = "no_speed" if halted else self._listen(look, damaged)

    def _listen(self, look: Features, damaged: bool) -> Cause | None:
        assert look.levels and look.vibration
        unit, db = look.levels.unit, look.vibration.level_db
        tones, impacts = len(look.vibration.tones_hz) > 0, look.vibration.lines.impulsiveness_db > _IMPACTS_DB
        judged_db = db - _HYSTERESIS_DB * self.stopped
        faint = unit == "g" and judged_db < _FAINT_DB
        if faint and not tones and not impacts:
            return "quiet"

        usual = self.usual.get(unit)
        if usual and look.rpm and usual.rpm and not 0.8 < look.rpm / usual.rpm < 1.25:
            usual = None  # a speed that changes is a measured one, and it says that the shaft turns
        if usual:
            if not tones and not impacts:
                fall = _HUSHED_DB if usual.tones else _FALL_DB
            else:
                fall = _FALL_DB if usual.healthy or faint else _FALL_DB + _REPAIR_DB
            if judged_db < usual.db - fall and not (unit == "raw" and _shows_damage(look.vibration)):
                return "fallen"
            self.woke = not self.has_turned and not impacts and db > usual.db + (_WAKING_DB if tones else _FALL_DB)
        self.has_turned |= tones or impacts
        if usual is None or self.woke:
            self.usual[unit] = Usual(db, look.rpm, tones, healthy=False)
        elif not damaged:
            step = min(max(db - usual.db, -_DRIFT_DB), _DRIFT_DB) if usual.healthy else db - usual.db
            self.usual[unit] = Usual(usual.db + step, usual.rpm, tones, healthy=True)
        return None


def _shows_damage(vibration: Vibration) -> bool:
    """A plain defect line at the stated speed means that the shaft turns, whatever has become of the gain."""
    return any(line.strength_db > _PLAIN_LINE_DB for line in vibration.lines.evidence.lines)

"""Alarms that outlast the damage which they were put down to. They must not be taken for new damage."""

from collections.abc import Mapping
from dataclasses import replace

from agent.core.machines.comparison import is_named, is_one_row, rise_of, row_of
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import Damage, Leftover, MachineVerdict

_LOOKS = 3  # after the source's alarm has ended, by which a neighbour's must have begun to fade
_FASTEST_PACE = 5.0  # seconds
_GROWN_DB = 6.0


def is_still_there(damage: Damage, sensors: Mapping[str, Summary]) -> bool:
    """A bearing that was blamed on a mere suspicion stays so while the alarms that it accounts for are open."""
    source = sensors.get(damage.sensor)
    if source is None or source.verdict.state in ("healthy", "unknown"):
        return False
    return any(sensors[name].verdict.severity for name in (damage.sensor, *damage.heard_at) if name in sensors)


def find_leftovers(previous: MachineVerdict, sensors: Mapping[str, Summary]) -> tuple[Leftover, ...]:
    lasting = [damage for damage in previous.damage if is_still_there(damage, sensors)]
    accounted_for = {name for damage in lasting for name in damage.heard_at}
    leftovers = {leftover.sensor: leftover for leftover in previous.leftovers}
    for damage in previous.damage:
        if damage not in lasting:
            ended = max(one.time or 0.0 for one in sensors.values()) if sensors else 0.0
            for one in (sensors[name] for name in damage.heard_at if name in sensors):
                shown = one.verdict.severity, rise_of(one), row_of(one)
                leftovers[one.sensor] = Leftover(one.sensor, damage.sensor, ended, *shown)
    renewed = (_renewed(leftover, sensors) for name, leftover in leftovers.items() if name not in accounted_for)
    return tuple(filter(None, renewed))


def _renewed(leftover: Leftover, sensors: Mapping[str, Summary]) -> Leftover | None:
    """Null once the alarm has ended, or has shown that it does not depend on its source."""
    sensor, source = sensors.get(leftover.sensor), sensors.get(leftover.source)
    if sensor is None or not sensor.verdict.severity or (source and source.verdict.severity):
        return None
    if _has_changed(leftover, sensor):
        return None
    if leftover.rise_db is None:  # its baseline may have been learnt since
        leftover = replace(leftover, rise_db=rise_of(sensor))
    time = sensor.time or leftover.ended
    ended = min(leftover.ended, max(one.time or 0.0 for one in sensors.values()))  # a clock may have been set back
    if sensor.fading or sensor.verdict.state == "stopped":
        return replace(leftover, ended=max(time, ended))
    is_new = time - ended <= _LOOKS * max(sensor.pace, _FASTEST_PACE)
    return leftover if is_new or (source and source.dismissed) else None


def _has_changed(leftover: Leftover, sensor: Summary) -> bool:
    """Whether it has got worse, or shows a row of its own bearing that is new."""
    rise_db, row = rise_of(sensor), row_of(sensor)
    if sensor.verdict.severity == "critical" and leftover.severity != "critical":
        return True
    if rise_db is not None and leftover.rise_db is not None and rise_db >= leftover.rise_db + _GROWN_DB:
        return True
    if not (row and leftover.row and is_named(sensor)):
        return False
    return not is_one_row(row, leftover.row, of_a_ball=sensor.fits == "ball", of_one_shaft=True)

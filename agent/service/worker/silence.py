"""`silent`: the one state that goes by the wall clock, and so lives outside the core."""

from dataclasses import replace

from agent.core.events import Event, make_event
from agent.core.sensor import Sensor
from agent.diagnosis.verdict import Verdict

_MISSED = 3  # of its usual waits
_RAREST_BURSTS = 8 * 3600.0  # the wait that is assumed until a sensor has shown its own


def patience(cadence: float | None, *, least: float) -> float:
    """Seconds without a frame after which a sensor is silent."""
    return max(least, _MISSED * (cadence or _RAREST_BURSTS))


def silenced(verdict: Verdict) -> Verdict:
    """An open fault stays."""
    return replace(verdict, state="silent", reason="No frame has come for much longer than is usual for this sensor.")


def falls_silent(sensor: Sensor, *, time: float, records: int) -> Event:
    verdict = silenced(sensor.verdict())
    return make_event(sensor.id, time=time, position=("silent", records), previous=sensor.status, verdict=verdict)


def speaks_again(sensor: Sensor, *, time: float, records: int) -> Event:
    previous = sensor.status._replace(state="silent")
    return make_event(sensor.id, time=time, position=("silent", records), previous=previous, verdict=sensor.verdict())

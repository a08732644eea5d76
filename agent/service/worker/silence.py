"""`silent`: the one state that goes by the wall clock, and so lives outside the core."""

import time
from collections.abc import Collection, Iterable
from dataclasses import replace

from agent.core.events import Event, make_event
from agent.core.fleet import Fleet
from agent.diagnosis.verdict import Verdict
from agent.service.checkpoints.roster import Roster

_MISSED = 3  # of its usual waits
_RAREST_BURSTS = 8 * 3600.0  # the wait that is assumed until a sensor has shown its own


def patience(cadence: float | None, *, least: float) -> float:
    """Seconds without a frame after which a sensor is silent."""
    return max(least, _MISSED * (cadence or _RAREST_BURSTS))


def silenced(verdict: Verdict) -> Verdict:
    """An open fault stays."""
    return replace(verdict, state="silent", reason="No frame has come for much longer than is usual for this sensor.")


class Silences:
    """Keeps the roster's `overdue` and `silent` up to date. No sensor is silent within the `least` seconds."""

    def __init__(self, fleet: Fleet, roster: Roster, *, least: float) -> None:
        self._fleet, self._roster, self._least = fleet, roster, least
        self._recheck_at = 0.0

    def patience_for(self, name: str) -> float:
        sensor = self._fleet.sensors.get(name)
        return patience(sensor.cadence if sensor else None, least=self._least)

    def note_heard(self, names: Iterable[str]) -> None:
        for name in names:
            self._roster.places[name].overdue = time.time() + self.patience_for(name)

    def note_assigned(self) -> None:
        """The former owner may have had other settings, or a clock that ran ahead."""
        for name, place in self._roster.places.items():
            place.overdue = min(place.overdue, time.time() + self.patience_for(name))

    def find(self, caught_up: dict[int, float], *, heard: Collection[str]) -> list[Event]:
        """The events of the sensors that have fallen silent. Those that have gone to another agent are let go."""
        places = self._roster.places
        overdue = [name for name, at in places.items() if at.overdue < caught_up.get(at.home, 0) and not at.silent]
        if caught_up and time.monotonic() > self._recheck_at:  # a silent sensor may speak again to another agent
            self._recheck_at = time.monotonic() + self._least
            overdue += [name for name, at in places.items() if at.silent]
        if not (overdue := [name for name in overdue if name not in heard]):
            return []
        return [self.fall_silent(name) for name in self._roster.drop_departed(overdue) if not places[name].silent]

    def fall_silent(self, name: str) -> Event:
        sensor, place = self._fleet.sensors[name], self._roster.places[name]
        place.silent = True
        position, verdict = ("silent", place.records), silenced(sensor.verdict())
        return make_event(name, time=time.time(), position=position, previous=sensor.status, verdict=verdict)

    def speak_again(self, name: str, *, at: float) -> Event:
        sensor, place = self._fleet.sensors[name], self._roster.places[name]
        place.silent = False
        position, previous = ("silent", place.records), sensor.status._replace(state="silent")
        return make_event(name, time=at, position=position, previous=previous, verdict=sensor.verdict())

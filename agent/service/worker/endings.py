"""Noticing that a burst is over, where the core could not foresee its length. Like `silent`, this goes by the clock.

Judging what is left of a burst gives the very events that the next burst would have brought. Only if the same stretch
goes on after all are its looks cut elsewhere, so a sensor that may be continuous is given much longer.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from agent.core.cutting.bursts import SHORTEST_REST
from agent.core.cutting.continuity import LONGEST_FIRST_BURST
from agent.core.cutting.rests import LONGEST_BURST
from agent.core.frames.frame import Frame
from agent.core.sensor import Sensor
from agent.state.place import Place

_QUIET = 10.0  # seconds without a frame, after which a burst is over
_QUIET_IF_UNSURE = 300.0
_MISSED = 3  # of the sensor's own longest waits within a burst
_FADE = 0.5  # what is left of that wait at each new burst
_MOST_AT_ONCE = 100  # so that a whole fleet's first bursts do not hold up the frames of others


@dataclass(slots=True)
class _Pace:
    """A slow radio may deliver a burst's frames far apart."""

    heard: float  # wall time
    sent: float | None = None  # the latest record's timestamp, in seconds
    end: float = 0.0  # of the latest frame, on the sensor's clock
    longest_wait: float = 0.0


class Endings:
    def __init__(self) -> None:
        self._paces: dict[str, _Pace] = {}
        self._open: set[str] = set()  # sensors that may have the end of a burst left

    def assign(self, names: set[str]) -> None:
        self._paces = {name: self._paces.get(name) or _Pace(time.time()) for name in names}
        self._open = set(names)

    def hear(self, frame: Frame, *, sent: float) -> None:
        now = time.time()
        if (pace := self._paces.get(frame.sensor)) is None:
            pace = self._paces[frame.sensor] = _Pace(now)
        if pace.sent is not None and abs(frame.time - pace.end) < SHORTEST_REST:
            pace.longest_wait = max(pace.longest_wait, sent - pace.sent)
        else:
            pace.longest_wait = max(pace.longest_wait * _FADE, frame.duration)
        pace.heard, pace.sent, pace.end = now, sent, frame.time + frame.duration
        self._open.add(frame.sensor)

    def take_ended(
        self, sensors: Mapping[str, Sensor], places: Mapping[str, Place], caught_up: dict[int, float], *, since: float
    ) -> list[str]:
        """Sensors whose burst is over and not wholly judged, each once.

        Quiet counts from the wall time `since`, and only as far as each partition has been read.
        """
        self._open = {name for name in self._open if name in sensors and _is_unfinished(sensors[name])}
        ended = []
        for name in self._open:
            pace = self._paces[name]
            quiet = caught_up.get(places[name].home, 0.0) - max(since, pace.heard)
            if quiet > max(_least_quiet(sensors[name]), _MISSED * pace.longest_wait):
                ended.append(name)
        del ended[_MOST_AT_ONCE:]
        self._open.difference_update(ended)
        return ended


def _is_unfinished(sensor: Sensor) -> bool:
    stretch = sensor.cutter.stretch
    return stretch is not None and stretch.buffered > 0 and sensor.continuity.unbroken <= LONGEST_BURST


def _least_quiet(sensor: Sensor) -> float:
    """A long first stretch may be the start of continuous signal, and has a verdict from its earlier looks."""
    continuity, stretch = sensor.continuity, sensor.cutter.stretch
    brief = continuity.longest_unbroken <= LONGEST_FIRST_BURST
    mostly_unjudged = stretch and stretch.number == 0 and stretch.buffered > stretch.look_start
    return _QUIET if continuity.rests or brief or mostly_unjudged else _QUIET_IF_UNSURE

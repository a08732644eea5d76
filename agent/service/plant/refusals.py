"""Decides which of the worker's refusals the rest of the group is told of."""

from collections.abc import Callable, Mapping

from agent.core.frames.rejected import Refusal
from agent.text import printable

ROUND = 10.0  # seconds between two tellings
MOST_TOLD = 1000  # at a time, since a broken gateway may make up any number of ids
MOST_STRAYS = 100  # of those, for ids that nobody knows and that may never come again


class ToldRefusals:
    """One that is told keeps its place until it lapses, so a flood of ids writes a bounded number of keys."""

    def __init__(self) -> None:
        self._told: dict[str, Refusal] = {}
        self._due = 0.0

    def forget(self) -> None:
        self._told.clear()

    def news(
        self, current: Mapping[str, Refusal], *, is_known: Callable[[str], bool], now: float
    ) -> dict[str, Refusal | None]:
        """What to write for each sensor: None if its frames are taken again. A board deletes those that lapse."""
        self._told = {sensor: refusal for sensor, refusal in self._told.items() if now < refusal.lapses}
        news: dict[str, Refusal | None] = {}
        for sensor in [sensor for sensor in self._told if sensor not in current and is_known(sensor)]:
            news[sensor] = None
            del self._told[sensor]
        if 0 < self._due - now <= ROUND:
            return news
        for sensor, refusal in current.items():
            told = self._told.get(sensor)
            room = MOST_TOLD if refusal.persists or is_known(sensor) else MOST_STRAYS
            has_place = told is not None or len(self._told) < room
            if has_place and (told is None or told.time != refusal.time):
                lapses = refusal.lapses + 2 * ROUND  # so that it lasts until the next telling has come through
                news[sensor] = self._told[sensor] = refusal._replace(why=printable(refusal.why), lapses=lapses)
                self._due = now + ROUND
        return news

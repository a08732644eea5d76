"""The latest look of as many sensors as a fixed amount of memory holds, for a page to show."""

from collections import OrderedDict

from agent.core.evidence.sighting import Forgotten, News
from agent.core.evidence.waveform import Waveform

_CAPACITY = 24 * 2**20  # bytes, for the sensors that are likely to be asked for, and again for the others
_MOST_ASKED = 100


class _Shelf:
    def __init__(self) -> None:
        self.waveforms: OrderedDict[str, Waveform] = OrderedDict()
        self._size = 0

    def add(self, sensor: str, waveform: Waveform) -> None:
        self.waveforms[sensor] = waveform
        self._size += waveform.samples.nbytes
        while self._size > _CAPACITY:
            self.remove(next(iter(self.waveforms)))

    def remove(self, sensor: str) -> None:
        if waveform := self.waveforms.pop(sensor, None):
            self._size -= waveform.samples.nbytes


class Latest:
    """A large fleet's healthy sensors do not displace those that are alarmed, or that someone has asked for."""

    def __init__(self) -> None:
        self._likely, self._others = _Shelf(), _Shelf()
        self._asked: OrderedDict[str, None] = OrderedDict()

    def follow(self, news: list[News]) -> None:
        for one in news:
            if isinstance(one, Forgotten):
                self._remove(one.sensor)
            elif one.waveform and one.waveform.whole:
                self._add(one.sensor, one.waveform)

    def get(self, sensor: str) -> Waveform | None:
        self._asked[sensor] = None
        self._asked.move_to_end(sensor)
        if len(self._asked) > _MOST_ASKED:
            self._asked.popitem(last=False)
        waveform = self._likely.waveforms.get(sensor) or self._others.waveforms.get(sensor)
        if waveform:
            self._add(sensor, waveform)
        return waveform

    def _add(self, sensor: str, waveform: Waveform) -> None:
        self._remove(sensor)
        likely = waveform.verdict.severity or sensor in self._asked
        (self._likely if likely else self._others).add(sensor, waveform)

    def _remove(self, sensor: str) -> None:
        self._likely.remove(sensor)
        self._others.remove(sensor)

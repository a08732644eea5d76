"""Which sensor sends which frame when. No Kafka and no clock: times are seconds into the replay."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, takewhile
from operator import itemgetter

from agent.core.frames.frame import Frame
from agent.recordings.recording import Recording
from models.errors import UserError

_MOST_AT_ONCE = 256  # undated recordings; more take turns, so that memory does not grow with the dataset


@dataclass(frozen=True)
class Take:
    """A recording that is opened only when its turn comes."""

    open: Callable[[], Recording]
    time: float | None = None  # epoch seconds; without it, the take follows the one before


@dataclass(frozen=True)
class Track:
    """Takes that are played in order, by each of `sensors` alike."""

    sensors: tuple[str, ...]
    takes: tuple[Take, ...]
    loop_from: int | None = None  # the take to go back to after the last


def schedule(
    tracks: list[Track],
    *,
    start: float,
    frame: float,
    on_error: Callable[[UserError], None],
    on_note: Callable[[str], None] = lambda note: None,
    duration: float = math.inf,
) -> Iterator[tuple[float, Frame]]:
    """Each frame with the second at which its last sample is due. Takes without a time begin at epoch `start`."""
    dates = [take.time for track in tracks for take in track.takes if take.time is not None]
    undated = [track for track in tracks if track.takes[0].time is None]
    lanes = [[track] for track in tracks if track.takes[0].time is not None]
    lanes += [undated[first::_MOST_AT_ONCE] for first in range(min(len(undated), _MOST_AT_ONCE))]

    # Counted from the clock, so that a second replay to the same sensor is not taken for repeats of the first.
    first_sequence = int(start * 1e6)

    def play(lane: list[Track]) -> Iterator[tuple[float, Iterable[Frame]]]:
        origin = start if lane[0].takes[0].time is None else min(dates)
        now, sequence = origin, count(first_sequence)
        turns = [(track, take) for track in lane for take in track.takes]
        while turns:
            began = now
            for track, take in turns:
                yield (now if take.time is None else take.time) - origin, ()  # wait here, before the file is opened
                try:
                    recording = take.open()
                    now = now if recording.entry.time is None else recording.entry.time
                    for stretch in recording.stretches("", now, frame):
                        for cut in stretch:
                            now = cut.time + cut.duration
                            yield now - origin, _copies(cut, track.sensors, next(sequence))
                        next(sequence)
                    for note in recording.notes:
                        on_note(f"{recording.entry.name}: {note}")
                except UserError as error:
                    on_error(error)
                next(sequence)  # a skipped number is a gap: no window spans two recordings
            looped = [track for track in lane if track.loop_from is not None and now > began]
            turns = [(track, take) for track in looped for take in track.takes[track.loop_from :]]

    merged = heapq.merge(*map(play, lanes), key=itemgetter(0))
    due = takewhile(lambda step: step[0] <= duration + 1e-4, merged)
    return ((second, each) for second, frames in due for each in frames)


def _copies(frame: Frame, sensors: tuple[str, ...], sequence: int) -> Iterator[Frame]:
    return (replace(frame, sensor=sensor, sequence=sequence) for sensor in sensors)

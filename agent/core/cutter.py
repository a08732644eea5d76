"""A sensor's frames to the pieces that the witnesses take: windows grouped into votes, and looks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from agent.core.continuity import LONGEST_BURST
from agent.core.frames.frame import Frame
from agent.core.windows import MOST_UPSAMPLING, Windower
from agent.diagnosis.look import LONGEST_LOOK, Look, look_length
from models.card import Card

_STANDARD_GRAVITY = 9.80665
_SAME_RATE = 0.001  # some sensors report the rate that they measured, which wavers
_SHORTEST_REST = 1.0  # seconds; a briefer pause is lost frames, not the end of a burst
_LONGEST_CREDIT = 6 * 3600.0  # seconds of one rest that count as time watched
_LONE_BURST = (0.5, 5.0)  # seconds; a sensor's first frame of this length is taken to be a whole burst


class Mark(NamedTuple):
    """Where in a sensor's stream a piece ends."""

    time: float
    position: tuple[int, float, int]  # the stretch's number, its start time, and samples into it


class Windows(NamedTuple):
    mark: Mark
    axes: tuple[str, ...]
    samples: np.ndarray  # (axes, windows, window)
    ends_vote: bool


class Looks(NamedTuple):
    mark: Mark
    axes: tuple[str, ...]
    looks: list[Look]


Piece = Windows | Looks


@dataclass
class Stretch:
    """Unbroken signal of one rate, unit and set of axes, and what of it has not yet been cut."""

    number: int
    start: float
    rate: float
    unit: Literal["g", "raw"]
    axes: tuple[str, ...]
    age: float  # the sensor's, at the start
    burst: int  # samples after which it is expected to end, or 0
    end: float = 0.0
    length: int = 0
    look_start: int = 0
    chunks: list[np.ndarray] = field(default_factory=list)
    speeds: list[tuple[float, float]] = field(default_factory=list)
    full_scale: float | None = None
    windower: Windower | None = None
    voting: int = 0  # windows in the open vote

    def mark(self, sample: int) -> Mark:
        return Mark(self.end - (self.length - sample) / self.rate, (self.number, self.start, sample))


@dataclass
class Cutter:
    stretch: Stretch | None = None
    rest: float | None = None  # the latest pause between bursts

    @property
    def age(self) -> float:
        """Seconds that the sensor has been watched. Unlike its clock, this neither leaps nor runs back."""
        return self.stretch.age + self.stretch.length / self.stretch.rate if self.stretch else 0.0

    def fits(self, frame: Frame) -> bool:
        """Whether the frame is of the kind that the open stretch holds."""
        stretch = self.stretch
        return (
            stretch is not None
            and abs(frame.rate - stretch.rate) <= _SAME_RATE * stretch.rate
            and (_unit(frame), frame.axes) == (stretch.unit, stretch.axes)
        )

    def cut(self, frame: Frame, card: Card | None, *, continues: bool) -> Iterator[Piece]:
        """Yield, in stream order, the pieces that the frame completes. Without a `card` there are no windows."""
        stretch = self.stretch
        if stretch is None or not continues:
            yield from self.flush()
            stretch = self.stretch = self._open(frame)
        to_g = 1 / _STANDARD_GRAVITY if frame.unit == "m/s2" else 1.0
        samples = frame.samples if to_g == 1.0 else frame.samples * to_g
        stretch.full_scale = frame.full_scale and frame.full_scale * to_g
        first, count = stretch.length, samples.shape[1]

        while stretch.length < first + count:
            boundary = _look_end(stretch, frame.rpm)
            if boundary > stretch.length:
                part = samples[:, stretch.length - first : boundary - first]
                # A view would keep the whole frame in memory for the sake of its end.
                stretch.chunks.append(part if stretch.length == first else part.copy())
                if frame.rpm is not None:
                    stretch.speeds.append((first + count / 2 - stretch.look_start, frame.rpm))
                stretch.length += part.shape[1]
                stretch.end = frame.time + (stretch.length - first) / stretch.rate
                if card and card.rate <= MOST_UPSAMPLING * stretch.rate:
                    yield from _windows(stretch, part, card)
            if stretch.length == stretch.burst and stretch.number:
                yield from self.flush()
            elif stretch.length >= boundary:
                yield _looks(stretch, self.age)

    def flush(self) -> Iterator[Piece]:
        """Yield the open vote and the open look, however short."""
        stretch = self.stretch
        if stretch and stretch.voting:
            stretch.voting = 0
            nothing = np.empty((len(stretch.axes), 0, 0), np.float32)
            yield Windows(stretch.mark(stretch.length), stretch.axes, nothing, ends_vote=True)
        if stretch and stretch.chunks:
            yield _looks(stretch, self.age)

    def discard(self) -> None:
        """Drop the open look and the open vote."""
        self.change_model()
        if self.stretch:
            self.stretch.chunks, self.stretch.speeds, self.stretch.look_start = [], [], self.stretch.length

    def change_model(self) -> None:
        if self.stretch:
            self.stretch.windower, self.stretch.voting = None, 0

    def _open(self, frame: Frame) -> Stretch:
        """Begin a stretch. No clock says when a burst is over, so it is expected to be as long as the one before."""
        before, age, burst = self.stretch, self.age, 0
        if before is None:
            if _LONE_BURST[0] <= frame.duration <= _LONE_BURST[1]:
                burst = frame.samples.shape[1]
        elif (rest := frame.time - before.end) >= _SHORTEST_REST and before.length <= LONGEST_BURST * before.rate:
            burst = before.length if self.fits(frame) else 0
            age += min(rest, 2 * (self.rest or rest), _LONGEST_CREDIT)
            self.rest = rest
        number = before.number + 1 if before else 0
        return Stretch(number, frame.time, frame.rate, _unit(frame), frame.axes, age, burst)


def _unit(frame: Frame) -> Literal["g", "raw"]:
    return "raw" if frame.unit == "raw" else "g"


def _look_end(stretch: Stretch, rpm: float | None) -> int:
    """Where the open look ends. A burst is divided evenly, so that no stub is left over."""
    length = look_length(rate=stretch.rate, rpm=rpm)
    if (remaining := stretch.burst - stretch.look_start) > 0:
        length = min(remaining // max(round(remaining / length), 1), LONGEST_LOOK)
    return stretch.look_start + length


def _looks(stretch: Stretch, age: float) -> Looks:
    rows = np.concatenate(stretch.chunks, axis=1)
    speeds = np.array(stretch.speeds, np.float64) if stretch.speeds else None
    stretch.chunks, stretch.speeds, stretch.look_start = [], [], stretch.length
    looks = [Look(row, stretch.rate, stretch.unit, age, speeds, stretch.full_scale) for row in rows]
    return Looks(stretch.mark(stretch.length), stretch.axes, looks)


def _windows(stretch: Stretch, part: np.ndarray, card: Card) -> Iterator[Windows]:
    if stretch.windower is None:
        origin = stretch.length - part.shape[1]
        stretch.windower = Windower.open(
            part, origin, rate=stretch.rate, target=card.rate, window=card.window, lowpass=card.lowpass
        )
    windower = stretch.windower
    windows = windower.push(part, card.lowpass)
    while count := min(windows.shape[1], card.vote_windows - stretch.voting):
        taken, windows = windows[:, :count], windows[:, count:]
        stretch.voting = (stretch.voting + count) % card.vote_windows
        mark = stretch.mark(windower.end_of(windower.cut - windows.shape[1]))
        yield Windows(mark, stretch.axes, taken, ends_vote=not stretch.voting)

"""A sensor's frames to the pieces that the witnesses take: windows grouped into votes, and looks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from agent.config.units import to_g
from agent.core.cutting.attention import Attention
from agent.core.cutting.bursts import SHORTEST_REST, Burst, Bursts, Kind
from agent.core.cutting.rests import LONGEST_BURST, RestCredit
from agent.core.cutting.windows import MOST_UPSAMPLING, Windower
from agent.core.frames.frame import Frame
from agent.diagnosis.look import LONGEST_LOOK, Look, look_length
from models.card import Card

_SMALLEST_CHUNK = 1024  # samples; smaller ones are joined, or a look in tiny frames would be mostly Python objects
_MOST_SPEEDS = 512  # readings in a look, about


class Mark(NamedTuple):
    """Where in a sensor's stream a piece ends."""

    time: float
    position: tuple[int, float, int]  # the stretch's number, its start time, and samples into it


class Windows(NamedTuple):
    mark: Mark
    axes: tuple[str, ...]
    samples: np.ndarray  # (axes, windows, window)
    vote: int  # its number
    ends_vote: bool


class Looks(NamedTuple):
    mark: Mark
    axes: tuple[str, ...]
    samples: np.ndarray  # (axes, samples), whose rows are the looks'
    looks: list[Look]
    uncounted: float  # seconds that have passed, in long rests, beyond the looks' age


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
    after_rest: bool  # it began as a burst does, and not where a frame was lost or of another kind
    end: float = 0.0
    length: int = 0
    look_start: int = 0
    chunks: list[np.ndarray] = field(default_factory=list)  # the open look, each (axes, samples); never written to
    speeds: list[tuple[float, float]] = field(default_factory=list)  # as in `Look`
    full_scale: float | None = None
    windower: Windower | None = None
    voting: int = 0  # windows in the open vote

    @property
    def kind(self) -> Kind:
        return Kind(self.rate, self.unit, self.axes)

    @property
    def buffered(self) -> int:
        """Samples of each axis in the open look."""
        return self.length - self.look_start

    def begin_look(self) -> None:
        """Let go of the open look."""
        self.chunks, self.speeds, self.look_start = [], [], self.length

    def mark(self, sample: int) -> Mark:
        return Mark(self.end - (self.length - sample) / self.rate, (self.number, self.start, sample))


@dataclass
class Cutter:
    stretch: Stretch | None = None
    credit: RestCredit = field(default_factory=RestCredit)
    bursts: Bursts = field(default_factory=Bursts)
    attention: Attention = field(default_factory=Attention)

    @property
    def age(self) -> float:
        """Seconds that the sensor has been watched. Unlike its clock, this neither leaps nor runs back."""
        return self.stretch.age + self.stretch.length / self.stretch.rate if self.stretch else 0.0

    def fits(self, frame: Frame) -> bool:
        """Whether the frame is of the kind that the open stretch holds."""
        if (stretch := self.stretch) is None:
            return False
        alike = frame.rate == stretch.rate and frame.unit == stretch.unit and frame.axes == stretch.axes
        return alike or stretch.kind.matches(Kind.of(frame))

    def cut(
        self,
        frame: Frame,
        card: Card | None,
        *,
        continues: bool,
        rpm: float | None = None,
        await_opinions: Callable[[], None] = lambda: None,
    ) -> Iterator[Piece]:
        """Yield, in stream order, the pieces that the frame completes.

        Without a `card` there are no windows. Looks are long enough for `rpm` if the frame states no speed.
        `await_opinions` is called where the opinions of the votes yielded so far decide which are yielded next.
        """
        stretch = self.stretch
        if stretch is None or not continues:
            yield from self.flush()
            stretch = self.stretch = self._open(frame)
        samples = samples_in_look(frame)
        stretch.full_scale = frame.full_scale and frame.full_scale * to_g(frame.unit)
        first, count = stretch.length, samples.shape[1]

        while stretch.length < first + count:
            boundary = _look_end(stretch, rpm if frame.rpm is None else frame.rpm)
            if boundary > stretch.length:
                part = _part(samples, stretch.length - first, boundary - first)
                _buffer(stretch, part)
                stretch.end = frame.time + (stretch.length - first) / stretch.rate
                if frame.rpm is not None:
                    _note_speed(stretch, frame.rpm, centre=first + count / 2, look_end=boundary)
                if card and card.rate <= MOST_UPSAMPLING * stretch.rate:
                    yield from _windows(stretch, part, card, self.attention, await_opinions)
            if stretch.length == stretch.burst and stretch.number:
                yield from self.flush()
            elif stretch.length >= boundary:
                yield _looks(stretch, self.age, self.credit.uncounted)

    def flush(self) -> Iterator[Piece]:
        """Yield the open vote and the open look, however short."""
        stretch = self.stretch
        if stretch and stretch.voting:
            stretch.voting = 0
            if not self.attention.skipping:
                self.attention.awaited += 1
                nothing = np.empty((len(stretch.axes), 0, 0), np.float32)
                yield Windows(stretch.mark(stretch.length), stretch.axes, nothing, self.attention.votes, ends_vote=True)
        if stretch and stretch.chunks:
            yield _looks(stretch, self.age, self.credit.uncounted)

    def discard(self) -> None:
        """Drop the open look and the open vote."""
        self.change_model()
        if self.stretch:
            self.stretch.begin_look()

    def change_model(self) -> None:
        self.attention = Attention()
        if self.stretch:
            self.stretch.windower, self.stretch.voting = None, 0

    def _open(self, frame: Frame) -> Stretch:
        before, age, kind = self.stretch, self.age, Kind.of(frame)
        if before is None:
            burst = self.bursts.expect(frame)
            return Stretch(0, frame.time, kind.rate, kind.unit, kind.axes, age, burst, after_rest=True)

        pause = frame.time - before.end
        rested = abs(pause) >= SHORTEST_REST  # a clock that is set back hides a rest
        if before.length > LONGEST_BURST * before.rate:
            self.bursts = Bursts()
            burst = 0
        else:
            self.bursts.note(Burst(before.kind, before.length, before.end), whole=before.after_rest and rested)
            burst = self.bursts.expect(frame)
            if pause >= SHORTEST_REST:
                age += self.credit.earn(pause)
        return Stretch(before.number + 1, frame.time, kind.rate, kind.unit, kind.axes, age, burst, after_rest=rested)


def samples_in_look(frame: Frame) -> np.ndarray:
    """The frame's samples in the unit of a look: g, unless they are raw."""
    factor = to_g(frame.unit)
    return frame.samples if factor == 1.0 else frame.samples * factor


def _part(samples: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Less than all of them is copied, since a view would keep the whole frame in memory."""
    return samples if start == 0 and stop >= samples.shape[1] else samples[:, start:stop].copy()


def _buffer(stretch: Stretch, part: np.ndarray) -> None:
    stretch.length += part.shape[1]
    if stretch.chunks and stretch.chunks[-1].shape[1] < _SMALLEST_CHUNK:
        part = np.concatenate([stretch.chunks.pop(), part], axis=1)
    stretch.chunks.append(part)


def _note_speed(stretch: Stretch, rpm: float, *, centre: float, look_end: int) -> None:
    """`centre` is the frame's, in samples from the start of the stretch."""
    position = centre - stretch.look_start
    spacing = (look_end - stretch.look_start) / _MOST_SPEEDS
    if not stretch.speeds or position - stretch.speeds[-1][0] >= spacing:
        stretch.speeds.append((position, rpm))


def _look_end(stretch: Stretch, rpm: float | None) -> int:
    """Where the open look ends. A burst is divided evenly, so that no stub is left over."""
    length = look_length(rate=stretch.rate, rpm=rpm)
    if (remaining := stretch.burst - stretch.look_start) > 0:
        length = min(remaining // max(round(remaining / length), 1), LONGEST_LOOK)
    return stretch.look_start + length


def _looks(stretch: Stretch, age: float, uncounted: float) -> Looks:
    rows = np.concatenate(stretch.chunks, axis=1)
    speeds = np.array(stretch.speeds, np.float64) if stretch.speeds else None
    stretch.begin_look()
    looks = [Look(row, stretch.rate, stretch.unit, age, speeds, stretch.full_scale) for row in rows]
    return Looks(stretch.mark(stretch.length), stretch.axes, rows, looks, uncounted)


def _windows(
    stretch: Stretch, part: np.ndarray, card: Card, attention: Attention, await_opinions: Callable[[], None]
) -> Iterator[Windows]:
    if stretch.windower is None:
        origin = stretch.length - part.shape[1]
        stretch.windower = Windower.open(
            part, origin, rate=stretch.rate, target=card.rate, window=card.window, lowpass=card.lowpass
        )
    windower = stretch.windower
    ready = windower.push(part)
    while count := min(ready, card.vote_windows - stretch.voting):
        if not stretch.voting:
            attention.begin_vote(await_opinions)
        ready -= count
        stretch.voting = (stretch.voting + count) % card.vote_windows
        if attention.skipping:
            windower.skip(count, card.lowpass)
            continue
        windows = windower.take(count, card.lowpass)
        ends_vote = not stretch.voting
        attention.awaited += ends_vote
        yield Windows(stretch.mark(windower.end_of(windower.cut)), stretch.axes, windows, attention.votes, ends_vote)
    windower.trim()

"""A recording: a signal of known rate and unit that can be streamed, wherever it comes from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from agent.config import limits
from agent.config.fields import Unit
from agent.core.frames.frame import Frame
from agent.recordings.choice import Timing, choose_channels, choose_rate, choose_unit
from agent.recordings.entry import Entry
from agent.recordings.formats import read_contents
from agent.recordings.formats.contents import CLOCK_SLACK, Contents, in_blocks
from agent.recordings.profile import Profile
from agent.recordings.spelling import SECONDS
from agent.recordings.tacho import read_speed
from models.errors import UserError

_FRAMED_AT_ONCE = 2**15  # samples


@dataclass(frozen=True)
class Recording:
    entry: Entry
    rate: float
    unit: Unit
    blocks: Callable[[], Iterator[np.ndarray]]  # float32 (axes, samples), finite; each call starts again
    axes: tuple[str, ...] = ("",)
    full_scale: float | None = None
    speed: Profile | None = None  # rpm from the first sample on, where it changes; else see `entry.rpm`

    @classmethod
    def of(cls, samples: np.ndarray, entry: Entry, speed: Profile | None = None) -> "Recording":
        """Wrap a signal, (samples,) or (axes, samples), that is in memory. The entry must give its rate."""
        if entry.rate is None:
            raise UserError(f"{entry.name}: its sample rate is not known")
        rows = np.atleast_2d(np.asarray(samples, np.float32))
        axes = tuple("xyz"[: len(rows)]) if len(rows) > 1 else ("",)
        return cls(entry, entry.rate, entry.unit or "raw", lambda: iter([rows]), axes, speed=speed)

    def read(self) -> np.ndarray:
        return np.concatenate(list(self.blocks()), axis=1)

    def frames(self, sensor: str, start: float, seconds: float) -> Iterator[Frame]:
        """Cut it into frames of `seconds`, the last perhaps shorter, with the first sample at epoch time `start`."""
        length, done = max(round(seconds * self.rate), 1), 0
        for block in in_blocks(self.blocks(), length * max(_FRAMED_AT_ONCE // length, 1)):
            edges = np.append(np.arange(0, block.shape[1], length), block.shape[1])
            centres = (done + (edges[:-1] + edges[1:]) / 2) / self.rate
            speeds = self.speed.at(centres).tolist() if self.speed else [self.entry.rpm] * len(centres)
            for at, rpm in zip(edges.tolist(), speeds, strict=False):
                time, samples = start + (done + at) / self.rate, block[:, at : at + length]
                yield Frame(sensor, time, self.rate, samples, self.unit, rpm, None, self.axes, self.full_scale)
            done += block.shape[1]

    def part(self, begin: float, end: float) -> "Recording":
        """The piece between two shares of its length: (0.7, 1) is the last 30%."""
        length = sum(block.shape[1] for block in self.blocks())
        first, last = int(begin * length), int(end * length)
        if first >= last:
            raise UserError(f"{self.entry.name}: that part of its {length} samples is empty")

        def blocks() -> Iterator[np.ndarray]:
            done = 0
            for block in self.blocks():
                if (piece := block[:, max(first - done, 0) : last - done]).size:
                    yield piece
                if (done := done + block.shape[1]) >= last:
                    return

        skipped, time = first / self.rate, self.entry.time
        entry = replace(self.entry, time=None if time is None else time + skipped)
        return replace(self, entry=entry, blocks=blocks, speed=self.speed and self.speed.after(skipped))


def open_recording(entry: Entry) -> Recording:
    """Open an entry's file. A flaw deep in a long file is raised only when the reading gets there."""
    with _naming(entry):
        contents = read_contents(entry.path)
        axes = choose_channels(contents.channels, entry.channel)
        indices = list(axes.values())
        timing = choose_rate(contents.channels, indices, entry.rate)
        unit, factor = choose_unit([contents.channels[index] for index in indices], entry)
        speed = read_speed(entry, contents, rate=timing.rate)

    def blocks() -> Iterator[np.ndarray]:
        with _naming(entry):
            yield from _checked_blocks(contents, indices, timing, factor)

    full_scale = contents.channels[indices[0]].full_scale
    settled = replace(entry, rate=timing.rate, unit=unit, rpm=contents.rpm if entry.rpm is None else entry.rpm)
    return Recording(settled, timing.rate, unit, blocks, tuple(axes), full_scale and full_scale * abs(factor), speed)


def _checked_blocks(contents: Contents, indices: list[int], timing: Timing, factor: float) -> Iterator[np.ndarray]:
    done, times = 0, np.empty(0)
    for block in contents.read(indices if timing.clock is None else [*indices, timing.clock]):
        if not block.size:
            continue
        if timing.clock is not None:
            times = np.append(times[-1:], block[-1].astype(float) * SECONDS[contents.channels[timing.clock].unit])
            _check_steps(times, rate=timing.rate, first=max(done, 1))
        samples = block[: len(indices)] * factor
        if not (usable := np.abs(samples) <= limits.LARGEST_SAMPLE).all():
            axis, at = np.argwhere(~usable)[0]
            raise UserError(f"sample {done + at + 1} is {samples[axis, at]:g}, which no sensor measures")
        done += block.shape[1]
        yield np.ascontiguousarray(samples, np.float32)
    if not done:
        raise UserError("the file holds no samples")


def _check_steps(times: np.ndarray, *, rate: float, first: int) -> None:
    steps = (np.diff(times) + 43200) % 86400 - 43200  # a time of day may pass midnight
    rounding = np.where(times[1:] < 1e5, 1e-5 * np.abs(times[1:]), 0)  # six digits are usual
    if len(jumps := np.flatnonzero(np.abs(steps - 1 / rate) > 2 * CLOCK_SLACK + rounding)):
        raise UserError(
            f"the time jumps by {steps[jumps[0]]:g} s after sample {first + jumps[0]}: "
            "save each unbroken stretch as a file of its own"
        )


@contextmanager
def _naming(entry: Entry) -> Iterator[None]:
    """Put the file's name to whatever goes wrong. The formats' libraries raise all kinds of errors on a bad file."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{entry.name}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise UserError(f"{entry.name}: {error.strerror}") from None
    except Exception as error:
        raise UserError(f"{entry.name}: the file is truncated or damaged ({str(error)!r:.200})") from error

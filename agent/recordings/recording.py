"""A recording: a signal of known rate and unit that can be streamed, wherever it comes from."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from agent.config import limits
from agent.config.units import CONVERSIONS, Unit, acceleration
from agent.core.frames.frame import Frame
from agent.recordings.choice import Timing, choose_channels, choose_rate, choose_unit
from agent.recordings.entry import Entry
from agent.recordings.formats import read_contents
from agent.recordings.formats.contents import Channel, Contents, in_blocks
from agent.recordings.profile import Profile
from agent.recordings.tacho import read_speed
from agent.recordings.timing.stretches import Gap, samples_of, stretches_of
from agent.recordings.timing.timekeeper import SkipCount, Timekeeper
from agent.text import printable
from models.errors import UserError

if TYPE_CHECKING:
    from agent.config.sensors import SensorConfig

_FRAMED_AT_ONCE = 2**15  # samples

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    entry: Entry
    rate: float
    unit: Unit
    blocks: Callable[[], Iterator[np.ndarray | Gap]]  # float32 (axes, samples), finite; each call starts again
    axes: tuple[str, ...] = ("",)
    full_scale: float | None = None
    speed: Profile | None = None  # rpm from the first sample on, where it changes; else see `entry.rpm`
    notes: list[str] = field(default_factory=list)  # what its user should know; complete once it has been read

    @classmethod
    def of(cls, samples: np.ndarray, entry: Entry, speed: Profile | None = None) -> "Recording":
        """Wrap a signal, (samples,) or (axes, samples), that is in memory. The entry must give its rate."""
        if entry.rate is None:
            raise UserError(f"{entry.name}: its sample rate is not known")
        unit, factor = CONVERSIONS[entry.unit or "raw"]
        rows = np.atleast_2d(np.asarray(samples if factor == 1 else samples * factor, np.float32))
        axes = tuple("xyz"[: len(rows)]) if len(rows) > 1 else ("",)
        return cls(entry, entry.rate, unit, lambda: iter([rows]), axes, speed=speed)

    def read(self) -> np.ndarray:
        """All its samples in one piece, with a warning if that closes gaps."""
        blocks = list(self.blocks())
        if gaps := sum(isinstance(block, Gap) for block in blocks):
            _log.warning("%s: its %d stretches were joined across their gaps", printable(self.entry.name), gaps + 1)
        return np.concatenate(list(samples_of(blocks)), axis=1)

    def frames(self, sensor: str, start: float, seconds: float) -> Iterator[Frame]:
        """Cut it into frames of `seconds` or less, with the first sample at epoch time `start`."""
        return chain.from_iterable(self.stretches(sensor, start, seconds))

    def stretches(self, sensor: str, start: float, seconds: float) -> Iterator[Iterator[Frame]]:
        """The same frames, for each unbroken stretch in turn."""
        length = max(round(seconds * self.rate), 1)

        def cut(begins: float, blocks: Iterator[np.ndarray]) -> Iterator[Frame]:
            done = 0
            for block in in_blocks(blocks, length * max(_FRAMED_AT_ONCE // length, 1)):
                edges = np.append(np.arange(0, block.shape[1], length), block.shape[1])
                centres = begins + (done + (edges[:-1] + edges[1:]) / 2) / self.rate
                speeds = self.speed.at(centres).tolist() if self.speed else [self.entry.rpm] * len(centres)
                for at, rpm in zip(edges.tolist(), speeds, strict=False):
                    time, samples = start + begins + (done + at) / self.rate, block[:, at : at + length]
                    yield Frame(sensor, time, self.rate, samples, self.unit, rpm, None, self.axes, self.full_scale)
                done += block.shape[1]

        return (cut(begins, blocks) for begins, blocks in stretches_of(self.blocks(), rate=self.rate))

    def part(self, begin: float, end: float) -> "Recording":
        """The piece between two shares of its samples: (0.7, 1) is the last 30%."""
        length, gaps = 0, []
        for block in self.blocks():
            if isinstance(block, Gap):
                gaps.append((length, block.seconds))
            else:
                length += block.shape[1]
        first, last = int(begin * length), int(end * length)
        if first >= last:
            raise UserError(f"{self.entry.name}: that part of its {length} samples is empty")

        def blocks() -> Iterator[np.ndarray | Gap]:
            done = 0
            for block in self.blocks():
                if isinstance(block, Gap):
                    yield from [block] if done > first else []
                    continue
                if (piece := block[:, max(first - done, 0) : last - done]).size:
                    yield piece
                if (done := done + block.shape[1]) >= last:
                    return

        skipped = first / self.rate + sum(seconds for place, seconds in gaps if place <= first)
        entry = replace(self.entry, time=None if self.entry.time is None else self.entry.time + skipped)
        return replace(self, entry=entry, blocks=blocks, speed=self.speed and self.speed.after(skipped))


def open_recording(entry: Entry, config: "SensorConfig | None" = None) -> Recording:
    """Open an entry's file. A flaw deep in a long file is raised only when the reading gets there.

    Its sensor's `config` gives what neither the entry nor the file does, as it would for a frame.
    """
    notes: list[str] = []
    with _naming(entry):
        contents = read_contents(entry.path)
        axes = choose_channels(contents.channels, entry.channel or _all_axes(contents))
        indices = list(axes.values())
        chosen = [contents.channels[index] for index in indices]
        if config:
            entry = _configured(entry, config, contents, chosen)
        timing = choose_rate(contents.channels, indices, entry.rate, notes, usual=config.rate if config else None)
        unit, factor = choose_unit(chosen, entry, notes)
        read = partial(_timed_blocks, contents, timing, notes)
        speed = read_speed(entry, contents, read, rate=timing.rate)

    def blocks() -> Iterator[np.ndarray | Gap]:
        with _naming(entry):
            yield from _checked_blocks(read(indices), factor, notes)
        notes[:] = dict.fromkeys([*notes, *contents.notes])

    full_scale = contents.channels[indices[0]].full_scale
    full_scale = full_scale and full_scale * abs(factor)
    settled = replace(entry, rate=timing.rate, unit=unit, rpm=contents.rpm if entry.rpm is None else entry.rpm)
    return Recording(settled, timing.rate, unit, blocks, tuple(axes), full_scale, speed, notes)


def _configured(entry: Entry, config: "SensorConfig", contents: Contents, chosen: list[Channel]) -> Entry:
    # The unit is that of the scaled samples, so the two go together.
    if not (entry.unit or entry.scale or any(acceleration(channel.unit) for channel in chosen)):
        entry = replace(entry, unit=config.unit, scale=config.scale)
    if entry.rpm is None and entry.rpm_range is None and contents.rpm is None:
        entry = replace(entry, rpm=config.nominal_rpm, rpm_range=config.machine_facts.rpm)
    return replace(entry, bearing=entry.bearing or config.bearing)


def _all_axes(contents: Contents) -> str | None:
    return (
        ",".join(channel.name for channel in contents.channels[: contents.together]) if contents.together > 1 else None
    )


def _timed_blocks(
    contents: Contents, timing: Timing, notes: list[str], indices: list[int]
) -> Iterator[np.ndarray | Gap]:
    if timing.times is None:
        yield from contents.read(indices)
        return
    column, clock, seconds = timing.times
    timekeeper = Timekeeper(clock, seconds=seconds, rate=timing.rate)
    if timing.counter is None:
        yield from timekeeper.follow(contents.read([*indices, column]))
    else:
        skips = SkipCount()
        yield from timekeeper.follow(skips.follow(contents.read([*indices, column, timing.counter])))
        if skips.skipped and timekeeper.found_unbroken:
            notes.append(f"its counter skips {skips.skipped} samples, which its times do not show, so they were joined")
    notes += timekeeper.notes


def _checked_blocks(blocks: Iterator[np.ndarray | Gap], factor: float, notes: list[str]) -> Iterator[np.ndarray | Gap]:
    done, gaps, missing = 0, 0, 0.0
    for block in blocks:
        if isinstance(block, Gap):
            gaps, missing = gaps + 1, missing + block.seconds
            yield block
        elif block.size:
            samples = block * factor
            if not (usable := np.abs(samples) <= limits.LARGEST_SAMPLE).all():
                axis, at = np.argwhere(~usable)[0]
                raise UserError(f"sample {done + at + 1} is {samples[axis, at]:g}, which no sensor measures")
            done += block.shape[1]
            yield np.ascontiguousarray(samples, np.float32)
    if not done:
        raise UserError("the file holds no samples")
    if gaps:
        cause = f"{missing:.6g} s of samples are missing" if missing else "it breaks off and starts again"
        notes.append(f"{cause}, which parts it into {gaps + 1} stretches")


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
        raise UserError(
            f"{entry.name}: it is either in a form that is not read, or truncated ({str(error)!r:.200})"
        ) from error

"""A changing shaft speed, from a table beside the recording or from one of its channels."""

from collections.abc import Callable, Iterator

import numpy as np

from agent.config import limits
from agent.recordings.choice import find_channel
from agent.recordings.entry import Entry
from agent.recordings.formats import read_contents
from agent.recordings.formats.contents import Contents
from agent.recordings.profile import Profile
from agent.recordings.timing.stretches import Gap, samples_of, stretches_of
from models.errors import UserError

_STEP = 0.05  # seconds between the knots of a profile


def read_speed(
    entry: Entry, contents: Contents, read: Callable[[list[int]], Iterator[np.ndarray | Gap]], *, rate: float
) -> Profile | None:
    """A column headed `rpm` serves unasked, unless the entry gives the speed. `read` keeps the signal's gaps."""
    headed = [index for index, channel in enumerate(contents.channels) if channel.role == "speed"]
    if entry.speed:
        if not entry.speed.is_file():
            raise UserError(f"its speed table {entry.speed} is missing")
        times, rpm = np.concatenate([*samples_of(read_contents(entry.speed).read([0, 1]))], axis=1)
    elif entry.tacho or (len(headed) == 1 and entry.rpm is None):
        index = find_channel(contents.channels, entry.tacho) if entry.tacho else headed[0]
        found = []
        for begins, stretch in stretches_of(read([index]), rate=rate):
            blocks = (block[0] for block in stretch)
            times, rpm = _from_pulses(blocks, rate, entry.pulses) if entry.pulses else _from_rpm(blocks, rate)
            found.append([begins + times, rpm])
        times, rpm = np.concatenate(found, axis=1)
    else:
        return None
    if not (len(rpm) and (np.abs(rpm) <= limits.HIGHEST_RPM).all() and (np.diff(times) > 0).all()):
        raise UserError("its shaft speed cannot be read: it needs rising times, and rpm or pulses")
    return Profile(tuple(times.tolist()), tuple(np.abs(rpm).tolist()))


def _from_rpm(blocks: Iterator[np.ndarray], rate: float) -> tuple[np.ndarray, np.ndarray]:
    step, done, places, speeds = round(_STEP * rate), 0, [], []
    for block in blocks:
        places.append(done + np.arange(0, len(block), step))
        speeds.append(block[::step].astype(float))
        done += len(block)
    return np.concatenate(places) / rate, np.concatenate(speeds)


def _from_pulses(blocks: Iterator[np.ndarray], rate: float, pulses: int) -> tuple[np.ndarray, np.ndarray]:
    """Count rising edges between the first edge of one step and that of the next."""
    done, counted, was_high, levels, places, counts = 0, 0, True, None, [], []
    for block in blocks:
        low, high = levels = levels or (float(block.min()), float(block.max()))
        decided = np.flatnonzero(
            np.abs(block - (low + high) / 2) >= (high - low) / 6
        )  # noise near the middle is no edge
        is_high = np.append(was_high, block[decided] > (low + high) / 2)
        edges = done + decided[is_high[1:] & ~is_high[:-1]]
        firsts = np.unique(edges // round(_STEP * rate), return_index=True)[1]
        places.append(edges[firsts])
        counts.append(counted + firsts)
        done, counted, was_high = done + len(block), counted + len(edges), is_high[-1]
    times, turns = np.concatenate(places) / rate, np.concatenate(counts) / pulses
    return (times[1:] + times[:-1]) / 2, 60 * np.diff(turns) / np.diff(times)

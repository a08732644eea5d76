"""Settle the channels, rate and unit between what a file holds and what the user says. Nothing is guessed."""

import re
from collections.abc import Callable
from typing import NamedTuple

from agent.config import limits
from agent.config.fields import Unit, parse_axes, parse_unit
from agent.recordings.entry import Entry
from agent.recordings.formats.contents import Channel, roundest
from agent.recordings.spelling import OTHER_UNITS, SECONDS, acceleration, plain_unit, split_unit
from models.errors import UserError

_SAME_RATE = 0.005  # relative; a header may hold a rounded rate
_LISTED = 24  # channels in a message
_SPECTRUM = "this is a spectrum, not a waveform: export the time signal"
_NOT_SIGNALS = {"time": "the time", "counter": "a counter", "speed": "the speed", "text": "no numbers"}


class Timing(NamedTuple):
    rate: float
    clock: int | None = None  # the time column that it came from, to be watched for gaps


def choose_channels(channels: list[Channel], wanted: str | None) -> dict[str, int]:
    """Each axis's name and its channel's index."""
    signals = [index for index, channel in enumerate(channels) if channel.role == "signal"]
    if not signals:
        raise UserError(_SPECTRUM if any(each.role == "spectrum" for each in channels) else "the file holds no signal")
    if not wanted:
        if len(signals) > 1:
            raise UserError(
                f"the file has {len(signals)} channels: choose with --channel from {_list(channels, signals)}"
            )
        return {"": signals[0]}

    whole = any(channel.name == wanted for channel in channels) or not re.search("[,;=]", wanted)
    parts = [("", "", wanted)] if whole else [part.rpartition("=") for part in re.split("[,;]", wanted)]
    indices = [find_channel(channels, name) for _, _, name in parts]
    for index in indices:
        if (role := channels[index].role) != "signal":
            complaint = _SPECTRUM if role == "spectrum" else f"channel {index + 1} holds {_NOT_SIGNALS[role]}"
            raise UserError(f"{complaint}; choose from {_list(channels, signals)}")
    if len(parts) == 1 and not parts[0][0]:
        return {"": indices[0]}
    return dict(zip(parse_axes(axis or name for axis, _, name in parts), indices, strict=True))


def find_channel(channels: list[Channel], wanted: str) -> int:
    """Find a channel by its name, its number, or a word that is in its name alone: `DE` for `X105_DE_time`."""
    wanted = wanted.strip()
    word = re.compile(rf"(?<![^\W_]){re.escape(wanted)}(?![^\W_])", re.IGNORECASE)
    tests: list[Callable[[int, Channel], object]] = [
        lambda number, channel: channel.name == wanted,
        lambda number, channel: str(number) == wanted,
        lambda number, channel: wanted.casefold() in (channel.name.casefold(), split_unit(channel.name)[0].casefold()),
        lambda number, channel: channel.role == "signal" and not wanted.isdigit() and word.search(channel.name),
    ]
    for test in tests:
        found = [index for index, channel in enumerate(channels) if test(index + 1, channel)]
        if len(found) == 1:
            return found[0]
        if found:
            raise UserError(f"channel {wanted!r} could be any of {_list(channels, found)}")
    signals = [index for index, channel in enumerate(channels) if channel.role == "signal"]
    raise UserError(f"there is no channel {wanted!r}: choose from {_list(channels, signals)}")


def choose_rate(channels: list[Channel], indices: list[int], given: float | None) -> Timing:
    clocks = [index for index, channel in enumerate(channels) if channel.role == "time" and channel.step]
    clocks = [index for index in clocks if index < indices[0]][-1:] or clocks  # each signal may follow its own
    stated = [Timing(rate) for index in indices for rate in channels[index].rates]
    for index in clocks:
        if (clock := channels[index]).step and clock.unit in SECONDS:
            stated.append(Timing(roundest(1 / clock.step / SECONDS[clock.unit]), index))
    rates = " or ".join(dict.fromkeys(f"{timing.rate:g}" for timing in stated))

    if given is not None:
        if stated and not any(_same(timing.rate, given) for timing in stated):
            raise UserError(
                f"the rate was given as {given:g} Hz, but the file says {rates} Hz: leave it out, or correct it"
            )
        timing = Timing(given, next((t.clock for t in stated if t.clock is not None and _same(t.rate, given)), None))
    elif not stated:
        raise UserError(f"{_why_no_rate(channels, clocks)}: give it with --rate, or in the manifest")
    elif not all(_same(timing.rate, stated[0].rate) for timing in stated):
        raise UserError(f"the file gives the rate as {rates} Hz: choose with --rate")
    else:
        timing = Timing(stated[0].rate, stated[-1].clock)
    if not limits.LOWEST_RATE <= timing.rate <= limits.HIGHEST_RATE:
        raise UserError(
            f"a rate of {timing.rate:g} Hz is outside {limits.LOWEST_RATE:g} to {limits.HIGHEST_RATE:.0f} Hz"
        )
    return timing


def choose_unit(chosen: list[Channel], entry: Entry) -> tuple[Unit, float]:
    """The unit, and the factor that brings stored values to it. Counts, volts and the like are raw without a scale."""
    given = entry.unit and parse_unit(entry.unit)
    stated = {acceleration(channel.unit) for channel in chosen}
    if entry.scale:
        return given or "raw", entry.scale
    if given == "raw" or any(each.counts or plain_unit(each.unit) in OTHER_UNITS for each in chosen):
        return "raw", 1.0
    if len(stated) > 1:
        raise UserError(f"these channels are in different units: {', '.join(c.unit or 'none' for c in chosen)}")
    found = stated.pop()
    if found and given and found[0] != given:
        raise UserError(
            f"the unit was given as {given}, but the file says {chosen[0].unit}: leave it out, or correct it"
        )
    return found or (given or "raw", 1.0)


def _why_no_rate(channels: list[Channel], clocks: list[int]) -> str:
    for index in clocks:
        rates = {unit: 1 / (channels[index].step or 1) / seconds for unit, seconds in SECONDS.items()}
        choices = [f"{rate:.6g} Hz if it is in {unit}" for unit, rate in rates.items() if rate <= limits.HIGHEST_RATE]
        return f"the time in column {index + 1} has no unit, so the rate is {', or '.join(choices)}"
    if any(channel.role == "time" for channel in channels):
        return "the times in the file are too coarse or too uneven to give its sample rate"
    return "the file does not hold its sample rate"


def _same(rate: float, other: float) -> bool:
    return abs(rate - other) <= _SAME_RATE * other


def _list(channels: list[Channel], indices: list[int]) -> str:
    names = [
        f"{index + 1} ({channels[index].name!r:.60})" if channels[index].name else str(index + 1) for index in indices
    ]
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")

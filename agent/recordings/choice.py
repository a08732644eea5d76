"""Settle the channels, rate and unit between what a file holds and what the user says. Nothing is guessed."""

import re
from collections.abc import Callable
from typing import NamedTuple

from agent.config import limits
from agent.config.fields import parse_axes
from agent.config.units import CONVERSIONS, Conversion, acceleration, parse_unit, plain_unit
from agent.recordings.entry import Entry
from agent.recordings.formats.contents import Channel
from agent.recordings.spelling import OTHER_UNITS, SECONDS, split_unit
from agent.recordings.timing.clock import SAMPLE_COUNTER, Clock, roundest
from models.errors import UserError

_SAME_RATE = 0.005  # relative; a header may hold a rounded rate
_LISTED = 24  # channels in a message
_SPECTRUM = "this is a spectrum, not a waveform: export the time signal"
_NOT_SIGNALS = {"time": "the time", "counter": "a counter", "speed": "the speed", "text": "mostly text or blanks"}
_ACCELERATION = re.compile(r"acc|beschl|(?<![a-z])a[ _]?[xyz](?![a-z])", re.IGNORECASE)
_RAW = Conversion("raw")


class TimeColumn(NamedTuple):
    column: int
    clock: Clock
    seconds: float  # in its unit


class Timing(NamedTuple):
    rate: float
    times: TimeColumn | None = None  # to be watched for gaps
    counter: int | None = None  # a column beside the times that numbers the samples


def choose_channels(channels: list[Channel], wanted: str | None) -> dict[str, int]:
    """Each axis's name and its channel's index."""
    signals = [index for index, channel in enumerate(channels) if channel.role == "signal"]
    if not signals:
        raise UserError(_why_no_signal(channels))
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
        lambda number, channel: _is_acceleration_along(channel, wanted),
        lambda number, channel: channel.role == "signal" and not wanted.isdigit() and word.search(channel.name),
    ]
    for test in tests:
        found = [index for index, channel in enumerate(channels) if test(index + 1, channel)]
        if len(found) > 1:
            found = [index for index in found if _is_acceleration_along(channels[index], wanted)] or found
        if len(found) == 1:
            return found[0]
        if found:
            raise UserError(f"channel {wanted!r} could be any of {_list(channels, found)}")
    signals = [index for index, channel in enumerate(channels) if channel.role == "signal"]
    raise UserError(f"there is no channel {wanted!r}: choose from {_list(channels, signals)}")


def choose_rate(
    channels: list[Channel], indices: list[int], given: float | None, notes: list[str], *, usual: float | None = None
) -> Timing:
    """A `given` rate must agree with the file's. The `usual` one serves only where there is neither."""
    columns = [_time_column(channels, index) for index in indices]
    timers = [None if column is None else channels[column] for column in columns]
    stated = [[*channels[index].rates, *_shown_rate(timer)] for index, timer in zip(indices, timers, strict=True)]
    telling = {index: rates for index, rates in zip(indices, stated, strict=True) if rates}
    every = [rate for rates in stated for rate in rates]
    shared = [rate for rate in every if all(any(_same(rate, own) for own in rates) for rates in telling.values())]
    if every and not shared:
        each = (f"{_list(channels, [index])} at {_either(rates)} Hz" for index, rates in telling.items())
        raise UserError(f"these channels differ in rate, so they are not one recording: {', '.join(each)}")

    if given is None and not shared:
        given = usual
    if given is None and not shared:
        raise UserError(f"{_why_no_rate(channels, columns[0])}: give it with --rate, or in the manifest")
    if given is None and not all(_same(rate, shared[0]) for rate in shared):
        raise UserError(f"the file gives the rate as {_either(shared)} Hz: choose with --rate")
    rate = shared[0] if given is None else given
    if shared and not any(_same(other, rate) for other in shared):
        raise UserError(
            f"the rate was given as {rate:g} Hz, but the file says {_either(shared)} Hz: leave it out, or correct it"
        )
    if not limits.LOWEST_RATE <= rate <= limits.HIGHEST_RATE:
        raise UserError(f"a rate of {rate:g} Hz is outside {limits.LOWEST_RATE:g} to {limits.HIGHEST_RATE:.0f} Hz")
    unread = [index for index, channel in enumerate(channels) if channel.role == "time" and not channel.clock]
    if unread and not shared:
        notes.append(f"the times in column {unread[0] + 1} could not be read, so the rate was not checked by them")
    if columns[0] is None:
        return Timing(rate)
    return Timing(rate, _watched(channels, columns[0], rate, notes), _counter_beside(channels, columns[0]))


def choose_unit(chosen: list[Channel], entry: Entry, notes: list[str]) -> Conversion:
    """The unit, and the factor that brings stored values to it. Counts, volts and the like are raw without a scale."""
    given = CONVERSIONS[parse_unit(entry.unit)] if entry.unit else None
    if entry.scale:
        unit, factor = given or _RAW
        return Conversion(unit, factor * entry.scale)
    if given == _RAW:
        return _RAW
    stated = {acceleration(channel.unit) for channel in chosen}
    if len(stated) > 1:
        units = ", ".join(channel.unit or "none" for channel in chosen)
        raise UserError(f"these channels are in different units ({units}): choose others, or give --unit raw")
    found = stated.pop()
    if found and given and given not in (found, Conversion(found.unit)):
        raise UserError(
            f"the unit was given as {entry.unit}, but the file says {chosen[0].unit}: leave it out, or correct it"
        )
    if given and not found:
        _check_mentioned(chosen[0].mentioned, entry, notes)
    conversion = found or given
    if conversion and (held := _uncalibrated(chosen, conversion)):
        notes.append(f"the unit {entry.unit or chosen[0].unit} was not used: {held}; give a `scale` in a manifest")
        return _RAW
    return conversion or _RAW


def _check_mentioned(units: tuple[str, ...], entry: Entry, notes: list[str]) -> None:
    """A title in prose is too loose to take a unit from, but enough to doubt the one that was given."""
    if not units or parse_unit(entry.unit) in units:
        return
    if accelerations := list(filter(acceleration, units)):
        raise UserError(f"the unit was given as {entry.unit}, but a title says {accelerations[0]}: correct it")
    notes.append(f"the samples were taken to be in {entry.unit}, though a title speaks of {units[0]}")


def _why_no_signal(channels: list[Channel]) -> str:
    if any(channel.role == "spectrum" for channel in channels):
        return _SPECTRUM
    held = [f"{_list(channels, [n])} holds {_NOT_SIGNALS[each.role]}" for n, each in enumerate(channels[:_LISTED])]
    return f"no signal was found: {', '.join(held) or 'there is no row or column of numbers'}"


def _is_acceleration_along(channel: Channel, axis: str) -> bool:
    """So that `x` is `accX` or `ax`, and not the gyroscope's `gyro_x` beside it."""
    if channel.role != "signal" or axis.lower() not in ("x", "y", "z") or plain_unit(channel.unit) in OTHER_UNITS:
        return False
    name = split_unit(channel.name)[0]
    along = re.search(rf"((?<![a-z])a?|acc[a-z]*){axis}((?![a-z])|acc)", name, re.IGNORECASE)
    return bool(along and (_ACCELERATION.search(name) or acceleration(channel.unit)))


def _uncalibrated(chosen: list[Channel], conversion: Conversion) -> str | None:
    """Why these samples cannot be in that unit as they stand."""
    for channel in chosen:
        unit = plain_unit(channel.unit)
        if unit in OTHER_UNITS or " or " in channel.unit or ("/s" in unit and not acceleration(unit)):
            return f"the file says {channel.unit}"
        if channel.counts and not conversion.is_fine:
            return "the samples are whole counts"
    return None


def _time_column(channels: list[Channel], signal: int) -> int | None:
    """Each signal may follow its own time. Of several that stand together, the most telling is taken.

    A counter serves where there is no time.
    """
    columns = [n for n, each in enumerate(channels) if each.clock and each.table == channels[signal].table]
    columns = [column for column in columns if channels[column].role == "time"] or columns
    if before := [column for column in columns if column < signal]:
        previous = max((n for n in range(before[-1]) if channels[n].role == "signal"), default=-1)
        columns = [column for column in reversed(before) if column > previous]

    def worth(column: int) -> tuple[bool, bool, bool]:
        timer = channels[column]
        return bool(_shown_rate(timer)), bool(timer.clock and timer.clock.gives_rate), timer.unit in SECONDS

    return max(columns, key=worth, default=None)


def _counter_beside(channels: list[Channel], column: int) -> int | None:
    timer = channels[column]
    counters = (n for n, each in enumerate(channels) if each.clock == SAMPLE_COUNTER and each.table == timer.table)
    return next(counters, None) if timer.role == "time" else None


def _shown_rate(timer: Channel | None) -> list[float]:
    if timer and timer.clock and timer.clock.gives_rate and timer.unit in SECONDS:
        return [roundest(1 / timer.clock.step / SECONDS[timer.unit])]
    return []


def _watched(channels: list[Channel], column: int, rate: float, notes: list[str]) -> TimeColumn | None:
    timer = channels[column]
    assert timer.clock
    if 1 < timer.clock.sharing <= limits.MOST_AXES:
        notes.append(f"each time is shared by {timer.clock.sharing} rows, which were read as one axis, not as several")
    if any(not _same(shown, rate) for shown in _shown_rate(timer)):
        notes.append(f"the times in column {column + 1} show another rate, so they were not searched for gaps")
        return None
    if timer.unit in SECONDS:
        return TimeColumn(column, timer.clock, SECONDS[timer.unit])
    if not timer.clock.step:
        return None
    seconds = 1 / rate / timer.clock.step
    may_be_time = timer.clock.step > 1 if timer.clock.counts else timer.clock.step != 1
    if timer.clock.gives_rate and may_be_time and not any(_same(seconds, s) for s in SECONDS.values()):
        notes.append(f"the times in column {column + 1} do not fit {rate:g} Hz in any of {', '.join(SECONDS)}")
    return TimeColumn(column, timer.clock, seconds)


def _why_no_rate(channels: list[Channel], column: int | None) -> str:
    clock = None if column is None else channels[column].clock
    if column is not None and clock and clock.gives_rate and not clock.counts:
        rates = {unit: 1 / clock.step / seconds for unit, seconds in SECONDS.items()}
        choices = [f"{rate:.6g} Hz if it is in {unit}" for unit, rate in rates.items() if rate <= limits.HIGHEST_RATE]
        return f"the time in column {column + 1} has no unit, so the rate is {', or '.join(choices)}"
    if timers := [channel for channel in channels if channel.role == "time"]:
        flaw = "too coarse or too uneven" if any(timer.clock for timer in timers) else "in no form that is known"
        return f"the times in the file are {flaw}, and give no sample rate"
    return "no time column was found, and no sample rate of up to 1 MHz under a name that is known"


def _either(rates: list[float]) -> str:
    return " or ".join(dict.fromkeys(f"{rate:g}" for rate in rates))


def _same(rate: float, other: float) -> bool:
    return abs(rate - other) <= _SAME_RATE * other


def _list(channels: list[Channel], indices: list[int]) -> str:
    names = [
        f"{index + 1} ({channels[index].name!r:.60})" if channels[index].name else str(index + 1) for index in indices
    ]
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")

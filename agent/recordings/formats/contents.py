"""What every format is read into: its channels, and a way to stream some of them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from agent.config import limits
from agent.config.units import plain_unit
from agent.recordings.spelling import SECONDS, parse_number, split_unit
from agent.recordings.timing.clock import Clock, fit_clock, fit_counter, roundest
from agent.recordings.timing.stretches import Gap

BLOCK = 2**18  # samples read at a time
HEAD = 8192  # samples by which a channel is judged

UNEQUAL_LENGTHS = "these channels differ in length, so they are not one recording"

Role = Literal["signal", "time", "counter", "speed", "frequency", "spectrum", "text"]

_TIME = re.compile(r"(\b|_)(time(stamp)?s?|t|zeit|temps|tiempo|tempo|elapsed|datetime)(\b|_)", re.IGNORECASE)
_SPECTRUM = re.compile(r"spectr|spektr|(\b|_)(psd|fft|asd)(\b|_)", re.IGNORECASE)
_FREQUENCY = re.compile(r"fr[eé]q|^(f|orders?|cpm)$", re.IGNORECASE)
_RATE = re.compile(r"(sampl(e|es|ing)|scan|data)(rate|freq(uency)?|persecond)|abtast(rate|frequenz)|fs|sr|odr|rate")
_STEP = re.compile(r"dt|delta[tx]|(xaxis|time)(step|increment)|sampl(e|ing)(interval|period)")
_PER_SECOND = re.compile(r"(k|m(?=.))?(hz|sps|(s|sa|samples?|1)?/s|samples?)?")
_UNIT = re.compile(r"y?_?units?|eu|unit_string|ni_unitdescription", re.IGNORECASE)
_LOWEST_STATED_RATE = 100.0  # a `rate` of 25 is a shaft's, and 96.000 is 96 kHz


@dataclass(frozen=True)
class Channel:
    name: str  # empty if the file gives none
    role: Role = "signal"
    unit: str = ""  # as the file spells it
    mentioned: tuple[str, ...] = ()  # units that the file names without saying of which channel
    rates: tuple[float, ...] = ()  # those that the file states for it
    counts: bool = False  # stored as integers
    full_scale: float | None = None
    clock: Clock | None = None  # of a time column or a counter
    table: int | str = 0  # a time or a frequency is that of the channels which share this: a length, or a sheet


@dataclass(frozen=True)
class Contents:
    channels: list[Channel]
    read: Callable[[list[int]], Iterator[np.ndarray | Gap]]  # channel indices -> blocks (channels, samples)
    rpm: float | None = None
    notes: list[str] = field(default_factory=list)  # what reading has passed over so far
    together: int = 1  # so many first channels are known to be the axes of one sensor


def in_blocks(pieces: Iterable[np.ndarray], length: int) -> Iterator[np.ndarray]:
    """Cut consecutive pieces (..., samples) anew, into blocks of `length` and a last that may be shorter."""
    held, count = [], 0
    for piece in pieces:
        held.append(piece)
        if (count := count + piece.shape[-1]) >= length:
            joined, whole = np.concatenate(held, axis=-1) if len(held) > 1 else piece, count - count % length
            yield from (joined[..., at : at + length] for at in range(0, whole, length))
            held, count = [joined[..., whole:]], count - whole
    if count:
        yield np.concatenate(held, axis=-1)


def describe_column(heading: str, head: np.ndarray, *, unit: str = "") -> Channel:
    """Tell a signal from the time, counter, speed or frequency beside it, by its heading and its first values."""
    name, named_unit = split_unit(heading)
    unit = unit or named_unit
    if head.dtype.kind == "c" or _SPECTRUM.search(name) or (unit.endswith("hz") and "/" in unit):
        return Channel(heading, "spectrum")
    if unit == "rpm":
        return Channel(heading, "speed")
    signal = Channel(heading, "signal", unit, counts=head.dtype.kind in "iu")
    timely = bool(_TIME.search(name)) or unit in SECONDS
    values = head[np.isfinite(head)].astype(float)
    steps = np.diff(values)
    if not timely and _counts_and_starts_again(values):
        return Channel(heading, "counter", clock=fit_counter(values))
    if len(values) < 4 or not (steps > 0).any() or np.mean(steps < 0) > (0.05 if timely else 0):
        still = _TIME.fullmatch(name) and len(values) and values.min() >= 0  # too coarse to tell, or out of order
        return _describe_times(heading, values, unit) if still else signal
    if unit in ("hz", "khz", "cpm") or _FREQUENCY.search(name):
        return Channel(heading, "frequency")
    if not timely and not _is_ramp(values):
        return signal
    dated = values[0] > 2**32 and _epoch_unit(values[0])  # a smaller number may be a 32-bit counter's
    if not timely and not dated and (values % 1 == 0).all():
        return Channel(heading, "counter", clock=fit_counter(values))
    return _describe_times(heading, values, unit)


def describe_stamps(heading: str, seconds: np.ndarray, *, period: float = 0) -> Channel:
    """A column that is known to hold the time, in seconds that may start again after `period`."""
    seconds = seconds[np.isfinite(seconds)]
    clock = fit_clock(np.unwrap(seconds, period=period) if period else seconds, seconds=1.0)
    return Channel(heading, "time", "s", clock=replace(clock, period=period))


def describe_text(heading: str, first: str = "") -> Channel:
    """It may be a time that cannot be read, such as `04:05`, which could be hours or minutes."""
    timely = _TIME.search(split_unit(heading)[0]) or re.fullmatch(r"\d+:\d\d", first)
    return Channel(heading, "time" if timely else "text")


def epoch_seconds(values: np.ndarray) -> np.ndarray:
    """NumPy's times and durations as seconds. Other values are left as they are."""
    if values.dtype.kind == "M":
        values = values - np.datetime64(0, "s")
    return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values


def mark_spectra(channels: list[Channel]) -> list[Channel]:
    """Values that have a frequency beside them, and no time, are a spectrum whatever they are called."""
    timed = {each.table for each in channels if each.role == "time"}
    spectral = {each.table for each in channels if each.role == "frequency"} - timed
    return [
        replace(each, role="spectrum") if each.table in spectral or each.role == "frequency" else each
        for each in channels
    ]


def stated_rate(name: str, value: float, *, unit: str = "") -> float | None:
    """The rate that a named number such as `Sample Rate (kHz)` or `dt` gives, if its unit is understood too."""
    name, named_unit = split_unit(name)
    key, unit = re.sub(r"[\W_]", "", name.casefold()), unit or named_unit
    if not 0 < value < np.inf:
        return None
    if _RATE.fullmatch(key) and (factor := hertz(unit)):
        rate = value * factor
    elif _STEP.fullmatch(key) and unit in ("", *SECONDS):
        rate = roundest(1 / value / SECONDS.get(unit, 1))
    else:
        return None
    return rate if _LOWEST_STATED_RATE <= rate <= limits.HIGHEST_RATE else None


def hertz(unit: str) -> float | None:
    """How many hertz a plain unit such as `ksa/s` is, if it is one of a rate."""
    match = _PER_SECOND.fullmatch(unit)
    return {"k": 1e3, "m": 1e6, None: 1.0}[match[1]] if match else None


def names_unit(name: str) -> bool:
    return bool(_UNIT.fullmatch(name))


def settings_of(properties: dict[str, object]) -> tuple[tuple[float, ...], str]:
    """The rates and the unit among a channel's properties."""
    numbers = {name: parse_number(str(value)) for name, value in properties.items()}
    rates = {stated_rate(name, number) for name, number in numbers.items() if number}
    units = [str(value) for name, value in properties.items() if names_unit(name) and value]
    return tuple(sorted(filter(None, rates))), units[-1] if units else ""


def _is_ramp(values: np.ndarray) -> bool:
    """Whether rising values lie on a line, or would but for a few leaps."""
    steps, count, risen = np.diff(values), np.arange(len(values)), values - values[0]
    usual = np.median(steps)
    if np.mean(np.abs(steps - usual) < usual / 4) > 0.9:
        return True
    return bool(np.abs(risen - np.polyval(np.polyfit(count, risen, 1), count)).max() <= 0.05 * risen[-1])


def _counts_and_starts_again(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps < 0).any() and np.mean(steps == 1) > 0.9 and (values % 1 == 0).all())


def _epoch_unit(time: float) -> str | None:
    """The unit in which it would be a time of these decades, counted from 1970."""
    return next((unit for unit, seconds in SECONDS.items() if 1e9 < time * seconds < 4e9), None)


def _describe_times(heading: str, values: np.ndarray, unit: str) -> Channel:
    if unit not in SECONDS:
        named = (word for word in map(plain_unit, re.split(r"[\W_]+", heading)) if word in SECONDS)
        unit = next(named, None) or _epoch_unit(values[0]) or unit
    if unit not in SECONDS and 0 < fit_clock(values, seconds=None).step <= 0.002:
        unit = "s"  # in any smaller unit, that rate would be beyond belief
    return Channel(heading, "time", unit, clock=fit_clock(values, seconds=SECONDS.get(unit)))

"""What every format is read into: its channels, and a way to stream some of them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from agent.config import limits
from agent.recordings.spelling import SECONDS, split_unit

BLOCK = 2**18  # samples read at a time
CLOCK_SLACK = 0.02  # seconds by which a time column may stray from even steps, for rounding and jitter

UNEQUAL_LENGTHS = "these channels differ in length, so they are not one recording"

Role = Literal["signal", "time", "counter", "speed", "frequency", "spectrum", "text"]

_TIME = re.compile(r"(\b|_)(time(stamp)?s?|t|zeit|temps|tiempo|tempo|elapsed|datetime)(\b|_)", re.IGNORECASE)
_SPECTRUM = re.compile(r"spectr|spektr|(\b|_)(psd|fft|asd)(\b|_)", re.IGNORECASE)
_FREQUENCY = re.compile(r"fr[eé]q|^(f|orders?|cpm)$", re.IGNORECASE)
_RATE = re.compile(r"(sampl(e|es|ing)|scan|data)(rate|freq(uency)?|persecond)|abtast(rate|frequenz)|fs|sr|odr|rate")
_STEP = re.compile(r"dt|delta[tx]|(xaxis|time)(step|increment)|sampl(e|ing)(interval|period)")


@dataclass(frozen=True)
class Channel:
    name: str  # empty if the file gives none
    role: Role = "signal"
    unit: str = ""  # as the file spells it
    rates: tuple[float, ...] = ()  # those that the file states for it
    counts: bool = False  # stored as integers
    full_scale: float | None = None
    step: float | None = None  # of a time column, in its own unit


@dataclass(frozen=True)
class Contents:
    channels: list[Channel]
    read: Callable[[list[int]], Iterator[np.ndarray]]  # channel indices -> blocks (channels, samples)
    rpm: float | None = None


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
    timely = bool(_TIME.search(name)) or unit in SECONDS
    values = head[np.isfinite(head)].astype(float)
    if len(values) < 4 or values[-1] <= values[0] or (np.diff(values) < 0).any():
        still = _TIME.fullmatch(name) and len(values) and values.min() >= 0  # too coarse to tell, or out of order
        return Channel(heading, "time" if still else "signal", unit, counts=head.dtype.kind in "iu")
    if unit in ("hz", "khz", "cpm") or _FREQUENCY.search(name):
        return Channel(heading, "frequency")

    count, elapsed = np.arange(len(values)), values - values[0]
    step, offset = np.polyfit(count, elapsed, 1)
    stray = np.abs(elapsed - offset - step * count)
    if not timely and stray.max() > 0.05 * elapsed[-1]:
        return Channel(heading, "signal", unit, counts=head.dtype.kind in "iu")
    if not timely and (values % 1 == 0).all():
        return Channel(heading, "counter")
    if unit not in SECONDS:
        dated = (name for name, seconds in SECONDS.items() if 1e9 < values[0] * seconds < 4e9)  # since 1970
        unit = next(dated, "s" if step <= 0.002 else unit)  # in any smaller unit, that rate would be beyond belief
    if stray.max() * SECONDS.get(unit, 0) > min(CLOCK_SLACK, 0.05 * elapsed[-1] * SECONDS.get(unit, 0)):
        return Channel(heading, "time", unit)
    doubt = 10 * stray.std() / elapsed[-1] / np.sqrt(len(values))
    return Channel(heading, "time", unit, step=1 / roundest(1 / step, doubt))


def mark_spectra(channels: list[Channel], lengths: list[int] | None = None) -> list[Channel]:
    """Values that have a frequency beside them, and no time, are a spectrum whatever they are called."""
    sized = list(zip(channels, lengths or [0] * len(channels), strict=True))
    spectral = {n for each, n in sized if each.role == "frequency"} - {n for each, n in sized if each.role == "time"}
    return [replace(each, role="spectrum") if n in spectral or each.role == "frequency" else each for each, n in sized]


def stated_rate(name: str, value: float, *, unit: str = "") -> float | None:
    """The rate that a named number such as `Sample Rate (kHz)` or `dt` gives, if it gives one."""
    name, named_unit = split_unit(name)
    key, unit = re.sub(r"[\W_]", "", name.casefold()), unit or named_unit
    if not 0 < value < np.inf:
        return None
    if _RATE.fullmatch(key):
        rate = value * (1000 if unit in ("khz", "ks/s", "ksps") else 1)
    elif _STEP.fullmatch(key):
        rate = roundest(1 / value / SECONDS.get(unit, 1))
    else:
        return None
    return rate if limits.LOWEST_RATE <= rate <= limits.HIGHEST_RATE else None  # a `rate` of 25 is a shaft's


def roundest(value: float, doubt: float = 0.0) -> float:
    """The number with the fewest digits that rounding could have turned into this one."""
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 8))
    return next(rounded for rounded in candidates if abs(rounded - value) <= max(doubt, 1e-5) * value)

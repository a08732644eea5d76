"""The Fourier transform inside a kernel, of any length that has no large prime factor.

The first step splits it into `width` transforms, at most a vector's lanes, which then run side by side and in place
by decimation in frequency. So no step moves numbers between lanes, and one piece of machine code serves every length.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agent.diagnosis.kernels.tables import kept_by_length
from agent.diagnosis.kernels.vectors import LANES, Total, every_lane, load, size, when
from models.inference.jit.arrays import Array, Index, aligned_zeros
from models.inference.jit.compiler import subroutine
from models.inference.jit.values import Value, Variable, loop, minimum, scalar, where

ROW = 2 * LANES  # floats in a complex vector: the real parts, then the imaginary ones

_RADICES = (5, 3, 2, 4)  # that have steps of their own, in their order
_TILE = 4  # rows that the first step works on at once
_FAST_LENGTHS = sorted(2**a * 3**b * 5**c for a in range(27) for b in range(17) for c in range(12))  # all up to 2**26


def fast_length_from(length: int) -> int:
    """The least that is as long, and has no prime factor over 5."""
    return _FAST_LENGTHS[bisect_left(_FAST_LENGTHS, length)]


def fast_length_within(length: int) -> int:
    return _FAST_LENGTHS[bisect_right(_FAST_LENGTHS, length) - 1]


@dataclass(frozen=True)
class Complex:
    real: Value
    imag: Value

    def __add__(self, other: "Complex") -> "Complex":
        return Complex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: "Complex") -> "Complex":
        return Complex(self.real - other.real, self.imag - other.imag)

    def __mul__(self, other: "Complex") -> "Complex":
        return Complex(self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real)

    def scaled(self, factor: float) -> "Complex":
        return Complex(self.real * factor, self.imag * factor)

    def beside(self, other: "Complex") -> tuple["Complex", "Complex"]:
        """Itself less, and plus, i times the other."""
        less = Complex(self.real + other.imag, self.imag - other.real)
        return less, Complex(self.real - other.imag, self.imag + other.real)

    def power(self) -> Value:
        return self.real * self.real + self.imag * self.imag


class Plan(NamedTuple):
    """The tables of a transform whose length is `width` times `rows`."""

    waves: np.ndarray  # (width + rows, ROW): the first step's matrix, then what each row is turned by after it
    turns: np.ndarray  # (rows, 2): the roots of unity
    radices: np.ndarray  # (steps,)
    order: np.ndarray  # (rows,): where each row of the result lies

    @property
    def floats(self) -> int:
        """Of working memory, for the rows."""
        return len(self.order) * ROW


@kept_by_length
def plan_for(length: int) -> Plan:
    """`length` is at least 16."""
    width = max(one for one in range(1, LANES + 1) if length % one == 0 and length // one >= _TILE)
    rows = rest = length // width
    radices: list[int] = []
    for radix in reversed(_RADICES):
        while rest % radix == 0:
            radices, rest = [radix, *radices], rest // radix
    for radix in range(7, rest + 1):
        while rest % radix == 0:
            radices, rest = [radix, *radices], rest // radix
    if max(radices) > max(length // LANES, *_RADICES):
        raise ValueError(f"{length} has too large a prime factor")
    order = np.arange(rows, dtype=np.int32).reshape(radices).T.ravel()  # its digits, reversed
    shares = np.concatenate([np.arange(width) / width, np.arange(rows) / length])[:, None] * np.arange(LANES)
    waves = aligned_zeros(4 * len(shares) * ROW).view(np.float32).reshape(-1, ROW)
    waves[:] = roots(shares, axis=1).reshape(-1, ROW)
    return Plan(waves, roots(np.arange(rows) / rows, axis=1), np.array(radices, np.int32), order)


def roots(shares: np.ndarray, *, axis: int) -> np.ndarray:
    """The points that lie those shares of a turn clockwise from 1, with their two parts along a new `axis`."""
    angles = -2 * np.pi * shares
    return np.stack([np.cos(angles), np.sin(angles)], axis=axis).astype(np.float32)


def load_row(rows: Array, row: Index) -> Complex:
    return Complex(load(rows, row, 0), load(rows, row, LANES))


@subroutine
def transform(numbers: Array, terms: Value, waves: Array, turns: Array, radices: Array, work: Array) -> None:
    """Of complex `numbers`, of which the first `terms` times `rows` are read and the rest are taken as 0.

    They are written over, up to the whole length.

    Bin `row * width + lane` is left in that lane of row `order[row]` of `work`, which is (rows, ROW).
    """
    rows = size(turns, 0)
    work, waves, turns = work.reshape(rows, ROW), waves.reshape(size(waves, 0), ROW), turns.reshape(rows, 2)
    _split(numbers.reshape(terms, rows, 2), waves, work)
    span, blocks = Variable(rows), Variable(scalar(1))
    for step in loop(size(radices)):
        span.value //= radices[step]
        for radix in _RADICES:
            with when(radices[step] > radix - 1), when(radices[step] < radix + 1):
                _step(work, turns, radix=radix, span=span.value, blocks=blocks.value)
        with when(radices[step] > max(_RADICES)):
            _any_step(
                work, turns, numbers.reshape(rows, ROW), radix=radices[step], span=span.value, blocks=blocks.value
            )
        blocks.value *= radices[step]


def _split(numbers: Array, waves: Array, work: Array) -> None:
    rows = size(work, 0)
    twists = waves.part(size(waves, 0) - rows, 0).reshape(rows, ROW)
    for start in loop(rows, _TILE):
        first = minimum(start, rows - _TILE)
        sums = [(Total(), Total()) for _ in range(_TILE)]
        for term in loop(size(numbers, 0)):
            wave, tile = load_row(waves, term), numbers.part(term, first, 0)
            for offset, (real, imag) in enumerate(sums):
                a, b = every_lane(tile[2 * offset]), every_lane(tile[2 * offset + 1])
                real.value = real.value + a * wave.real - b * wave.imag
                imag.value = imag.value + a * wave.imag + b * wave.real
        for offset, (real, imag) in enumerate(sums):
            _store(work, first + offset, Complex(real.value, imag.value) * load_row(twists, first + offset))


def _step(work: Array, turns: Array, *, radix: int, span: Value, blocks: Value) -> None:
    """Each of `blocks` transforms becomes `radix` of length `span`."""
    for block in loop(blocks):
        for place in loop(span):
            rows = [block * span * radix + place + span * number for number in range(radix)]
            first, *others = _butterfly([load_row(work, row) for row in rows])
            _store(work, rows[0], first)
            for number, value in enumerate(others, 1):
                _store(work, rows[number], value * _root(turns, place * blocks * number))


def _any_step(work: Array, turns: Array, spare: Array, *, radix: Value, span: Value, blocks: Value) -> None:
    """The same for a larger prime, by the transform's definition."""
    for block in loop(blocks):
        for place in loop(span):
            first = block * span * radix + place
            for number in loop(radix):
                _store(spare, number, load_row(work, first + span * number))
            for number in loop(radix):
                real, imag, angle = Total(), Total(), Variable(scalar(0))
                for term in loop(radix):
                    turned = load_row(spare, term) * _root(turns, angle.value * span * blocks)
                    real.value, imag.value = real.value + turned.real, imag.value + turned.imag
                    angle.value += where(angle.value + number < radix, number, number - radix)
                value = Complex(real.value, imag.value) * _root(turns, place * blocks * number)
                _store(work, first + span * number, value)


def _root(turns: Array, number: Value) -> Complex:
    return Complex(every_lane(turns[number, 0]), every_lane(turns[number, 1]))


def _butterfly(points: list[Complex]) -> list[Complex]:
    """The transform of two to five points."""
    count, (first, *rest) = len(points), points
    if count == 2:
        return [first + rest[0], first - rest[0]]
    if count == 4:
        evens, odds = _butterfly(points[::2]), _butterfly(points[1::2])
        second, fourth = evens[1].beside(odds[1])
        return [evens[0] + odds[0], second, evens[0] - odds[0], fourth]
    # Points that mirror each other share a cosine and a sine, and so do the bins.
    mirrored = range(1, count // 2 + 1)
    sums, differences = [points[n] + points[-n] for n in mirrored], [points[n] - points[-n] for n in mirrored]
    bins = {0: sum(sums, first)}
    for k in mirrored:
        angles = [2 * np.pi * k * n / count for n in mirrored]
        even = sum((one.scaled(np.cos(angle)) for one, angle in zip(sums, angles, strict=True)), first)
        odd, *more = (one.scaled(np.sin(angle)) for one, angle in zip(differences, angles, strict=True))
        bins[k], bins[count - k] = even.beside(sum(more, odd))
    return [bins[k] for k in range(count)]


def _store(rows: Array, row: Index, value: Complex) -> None:
    rows[row, 0], rows[row, LANES] = value.real, value.imag

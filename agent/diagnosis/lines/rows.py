"""Finds the rows of evenly spaced lines in an envelope spectrum, whatever their rate, and measures each."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agent.diagnosis.kernels.peaks import find_tops, row_strengths
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.envelope import Envelope
from agent.diagnosis.signals.spectrum import heights_at

HARMONICS = np.arange(1, 5)

_STEPS_IN_A_BIN = 4  # so that the last harmonic misses no bin
_MOST_ROWS = 32
_DIVISORS = np.array(
    [2, 3, 4, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43]
)  # a row at any other fraction contains one of these
# The lines halfway between a row's own tell most of a slower one, since its sidebands fade before they get there.
_HALFWAY = (np.maximum((_DIVISORS - 1) // 2, 1) / _DIVISORS)[:, None]
_BETWEEN = np.concatenate([HARMONICS - _HALFWAY, HARMONICS + _HALFWAY], axis=1)  # (divisors, 8), in the row's rates
_SIDEBANDS = np.array([-1.0, 1.0, -2.0, 2.0])
_NEIGHBOURS = np.array([-1.0, 0.0, 1.0])
_RESOLVED = 4  # bins between the lines of a row


class Row(NamedTuple):
    """As it was measured. Heights are decibels over the noise."""

    hz: float
    strength_db: float  # the mean height of its harmonics
    harmonics: int  # how many of them stand out
    slower_db: float  # the height, between its own lines, of the strongest slower row that contains it
    divisor: int  # how many times slower that row is


def find_rows(envelope: Envelope, *, windows: Sequence[tuple[float, float]], parameters: Parameters) -> list[Row]:
    """First the best row within each of `windows` (lowest and highest Hz), however weak; then the strongest of all."""
    places, lines, counts = _grid(len(envelope.db))
    # Impacts never put much more into a harmonic than into their fundamental.
    strengths = row_strengths(envelope.db, lines, counts, over_first_db=parameters.over_fundamental_db)

    chosen = [_best_within(strengths, window, seconds=envelope.seconds) for window in windows]
    chosen += _strongest(strengths, above=parameters.visible_db)
    if all(strengths.item(one) <= parameters.visible_db for one in chosen):  # as in most looks, which skip the rest
        return [Row(places.item(one) / envelope.seconds, strengths.item(one), 0, 0.0, 1) for one in chosen]
    at = np.array(chosen)
    db = np.append(envelope.db, np.float32(0))  # a harmonic past the end is left out
    fitted = _fit_places(envelope.db, places[at])
    slower_db, divisor = _slower_rows(db, fitted)
    standing = (db[lines[at]] >= parameters.visible_db).sum(axis=1)
    columns = fitted / envelope.seconds, strengths[at], standing, slower_db, divisor
    return [Row(*values) for values in zip(*(column.tolist() for column in columns), strict=True)]


def sideband_heights(envelope: Envelope, *, hz: float, spacing_hz: float) -> np.ndarray:
    """Those of the first two harmonics (2, 4): two on either side, the nearer ones first."""
    beside = hz * HARMONICS[:2, None] + spacing_hz * _SIDEBANDS
    return heights_at(envelope.db, beside * envelope.seconds)


@lru_cache(maxsize=32)
def _grid(bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rates to try, in bins; their harmonics' bins (rates, harmonics); and how many of those a strength is over.

    `bins` stands for any past the end. Two harmonics alone could be any beat, so they count for a little less.
    """
    places = np.arange(_RESOLVED, max(bins / 2, _RESOLVED + 1), 1 / _STEPS_IN_A_BIN)
    lines = np.minimum(np.rint(places[:, None] * HARMONICS), bins).astype(np.int32)
    return places, lines, np.maximum((lines < bins).sum(axis=1), 2.5).astype(np.float32)


def _best_within(strengths: np.ndarray, window: tuple[float, float], *, seconds: float) -> int:
    steps = (math.ceil((hz * seconds - _RESOLVED) * _STEPS_IN_A_BIN) for hz in window)
    first, last = (min(max(step, 0), len(strengths) - 1) for step in steps)
    return first + int(strengths[first : last + 1].argmax())


def _strongest(strengths: np.ndarray, *, above: float) -> list[int]:
    """The tops of the highest peaks, each at least a bin from a higher one."""
    tops = find_tops(strengths, above=above, reach=_STEPS_IN_A_BIN)
    return tops[(-strengths[tops]).argsort(kind="stable")[:_MOST_ROWS]].tolist() if len(tops) else []


def _fit_places(db: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rates to a small fraction of a bin, by least squares on the centres of their harmonics."""
    nearest = np.rint(places[:, None] * HARMONICS)
    power = 10 ** (heights_at(db, nearest[..., None] + _NEIGHBOURS) / 10)
    below, at, above = power.transpose(2, 0, 1)
    centres = nearest + (above - below) / (at + np.maximum(above, below))
    weights = np.log(at) ** 2 * HARMONICS * (nearest < len(db) - 1) + 1e-9
    return (weights * centres).sum(axis=1) / (weights @ HARMONICS)


def _slower_rows(db: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    between = heights_at(db, places[:, None, None] * _BETWEEN)
    heights = between.sum(axis=2) / np.maximum((between != 0).sum(axis=2), 1)
    heights[places[:, None] / _DIVISORS < _RESOLVED] = 0
    return heights.max(axis=1, initial=0), _DIVISORS[heights.argmax(axis=1)]

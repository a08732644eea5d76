"""Files of named arrays: which are signals, and which of the small ones state the rate, the unit or the speed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from agent.config.units import acceleration, plain_unit
from agent.recordings.formats.contents import (
    BLOCK,
    HEAD,
    UNEQUAL_LENGTHS,
    Channel,
    Contents,
    describe_column,
    describe_stamps,
    epoch_seconds,
    mark_spectra,
    names_unit,
    stated_rate,
)
from agent.recordings.formats.stacking import is_key, stacked
from agent.recordings.spelling import SECONDS, parse_number
from models.errors import UserError

SHORTEST_SIGNAL = 16  # samples; shorter arrays are settings
_MOST_CHANNELS = 256  # in one array


def contents_of(variables: dict[str, Any]) -> Contents:
    """Take dotted names with their strings and arrays. An array needs only `shape`, `dtype` and slicing."""
    arrays = {name: value for name, value in variables.items() if not isinstance(value, str)}
    _check_unstacked(arrays)
    arrays = {name: array for name, array in arrays.items() if array.dtype.kind in "iufc" or _is_timeline(array)}
    long = [name for name, array in arrays.items() if _width(array)]
    texts = {_attached(name, long): text for name, text in variables.items() if isinstance(text, str)}
    numbers = {name: number for name, text in texts.items() if (number := parse_number(text))}
    numbers |= {
        _attached(name, long): float(np.ravel(a)[0].real) for name, a in arrays.items() if np.prod(a.shape) == 1
    }
    rates = {name: rate for name, number in numbers.items() if (rate := stated_rate(_leaf(name), number))}
    units = {name: text for name, text in texts.items() if names_unit(_leaf(name))}
    speeds = {number for name, number in numbers.items() if name.lower().endswith("rpm") and 0 < number < np.inf}

    channels, places = [], []
    for name in long:
        array, width = arrays[name], _width(arrays[name])
        head = _rows(array, 0, HEAD)
        stated_units, stated_rates = _nearest(units, name, long), _nearest(rates, name, long)
        for column, unit in enumerate(_by_column(stated_units, width)):
            timeline = _is_timeline(array)
            channel = describe_stamps(name, head[0]) if timeline else _describe(_leaf(name), head[column], unit)
            full_name = name if width == 1 or not name else f"{name}:{column + 1}"
            channels.append(replace(channel, name=full_name, rates=stated_rates, table=max(array.shape)))
            places.append((array, column))

    def read(indices: list[int]) -> Iterator[np.ndarray]:
        chosen = [places[index] for index in indices]
        if len({max(array.shape) for array, _ in chosen}) > 1:
            raise UserError(UNEQUAL_LENGTHS)
        for start in range(0, max(chosen[0][0].shape), BLOCK):
            yield np.stack([_rows(array, start, start + BLOCK)[column] for array, column in chosen])

    return Contents(mark_spectra(channels), read, rpm=speeds.pop() if len(speeds) == 1 else None)


def text_of(value: Any) -> str | None:
    """A string, bytes, or a short array of either, as text with commas between its items."""
    items = np.ravel(value).tolist() if np.asarray(value).size <= _MOST_CHANNELS else []
    if not items or not all(isinstance(item, str | bytes) for item in items):
        return None
    return ",".join(item.decode(errors="replace") if isinstance(item, bytes) else item for item in items)


def _is_timeline(array: Any) -> bool:
    return array.dtype.kind in "Mm" and _width(array) == 1


def _check_unstacked(arrays: dict[str, Any]) -> None:
    """An array of words or small numbers may say which sensor each sample of another, as long, is from."""
    lengths = [max(array.shape) for array in arrays.values() if _width(array)]
    for name, array in arrays.items():
        if array.dtype.kind not in "iuUS" or _width(array) != 1 or lengths.count(max(array.shape)) < 2:
            continue
        head, numeric = _rows(array, 0, HEAD)[0].tolist(), array.dtype.kind in "iu"
        if not is_key(_leaf(name), head, numeric=numeric):
            continue
        for start in range(0, max(array.shape), BLOCK):
            cells = _rows(array, start, start + BLOCK)[0]
            if len(others := cells[cells != head[0]]):
                raise stacked(repr(name), head[0], others[0].item())


def _describe(name: str, head: np.ndarray, unit: str) -> Channel:
    """A unit in a variable's own name comes before one that it shares with others."""
    channel = describe_column(name, head)
    return (
        channel if channel.role == "signal" and acceleration(channel.unit) else describe_column(name, head, unit=unit)
    )


def _width(array: Any) -> int:
    """The channels in an array; none if it is a setting, or has too many dimensions."""
    length = max((*array.shape, 1))
    width = int(np.prod(array.shape)) // length
    return width if length >= SHORTEST_SIGNAL and width in (1, *array.shape) and width <= _MOST_CHANNELS else 0


def _by_column(units: tuple[str, ...], width: int) -> list[str]:
    listed = [plain_unit(unit) for text in units for unit in re.split("[,;]", text)]
    if len(units) == 1 and len(listed) == width:
        return listed
    return [" or ".join(dict.fromkeys(unit for unit in listed if len(listed) == 1 or unit not in SECONDS))] * width


def _attached(setting: str, arrays: list[str]) -> str:
    """`acc_unit` or `unit_acc` beside `acc` is that array's own, like the attribute `acc.unit`."""
    for owner in sorted(filter(None, arrays), key=len, reverse=True):
        key = setting.removeprefix(f"{owner}_").removesuffix(f"_{owner}")
        if key != setting:
            return f"{owner}.{key}"
    return setting


def _rows(array: Any, start: int, stop: int) -> np.ndarray:
    """(channels, samples), where time runs along the array's longest side."""
    along = int(np.argmax(array.shape))
    piece = np.moveaxis(array[(slice(None),) * along + (slice(start, stop),)], along, -1)
    return epoch_seconds(piece.reshape(-1, piece.shape[-1]))


def _nearest(settings: dict[str, Any], name: str, arrays: list[str]) -> tuple[Any, ...]:
    """The different values on the array itself, or else in the innermost struct around it that has any.

    What stands on another array, or in a struct with only other arrays, is theirs.
    """
    own = _scopes(name)
    foreign = {scope for other in arrays for scope in _scopes(other)} - set(own) if settings else set()
    usable = {key: value for key, value in settings.items() if foreign.isdisjoint(_scopes(key))}
    for scope in own:
        if found := {value for key, value in usable.items() if scope in _scopes(key)}:
            return tuple(sorted(found))
    return ()


def _scopes(name: str) -> list[str]:
    """`a.b`, `a`, and the file."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(len(parts), -1, -1)]


def _leaf(name: str) -> str:
    return name.rpartition(".")[2]

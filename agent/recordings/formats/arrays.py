"""Files of named arrays: which are signals, and which of the small ones state the rate, the unit or the speed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from agent.recordings.formats.contents import (
    BLOCK,
    UNEQUAL_LENGTHS,
    Contents,
    describe_column,
    mark_spectra,
    stated_rate,
)
from models.errors import UserError

SHORTEST_SIGNAL = 16  # samples; shorter arrays are settings
_MOST_CHANNELS = 256  # in one array
_HEAD = 8192


def contents_of(variables: dict[str, Any]) -> Contents:
    """Take dotted names with their strings and arrays. An array needs only `shape`, `dtype` and slicing."""
    arrays = {name: value for name, value in variables.items() if not isinstance(value, str)}
    arrays = {name: array for name, array in arrays.items() if array.dtype.kind in "iufc"}
    numbers = {name: float(np.ravel(array)[0].real) for name, array in arrays.items() if np.prod(array.shape) == 1}
    rates = {name: rate for name, number in numbers.items() if (rate := stated_rate(_leaf(name), number))}
    units = {name: text for name, text in variables.items() if isinstance(text, str) and _is_unit(name)}
    speeds = {number for name, number in numbers.items() if name.lower().endswith("rpm") and 0 < number < np.inf}

    channels, places = [], []
    for name, array in arrays.items():
        width = int(np.prod(array.shape)) // max((*array.shape, 1))
        if max((*array.shape, 1)) < SHORTEST_SIGNAL or width not in (1, *array.shape) or width > _MOST_CHANNELS:
            continue
        head, unit = _rows(array, 0, _HEAD), _nearest(units, name)
        for column in range(width):
            channel = describe_column(_leaf(name), head[column], unit=unit[0] if len(unit) == 1 else "")
            full_name = name if width == 1 or not name else f"{name}:{column + 1}"
            channels.append(replace(channel, name=full_name, rates=_nearest(rates, name)))
            places.append((array, column))

    def read(indices: list[int]) -> Iterator[np.ndarray]:
        chosen = [places[index] for index in indices]
        if len({max(array.shape) for array, _ in chosen}) > 1:
            raise UserError(UNEQUAL_LENGTHS)
        for start in range(0, max(chosen[0][0].shape), BLOCK):
            yield np.stack([_rows(array, start, start + BLOCK)[column] for array, column in chosen])

    channels = mark_spectra(channels, [max(array.shape) for array, _ in places])
    return Contents(channels, read, rpm=speeds.pop() if len(speeds) == 1 else None)


def _rows(array: Any, start: int, stop: int) -> np.ndarray:
    """(channels, samples), where time runs along the array's longest side."""
    along = int(np.argmax(array.shape))
    piece = np.moveaxis(array[(slice(None),) * along + (slice(start, stop),)], along, -1)
    return piece.reshape(-1, piece.shape[-1])


def _nearest(settings: dict[str, Any], name: str) -> tuple[Any, ...]:
    """The different values in the innermost struct around `name` that has any."""
    scope = name
    while scope:
        scope = scope.rpartition(".")[0]
        if found := {value for key, value in settings.items() if key.startswith(f"{scope}." if scope else "")}:
            return tuple(sorted(found))
    return ()


def _leaf(name: str) -> str:
    return name.rpartition(".")[2]


def _is_unit(name: str) -> bool:
    return _leaf(name).lower() in ("unit", "units", "eu", "yunit", "y_unit")

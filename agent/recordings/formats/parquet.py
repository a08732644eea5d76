"""A Parquet table with a row for each sample, through pyarrow."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from agent.recordings.formats.contents import (
    BLOCK,
    HEAD,
    Channel,
    Contents,
    describe_column,
    describe_stamps,
    describe_text,
    mark_spectra,
    settings_of,
)
from agent.recordings.formats.stacking import is_key, stacked
from agent.recordings.spelling import SECONDS
from agent.recordings.timing.stamps import CLOCK, clock_period, clock_seconds
from models.errors import UserError


def read(path: Path) -> Contents:
    with ParquetFile(path) as file:
        schema, head = file.schema_arrow, next(file.iter_batches(HEAD), None)
    if head is None:
        raise UserError("the file holds no samples")
    channels = [_describe(field, column, schema.metadata) for field, column in zip(schema, head.columns, strict=True)]
    keys = {name: head[name][0].as_py() for name in schema.names if _is_key(name, head[name])}
    _check_keys(head, keys)

    def read_columns(indices: list[int]) -> Iterator[np.ndarray]:
        names = [schema.names[index] for index in indices]
        with ParquetFile(path) as file:
            for batch in file.iter_batches(BLOCK, columns=list({*names, *keys})):
                _check_keys(batch, keys)
                yield np.stack([_numbers(batch[name]) for name in names])

    return Contents(mark_spectra(channels), read_columns)


def _describe(field: Any, head: Any, inherited: dict[bytes, bytes] | None) -> Channel:
    if pa.types.is_timestamp(field.type) or pa.types.is_duration(field.type):
        return describe_stamps(field.name, _numbers(head))
    if _holds_stamps(head):
        return describe_stamps(field.name, _numbers(head), period=clock_period(head[0].as_py()))
    if not (pa.types.is_integer(field.type) or pa.types.is_floating(field.type)):
        return describe_text(field.name)
    metadata = (inherited or {}) | (field.metadata or {})
    rates, unit = settings_of({k.decode(errors="replace"): v.decode(errors="replace") for k, v in metadata.items()})
    channel = describe_column(field.name, _numbers(head))
    if channel.role == "time" and unit in SECONDS:
        return describe_column(field.name, _numbers(head), unit=unit)
    return replace(channel, rates=rates, unit=channel.unit or unit) if channel.role == "signal" else channel


def _numbers(column: Any) -> np.ndarray:
    if pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type):
        return column.cast(pa.int64()).to_numpy(zero_copy_only=False) * SECONDS[column.type.unit]
    if _is_worded(column.type):
        return np.array([clock_seconds(cell or "") for cell in column.to_pylist()])
    return column.to_numpy(zero_copy_only=False)


def _is_worded(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _holds_stamps(head: Any) -> bool:
    return _is_worded(head.type) and all(CLOCK.search(cell or "") for cell in head.to_pylist())


def _is_key(name: str, head: Any) -> bool:
    worded = _is_worded(head.type)
    kind = head.type.value_type if pa.types.is_dictionary(head.type) else head.type
    if not (worded or pa.types.is_integer(kind)) or _holds_stamps(head):
        return False
    return is_key(name, ["" if cell is None else cell for cell in head.to_pylist()], numeric=not worded)


def _check_keys(batch: Any, keys: dict[str, object]) -> None:
    for name, first in keys.items():
        if others := [key for key in batch[name].unique().to_pylist() if key not in (first, None)]:
            raise stacked(repr(name), first, others[0])

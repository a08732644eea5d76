"""What every stored struct is built from: a base that refuses unknown fields, and arrays that say what they hold."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

Dtype = Literal["float16", "float32", "float64", "uint8", "uint32", "int64"]


class CheckpointError(ValueError):
    """Stored state that this release cannot take up."""


class Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Give a field no default: one that is missing must be refused, as one that is unknown is."""


class StoredArray(Stored, frozen=True):
    dtype: Dtype
    shape: dict[str, int]  # each dimension's name and length, the outermost first
    content: bytes  # little-endian


class StoredTable(Stored, frozen=True):
    """Rows of numbers whose columns each mean something else."""

    dtype: Dtype
    columns: tuple[str, ...]
    content: bytes  # little-endian, row after row


def store_array(array: np.ndarray, dtype: Dtype, *dimensions: str) -> StoredArray:
    return StoredArray(dtype, dict(zip(dimensions, array.shape, strict=True)), _to_bytes(array, dtype))


def load_array(stored: StoredArray, *dimensions: str) -> np.ndarray:
    if tuple(stored.shape) != dimensions:
        raise CheckpointError(f"an array has the dimensions {tuple(stored.shape)}, not {dimensions}")
    return _from_bytes(stored.content, stored.dtype).reshape(tuple(stored.shape.values()))


def store_table(rows: np.ndarray, dtype: Dtype, columns: Sequence[str]) -> StoredTable:
    """`rows` is (rows, columns)."""
    return StoredTable(dtype, tuple(columns), _to_bytes(rows.reshape(len(rows), len(columns)), dtype))


def load_table(stored: StoredTable, columns: Sequence[str]) -> np.ndarray:
    """The rows, with their columns in the order that is asked for."""
    if sorted(stored.columns) != sorted(columns):
        raise CheckpointError(f"a table has the columns {stored.columns}, not {tuple(columns)}")
    rows = _from_bytes(stored.content, stored.dtype).reshape(-1, len(columns))
    return rows.take([stored.columns.index(column) for column in columns], axis=1)


def _to_bytes(array: np.ndarray, dtype: Dtype) -> bytes:
    return array.astype(np.dtype(dtype).newbyteorder("<"), copy=False).tobytes()


def _from_bytes(content: bytes, dtype: Dtype) -> np.ndarray:
    return np.frombuffer(content, np.dtype(dtype).newbyteorder("<")).astype(dtype)

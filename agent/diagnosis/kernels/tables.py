"""Keeps the tables that depend on a length alone. A plant of many speeds has many lengths."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar

Table = TypeVar("Table")

_SHORT = 2**16  # samples


def kept_by_length(make: Callable[..., Table]) -> Callable[..., Table]:
    """Many short ones are kept, and only a few of the long ones, which take megabytes."""
    short, long = lru_cache(maxsize=256)(make), lru_cache(maxsize=8)(make)

    @wraps(make)
    def table(length: int, *more: Any) -> Table:
        return (short if length <= _SHORT else long)(length, *more)

    return table

"""NumPy's .npy and .npz, never unpickled."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from agent.recordings.formats.arrays import contents_of, text_of
from agent.recordings.formats.contents import Contents
from models.errors import UserError


@dataclass(frozen=True)
class _OnDisk:
    """Mapped anew for each slice, so that the pages already read are given back."""

    path: Path
    field: str
    shape: tuple[int, ...]
    dtype: np.dtype

    def __getitem__(self, where: Any) -> np.ndarray:
        array = np.load(self.path, mmap_mode="r")
        return np.array((array[self.field] if self.field else array)[where])


def read(path: Path) -> Contents:
    try:
        return _read(path)
    except ValueError as error:
        if "object" not in str(error).lower():
            raise
        raise UserError("it holds Python objects, which are never unpickled: save plain arrays") from None


def _read(path: Path) -> Contents:
    loaded = np.load(path, mmap_mode="r")
    if not isinstance(loaded, np.ndarray):
        with loaded:
            return contents_of({name: text_of(value) or value for name, value in loaded.items()})
    fields = {name: loaded[name] for name in loaded.dtype.names} if loaded.dtype.names else {"": loaded}
    return contents_of({name: _OnDisk(path, name, a.shape, a.dtype) for name, a in fields.items() if a.size > 1})

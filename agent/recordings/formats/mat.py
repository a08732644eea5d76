"""MATLAB files, with their structs and cells flattened to dotted names. Only v7.3, which is HDF5, can be streamed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agent.recordings.formats.arrays import contents_of, text_of
from agent.recordings.formats.contents import Contents

_DEEPEST = 16  # levels of nesting; HDF5 links can form a loop


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        start = file.read(1024)
    if b"\x89HDF" in (start[:4], start[512:516]):  # MATLAB puts a header of its own first
        import h5py

        return contents_of(dict(_flatten_hdf5(h5py.File(path), ())))

    from scipy.io import loadmat

    variables = loadmat(path, simplify_cells=True, appendmat=False)
    return contents_of(dict(_flatten({name: value for name, value in variables.items() if name[:2] != "__"}, ())))


def _flatten(value: Any, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, str | np.ndarray) and (text := text_of(value)) is not None:
        yield ".".join(names), text
        return
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        value = dict(enumerate(value, 1)) if isinstance(value, list) else dict(enumerate(value.flat, 1))
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _flatten(member, (*names, str(name)))
    else:
        yield ".".join(names), np.asarray(value)


def _flatten_hdf5(node: Any, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    import h5py

    if len(names) > _DEEPEST or node is None or node.attrs.get("MATLAB_empty"):
        return
    for key in (key for key in node.attrs if not key.startswith("MATLAB_")):
        yield ".".join((*names, key)), text_of(node.attrs[key]) or np.asarray(node.attrs[key])
    if isinstance(node, h5py.Group):
        for name in (name for name in node if not name.startswith("#")):
            yield from _flatten_hdf5(node.get(name), (*names, name))
    elif h5py.check_ref_dtype(node.dtype):
        for number, reference in enumerate(np.ravel(node), 1):
            yield from _flatten_hdf5(node.file[reference], (*names, str(number)))
    elif node.attrs.get("MATLAB_class") in (b"char", "char"):
        yield ".".join(names), "".join(map(chr, np.ravel(node)))
    elif h5py.check_string_dtype(node.dtype):
        yield ".".join(names), text_of(node[()]) or ""
    elif node.dtype.names and node.ndim == 1 and "imag" not in node.dtype.names:
        yield from ((".".join((*names, field)), node[field]) for field in node.dtype.names)
    else:
        yield ".".join(names), node

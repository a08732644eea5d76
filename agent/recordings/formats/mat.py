"""MATLAB files, with their structs and cells flattened to dotted names. Only v7.3, which is HDF5, can be streamed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agent.recordings.formats.arrays import contents_of
from agent.recordings.formats.contents import Contents

_DEEPEST = 16  # levels of nesting; HDF5 links can form a loop


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        is_hdf5 = file.read(10).startswith((b"MATLAB 7.3", b"\x89HDF"))
    if is_hdf5:
        import h5py

        return contents_of(dict(_flatten_hdf5(h5py.File(path), ())))

    from scipy.io import loadmat

    variables = loadmat(path, simplify_cells=True, appendmat=False)
    return contents_of(dict(_flatten({name: value for name, value in variables.items() if name[:2] != "__"}, ())))


def _flatten(value: Any, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        value = dict(enumerate(value, 1)) if isinstance(value, list) else dict(enumerate(value.flat, 1))
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _flatten(member, (*names, str(name)))
    else:
        yield ".".join(names), value if isinstance(value, str) else np.asarray(value)


def _flatten_hdf5(node: Any, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    import h5py

    if len(names) > _DEEPEST or node is None or node.attrs.get("MATLAB_empty"):
        return
    if isinstance(node, h5py.Group):
        for name in (name for name in node if not name.startswith("#")):
            yield from _flatten_hdf5(node.get(name), (*names, name))
    elif h5py.check_ref_dtype(node.dtype):
        for number, reference in enumerate(np.ravel(node), 1):
            yield from _flatten_hdf5(node.file[reference], (*names, str(number)))
    elif node.attrs.get("MATLAB_class") in (b"char", "char"):
        yield ".".join(names), "".join(map(chr, np.ravel(node)))
    else:
        yield ".".join(names), node

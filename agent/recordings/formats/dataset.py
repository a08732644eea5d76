"""One recording of a dataset built by `bearing-datasets`, addressed as the dataset's folder followed by its id."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from agent.recordings.formats.contents import Channel, Contents
from models.errors import UserError


def is_dataset(folder: Path) -> bool:
    return (folder / "metadata.parquet").is_file() and (folder / "manifest.json").is_file()


def import_package() -> Any:
    try:
        import bearing_datasets
    except ModuleNotFoundError:
        raise UserError("built datasets need an extra: pip install 'bearingwatch[datasets]'") from None
    return bearing_datasets


@lru_cache(maxsize=4)
def open_dataset(folder: Path) -> tuple[Any, dict[str, list[dict[str, Any]]]]:
    """The package's dataset, and the rows of its metadata for each recording."""
    dataset = import_package().Dataset(folder)
    recordings: dict[str, list[dict[str, Any]]] = {}
    for row in dataset.metadata().to_dict("records"):
        recordings.setdefault(row["recording_id"], []).append(row)
    return dataset, recordings


def read(folder: Path, recording: str) -> Contents:
    dataset, recordings = open_dataset(folder)
    if not (rows := recordings.get(recording)):
        raise UserError(f"the dataset {dataset.name} has no such recording")
    # Volts become g where the sensor's sensitivity is known.
    units = ["g" if str(row.get("sensitivity")).endswith("V/g") else None for row in rows]

    def read_channels(indices: list[int]) -> Iterator[np.ndarray]:
        yield np.stack([dataset.signal(rows[index]["signal_id"], unit=units[index]) for index in indices])

    channels = [
        Channel(row["channel"], unit=unit or row.get("unit", ""), rates=(float(row["fs"]),))
        for row, unit in zip(rows, units, strict=True)
    ]
    return Contents(channels, read_channels)

"""Datasets that the optional `bearing-datasets` package has downloaded and built."""

import math
from pathlib import Path
from typing import Any

from agent.config.fields import parse_time
from agent.recordings.entry import Entry
from agent.recordings.formats.dataset import import_package, open_dataset
from models.errors import UserError
from simulator.datasets.lives import UNDATED
from simulator.datasets.ottawa import ENCODER_PULSES

_LABELS = {"normal": "healthy", "inner": "inner_race", "outer": "outer_race", "rolling_element": "ball", "cage": "cage"}


def locate(name: str) -> Path:
    try:
        return import_package().open(name).path
    except (FileNotFoundError, ValueError) as error:
        raise UserError(str(error)) from None


def entries(folder: Path) -> list[Entry]:
    """Every accelerometer's signals. An entry's path is the dataset's folder, then the id of the recording."""
    dataset, recordings = open_dataset(folder)
    rows = [row for rows in recordings.values() for row in rows]
    found = [_entry(folder, dataset.name, row) for row in rows if row.get("quantity", "acceleration") == "acceleration"]
    if not found:
        raise UserError(f"the dataset {dataset.name} holds no acceleration")
    return found


def _entry(folder: Path, name: str, row: dict[str, Any]) -> Entry:
    ottawa, life = name == "ottawa_2018", "run_id" in row and "time_s" in row
    return Entry(
        folder / row["recording_id"],
        source=f"{name}/{row['recording_id']}",
        channel=row["channel"],
        rate=float(row["fs"]),
        rpm=_number(row, "speed_rpm") if row.get("speed_profile", "constant") in ("constant", "unknown") else None,
        tacho="encoder" if ottawa else None,
        pulses=ENCODER_PULSES if ottawa else None,
        bearing=_bearing(row),
        label=_label(row),
        rig="ottawa" if ottawa else name.replace("_", "-"),
        specimen=str(row["bearing_id"]) if row.get("bearing_id", "unknown") != "unknown" else None,
        sensor=f"{name}/{row['run_id']}/{row['channel']}" if life else None,
        time=_time(row) if life else None,
        note=str(row["native_label"]),
    )


def _label(row: dict[str, Any]) -> str | None:
    """A fault elsewhere in the machine says nothing of the bearing at this sensor."""
    labels = [_LABELS.get(fault) for fault in row["fault_type"].split("+")]
    if None in labels or not (labels == ["healthy"] or row.get("sensor_at_fault", True)):
        return None
    return labels[0] if len(set(labels)) == 1 else "combined"


def _bearing(row: dict[str, Any]) -> str | None:
    """The geometry that has the row's defect orders."""
    outer, inner, spin = (_number(row, name) for name in ("bpfo", "bpfi", "bsf"))
    if not (outer and inner and spin and inner > outer):
        return None
    tilt = (inner - outer) / (inner + outer)
    ratio = max((1 - tilt**2) / (2 * spin), tilt)
    return f"{round(inner + outer)}/{ratio:.5f}/1/{math.degrees(math.acos(tilt / ratio)):.1f}"


def _time(row: dict[str, Any]) -> float:
    try:
        return parse_time(str(row["measured_at"]))
    except (KeyError, UserError):
        return UNDATED + (_number(row, "time_s") or 0.0)


def _number(row: dict[str, Any], name: str) -> float | None:
    """A column of numbers may say `unknown`."""
    try:
        return number if math.isfinite(number := float(row[name])) else None
    except (KeyError, ValueError):
        return None

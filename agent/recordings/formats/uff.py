"""Dataset 58 of the Universal File Format, as text or binary, through pyuff. A channel is read whole."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyuff

from agent.config.units import plain_unit
from agent.recordings.formats.contents import UNEQUAL_LENGTHS, Channel, Contents
from agent.recordings.spelling import SECONDS
from agent.recordings.timing.clock import fit_clock, roundest
from models.errors import UserError

_TIME_RESPONSE, _UNSTATED, _FREQUENCY = 1, 0, 18  # codes of the standard


def read(path: Path) -> Contents:
    with path.open("rb") as raw:
        raw.seek(max(path.stat().st_size - 512, 0))
        if not raw.read().rstrip(b" \r\n\0\x1a").endswith(b"    -1"):
            raise UserError("the file is truncated: its last dataset has no end")
    file = pyuff.UFF(str(path))
    numbers = [int(number) for number in np.flatnonzero(file.get_set_types() == 58)]

    def read_channels(indices: list[int]) -> Iterator[np.ndarray]:
        functions = [file.read_sets(numbers[index]) for index in indices]
        for function in functions:
            if len(function["data"]) < function["num_pts"]:
                raise UserError(
                    f"the file is truncated: it has {len(function['data'])} of {function['num_pts']} samples"
                )
        if len({function["num_pts"] for function in functions}) > 1:
            raise UserError(UNEQUAL_LENGTHS)
        yield np.stack([function["data"][: function["num_pts"]] for function in functions])

    return Contents([_describe(file, number) for number in numbers], read_channels)


def _describe(file: Any, number: int) -> Channel:
    header = file.read_sets(number, header_only=True)
    name = next((header[key] for key in ("id1", "rsp_ent_name") if header[key] not in ("", "NONE")), "")
    x_unit = plain_unit(header["abscissa_axis_units_lab"])
    timed = header["func_type"] in (_TIME_RESPONSE, _UNSTATED) and header["abscissa_spec_data_type"] != _FREQUENCY
    if not timed or x_unit.endswith("hz"):
        return Channel(name, "spectrum")
    step = header["abscissa_inc"] if header["abscissa_spacing"] else _even_step(file.read_sets(number)["x"])
    rates = (roundest(1 / step / SECONDS.get(x_unit, 1)),) if step and step > 0 else ()
    return Channel(name, unit=plain_unit(header["ordinate_axis_units_lab"]), rates=rates)


def _even_step(times: np.ndarray) -> float | None:
    clock = fit_clock(times, seconds=None)
    unbroken = clock.gives_rate and np.diff(times).max() <= clock.step + clock.slack
    return clock.step if unbroken else None

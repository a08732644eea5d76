"""National Instruments' TDMS, through npTDMS."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from agent.config.units import plain_unit
from agent.recordings.formats.contents import (
    BLOCK,
    HEAD,
    UNEQUAL_LENGTHS,
    Channel,
    Contents,
    describe_column,
    epoch_seconds,
    in_blocks,
    mark_spectra,
    settings_of,
)
from agent.recordings.spelling import SECONDS
from agent.recordings.timing.clock import roundest
from models.errors import UserError

log_manager.set_level("ERROR")  # what it would warn of is refused below


def read(path: Path) -> Contents:
    with TdmsFile.open(path) as file:
        if file.file_status.incomplete_final_segment or not file.groups():
            raise UserError("the file is truncated: its last segment is incomplete")
        found = [(group, channel) for group in file.groups() for channel in group.channels() if len(channel)]
        channels = [_describe(channel, {**file.properties, **group.properties}) for group, channel in found]
        channels = mark_spectra([replace(each, table=len(c)) for each, (_, c) in zip(channels, found, strict=True)])
        places = [(group.name, channel.name, len(channel)) for group, channel in found]

    def read_channels(indices: list[int]) -> Iterator[np.ndarray]:
        if len({places[index][2] for index in indices}) > 1:
            raise UserError(UNEQUAL_LENGTHS)
        streams = [in_blocks(_chunks(path, *places[index][:2]), BLOCK) for index in indices]
        return map(np.stack, zip(*streams, strict=True))

    return Contents(channels, read_channels)


def _chunks(path: Path, group: str, name: str) -> Iterator[np.ndarray]:
    """A channel in the pieces that it was written in, which is as little as npTDMS will read."""
    with TdmsFile.open(path) as file:
        for chunk in file[group][name].data_chunks():
            yield epoch_seconds(chunk[:])


def _describe(channel: Any, inherited: dict[str, Any]) -> Channel:
    name, properties = f"{channel.group_name}/{channel.name}", inherited | channel.properties
    if channel.dtype.kind not in "iufcM":
        return Channel(name, "text")
    x_unit = plain_unit(str(properties.get("wf_xunit_string", "s")))
    if x_unit.endswith("hz") or "freq" in str(properties.get("wf_xname")).lower():
        return Channel(name, "spectrum")

    rates, unit = settings_of(properties)
    unit = "s" if channel.dtype.kind == "M" else plain_unit(unit)
    described = describe_column(channel.name, epoch_seconds(channel.read_data(0, HEAD)), unit=unit)
    step = properties.get("wf_increment")
    if isinstance(step, int | float) and 0 < step != 1:  # LabVIEW writes 1 where it was given no timing
        rates = (roundest(1 / step / SECONDS.get(x_unit, 1)),)
    return replace(described, name=name, rates=rates)

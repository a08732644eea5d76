"""One sensor's JSON frames, as they would be sent to Kafka: one frame, a list of them, or one to a line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from agent.config import limits
from agent.config.sensors import SensorConfig
from agent.core.cutting.continuity import Continuity
from agent.core.frames.decode import Decoder
from agent.core.frames.frame import Frame
from agent.core.frames.rejected import Rejected
from agent.recordings.formats.contents import Channel, Contents
from agent.recordings.spelling import open_text
from agent.recordings.timing.stretches import Gap
from models.errors import UserError

_LARGEST = 2**28  # bytes


def read(path: Path) -> Contents:
    documents = _documents(path)
    frames = list(_decoded(documents))
    for field in ("sensor", "rate", "unit", "axes"):
        if len(values := list(dict.fromkeys(getattr(frame, field) for frame in frames))) > 1:
            raise UserError(
                f"the frames differ in `{field}`, as {values[0]!r:.40} and {values[1]!r:.40} do: "
                "give each kind a file of its own"
            )
    first = frames[0]
    rates = (first.rate,) if documents[0].get("rate") else ()
    unit = "" if first.unit == "raw" else first.unit
    counts = not unit and not any((frame.samples % 1).any() for frame in frames)
    channels = [Channel(axis, unit=unit, rates=rates, counts=counts) for axis in first.axes]
    speeds = [frame.rpm for frame in frames if frame.rpm is not None]
    has_speed = len(set(speeds)) > 1 and len(speeds) == len(frames)

    def read_axes(indices: list[int]) -> Iterator[np.ndarray | Gap]:
        continuity = Continuity()
        for frame in frames:
            pause = frame.time - continuity.expected if frame.timed else 0.0
            placed = rates and (frame.timed or frame.sequence is not None)
            step = continuity.place(frame) if placed else "next"
            if step in ("gap", "restart"):
                yield Gap(max(pause, 0.0))
            if step not in ("repeat", "out_of_order"):
                yield np.vstack([frame.samples, np.full(frame.samples.shape[1], frame.rpm or 0.0)])[indices]

    if has_speed:
        return Contents([*channels, Channel("rpm", "speed")], read_axes, together=len(channels))
    return Contents(channels, read_axes, rpm=speeds[0] if speeds else None, together=len(channels))


def _documents(path: Path) -> list[Any]:
    if path.stat().st_size > _LARGEST:
        raise UserError(f"JSON is read only up to {_LARGEST // 2**20} MiB: divide the file")
    with open_text(path) as file:
        text = file.read()
    try:
        whole = msgspec.json.decode(text)
    except msgspec.DecodeError:
        try:
            return msgspec.json.Decoder().decode_lines(text)
        except msgspec.DecodeError as error:
            raise UserError(f"this is neither JSON nor JSON lines: {error}") from None
    return whole if isinstance(whole, list) and whole and isinstance(whole[0], dict) else [whole]


def _decoded(documents: list[Any]) -> Iterator[Frame]:
    config = SensorConfig(rate=limits.LOWEST_RATE)  # stands in until the user gives the rate
    decoder = Decoder([config], log_unused=True)
    for number, document in enumerate(documents, 1):
        try:
            yield decoder.decode(b"file", msgspec.json.encode(document), [], 0)
        except Rejected as error:
            raise UserError(f"JSON is read only as frames, and item {number} is none: {error}") from None

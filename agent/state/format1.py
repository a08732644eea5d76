"""Format 1 of a record, as it was released. Users hold such records, so never change this description."""

from typing import Any, Literal

import numpy as np

from agent.state.schema import Stored

Array = tuple[str, list[int], bytes]  # NumPy's name for the type, the shape, and the content


class Place(Stored, frozen=True):
    """All of a record's head."""

    topic: str
    home: int
    since: int
    records: int
    offsets: dict[int, int]
    newest: int
    overdue: float
    silent: bool
    scattered: bool


class Continuity(Stored, frozen=True):
    time: float | None
    expected: float
    sequence: int | None
    jitter: float
    doubted: int
    interval: float
    rests: list[float]
    unbroken: float
    seen: list[int]


class Windower(Stored, frozen=True):
    rate: float
    target: float
    window: int
    origin: int
    held: Array  # (axes, samples)
    start: int
    cut: int


class Stretch(Stored, frozen=True):
    number: int
    start: float
    rate: float
    unit: Literal["g", "raw"]
    axes: tuple[str, ...]
    age: float
    burst: int
    end: float
    length: int
    look_start: int
    chunks: list[Array]  # each (axes, samples)
    speeds: list[tuple[float, float]]  # a frame's centre, in samples from the look's start, and its rpm
    full_scale: float | None
    windower: Windower | None
    voting: int


class Cutter(Stored, frozen=True):
    stretch: Stretch | None
    rest: float | None


class Checkpoint(Stored, frozen=True):
    id: str
    continuity: Continuity
    cutter: Cutter
    vote: list[tuple[Array, Array, Array]]  # windows, logits and embeddings, each (axes, windows, ...)

    # Plain MessagePack values, for `agent.state.diagnosis.migrate`.
    machine: dict[str, Any]
    model: str | None
    axes: dict[str, dict[str, Any]]
    status: tuple[str, str | None, str | None]
    trend: dict[str, Any]


def unpack(array: Array) -> np.ndarray:
    dtype, shape, content = array
    return np.frombuffer(content, dtype).reshape(shape).copy()

"""One row of a manifest: a file, and what is known about the recording in it."""

from dataclasses import dataclass
from pathlib import Path

from agent.config.units import StatedUnit


@dataclass(frozen=True)
class Entry:
    path: Path
    source: str = ""  # the path as the user wrote it
    channel: str | None = None  # a name or a number; for axes, several between commas, each as `name` or `axis=name`
    rate: float | None = None
    unit: StatedUnit | None = None
    scale: float | None = None  # `unit` for each stored count
    rpm: float | None = None
    rpm_range: tuple[float, float] | None = None  # what `rpm` gives if it is a range
    speed: Path | None = None  # a table of seconds and rpm, where the speed changes
    tacho: str | None = None  # a channel of rpm or, with `pulses`, of an encoder
    pulses: int | None = None  # for each turn of the shaft
    bearing: str | None = None
    label: str | None = None
    rig: str | None = None
    specimen: str | None = None
    sensor: str | None = None
    machine: str | None = None  # the sensors of one machine hear each other
    time: float | None = None  # epoch seconds of the first sample
    note: str | None = None

    @property
    def name(self) -> str:
        return self.source or str(self.path)

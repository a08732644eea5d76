"""A frame: one sensor's consecutive samples, as the core takes them."""

from dataclasses import dataclass

import numpy as np

from agent.config.units import Unit


@dataclass(slots=True)
class Frame:
    """It is never changed. Freezing it would make it three times as slow to build."""

    sensor: str
    time: float  # epoch seconds of the first sample
    rate: float
    samples: np.ndarray  # float32 (axes, samples)
    unit: Unit = "raw"
    rpm: float | None = None
    sequence: int | None = None
    axes: tuple[str, ...] = ("",)  # a single axis has no name
    full_scale: float | None = None  # known only for samples that came as integers
    timed: bool = True  # false where `time` is only when the frame was sent

    @property
    def duration(self) -> float:
        return self.samples.shape[1] / self.rate

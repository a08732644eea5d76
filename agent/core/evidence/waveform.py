"""A waveform: one look's signal on all axes, with what was made of it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from agent.core.cutting.cutter import Looks, Stretch
from agent.diagnosis.verdict import Verdict

Moment = Literal["now", "alarm", "healthy"]


@dataclass(frozen=True, eq=False)
class Waveform:
    time: float  # stream time of the first sample
    rate: float
    unit: Literal["g", "raw"]
    axes: tuple[str, ...]  # a single axis has no name
    samples: np.ndarray  # float32 (axes, samples)
    speeds: np.ndarray | None  # as in `Look`
    verdict: Verdict  # the sensor's, once it had seen this
    whole: bool = True  # false for a look that is still open

    @classmethod
    def of(cls, piece: Looks, verdict: Verdict) -> "Waveform":
        first = piece.looks[0]
        start = piece.mark.time - len(first.samples) / first.rate
        return cls(start, first.rate, first.unit, piece.axes, piece.samples, first.speeds, verdict)

    @classmethod
    def so_far(cls, stretch: Stretch | None, verdict: Verdict) -> "Waveform | None":
        """The open look, if there is one."""
        if not (stretch and stretch.chunks):
            return None
        start = stretch.mark(stretch.look_start).time
        samples = np.concatenate(stretch.chunks, axis=1)
        speeds = np.array(stretch.speeds, np.float64) if stretch.speeds else None
        return cls(start, stretch.rate, stretch.unit, stretch.axes, samples, speeds, verdict, whole=False)

    @property
    def seconds(self) -> float:
        return self.samples.shape[1] / self.rate

    @property
    def rpm(self) -> float | None:
        """The mean of what the frames stated."""
        return None if self.speeds is None else float(self.speeds[:, 1].mean())

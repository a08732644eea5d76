"""An unbroken stretch of samples to fixed windows at a model's rate, the same however the stretch is framed."""

from dataclasses import dataclass, field

import numpy as np

from agent.core.cutting.polyphase import convert
from models.card import Lowpass
from models.resampling import conversion

MOST_UPSAMPLING = 16  # beyond this a window would be all interpolation

_SMALL = 2048  # samples, over all axes


@dataclass
class Windower:
    """Filters causally, so that a window is ready as soon as its last sample has come.

    Output sample `m` always comes from the same input samples and taps, counted from the origin,
    which leaves no room for seams or drift.
    """

    rate: float
    target: float
    window: int
    origin: int  # the stretch's sample at which the first window starts
    chunks: list[np.ndarray]  # each (axes, samples); they end with all that later windows need
    start: int  # of what is needed, from the origin; a multiple of `down`, so that the filter keeps its phase
    end: int  # of the samples so far, from the origin
    cut: int = 0  # windows so far
    _ratio: tuple[int, int] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        plan = conversion(self.rate, self.target)
        self._ratio = plan.up, plan.down

    @classmethod
    def open(
        cls, first: np.ndarray, origin: int, *, rate: float, target: float, window: int, lowpass: Lowpass
    ) -> "Windower":
        """Start where the samples `first` (axes, samples) begin. They are not consumed."""
        plan = conversion(rate, target, lowpass)
        lead = -(-plan.history // plan.down) * plan.down
        # Filled with the first value, since zeros would turn an offset into a step.
        return cls(rate, target, window, origin, [np.repeat(first[:, :1], lead, axis=1)], start=-lead, end=0)

    def held(self) -> np.ndarray:
        """The samples (axes, n) that later windows need. The chunks are joined only now, and stay so."""
        if len(self.chunks) > 1:
            self.chunks = [np.concatenate(self.chunks, axis=1)]
        joined = self.chunks[0]
        return joined[:, joined.shape[1] - (self.end - self.start) :]

    def end_of(self, windows: int) -> int:
        """The stretch's length once the first `windows` windows are complete."""
        up, down = self._ratio
        return self.origin - (-windows * self.window * down // up)

    def push(self, samples: np.ndarray) -> int:
        """Take in samples (axes, n). Returns how many windows are complete, each to be taken or skipped."""
        up, down = self._ratio
        self.chunks.append(samples)
        self.end += samples.shape[1]
        return self.end * up // (down * self.window) - self.cut

    def take(self, count: int, lowpass: Lowpass) -> np.ndarray:
        """The next windows (axes, count, window)."""
        up, down = self._ratio
        first = self.cut * self.window - self.start // down * up
        samples = convert(self.held(), first, count * self.window, rate=self.rate, target=self.target, lowpass=lowpass)
        self.skip(count, lowpass)
        return samples.reshape(-1, count, self.window)

    def skip(self, count: int, lowpass: Lowpass) -> None:
        """Pass over the next windows without resampling them."""
        plan = conversion(self.rate, self.target, lowpass)
        self.cut += count
        self.start = (self.cut * self.window * plan.down // plan.up - plan.history) // plan.down * plan.down

    def trim(self) -> None:
        """Let go of what is no longer needed, unless that is too little to repay a copy."""
        last = self.chunks[-1]
        is_enough = last.shape[1] >= self.end - self.start
        self.chunks = [last if is_enough and last.size <= _SMALL else self.held().copy()]

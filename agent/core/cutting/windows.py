"""An unbroken stretch of samples to fixed windows at a model's rate, the same however the stretch is framed."""

from dataclasses import dataclass

import numpy as np

from agent.core.cutting.polyphase import convert
from models.card import Lowpass
from models.resampling import conversion

MOST_UPSAMPLING = 16  # beyond this a window would be all interpolation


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
    held: np.ndarray  # (axes, samples) that later windows need
    start: int  # of held[:, 0], from the origin; a multiple of `down`, so that the filter keeps its phase
    cut: int = 0  # windows so far

    @classmethod
    def open(
        cls, first: np.ndarray, origin: int, *, rate: float, target: float, window: int, lowpass: Lowpass
    ) -> "Windower":
        """Start where the samples `first` (axes, samples) begin. They are not consumed."""
        plan = conversion(rate, target, lowpass)
        lead = -(-plan.history // plan.down) * plan.down
        # Filled with the first value, since zeros would turn an offset into a step.
        return cls(rate, target, window, origin, np.repeat(first[:, :1], lead, axis=1), -lead)

    def end_of(self, windows: int) -> int:
        """The stretch's length once the first `windows` windows are complete."""
        plan = conversion(self.rate, self.target)
        return self.origin - (-windows * self.window * plan.down // plan.up)

    def push(self, samples: np.ndarray) -> int:
        """Take in samples (axes, n). Returns how many windows are complete, each to be taken or skipped."""
        plan = conversion(self.rate, self.target)
        self.held = np.concatenate([self.held, samples], axis=1)
        return (self.start + self.held.shape[1]) * plan.up // (plan.down * self.window) - self.cut

    def take(self, count: int, lowpass: Lowpass) -> np.ndarray:
        """The next windows (axes, count, window)."""
        plan = conversion(self.rate, self.target, lowpass)
        first = self.cut * self.window - self.start // plan.down * plan.up
        samples = convert(self.held, first, count * self.window, rate=self.rate, target=self.target, lowpass=lowpass)
        self.skip(count, lowpass)
        return samples.reshape(-1, count, self.window)

    def skip(self, count: int, lowpass: Lowpass) -> None:
        """Pass over the next windows without resampling them."""
        plan = conversion(self.rate, self.target, lowpass)
        self.cut += count
        keep = (self.cut * self.window * plan.down // plan.up - plan.history) // plan.down * plan.down
        self.held, self.start = self.held[:, keep - self.start :], keep

    def trim(self) -> None:
        """Or what is held would keep a whole look's samples in memory."""
        self.held = self.held.copy()

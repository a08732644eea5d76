"""What a model is: its network's sizes, its input, the meaning of its classes and what it was trained on."""

from dataclasses import dataclass
from typing import Literal

import msgspec

Part = Literal["inner_race", "outer_race", "ball", "cage"]
Image = Literal["msst", "tmsst", "stft"]

STRUCK_PARTS: tuple[Part, ...] = ("inner_race", "outer_race", "ball")  # a spall on any of them rings the same structure


class Lowpass(msgspec.Struct, frozen=True):
    """The windowed sinc behind which a signal is brought to a model's rate."""

    zero_crossings: int = 10  # on each side
    kaiser_beta: float = 6.0


class FingerprintSettings(msgspec.Struct, frozen=True):
    """How `models.fingerprint` reads a spectrum."""

    samples_in_band: int = 32  # of the window's, for each band
    fewest_bands: int = 48
    most_bands: int = 128
    top: float = 0.8  # of Nyquist; above it the spectrum tells of the anti-alias filter, not of the machine
    floor: float = 1e-5  # of the mean band power
    order_power: float = 0.5  # slow ripples are far larger than fast ones, so each is weighted by its order to this


class TfcfSettings(msgspec.Struct, frozen=True):
    """How RTFANet's images are made. The frame, in samples, and the iterations are the paper's."""

    frame: int = 101
    iterations: int = 6
    gaussian_width: float = 0.32  # of the frame
    silence: float = 1e-4  # of the largest STFT coefficient; a weaker cell's phase is noise, so it is not moved

    @property
    def width(self) -> float:
        """The Gaussian's, in samples."""
        return self.gaussian_width * (self.frame - 1)


LOWPASS, FINGERPRINT, TFCF = Lowpass(), FingerprintSettings(), TfcfSettings()  # what a new model gets


class TfrcnnSizes(msgspec.Struct, frozen=True, tag="tfrcnn", tag_field="architecture"):
    """The defaults are the paper's. `folded` leaves out the kernel taps that only ever meet padding."""

    width: int = 64
    dense: tuple[int, int] = (256, 128)
    branches: tuple[Literal["time", "frequency"], ...] = ("time", "frequency")
    folded: bool = False


class RtfanetSizes(msgspec.Struct, frozen=True, tag="rtfanet", tag_field="architecture"):
    """The defaults are the paper's. `rank` factorises the first dense layer along time."""

    images: tuple[Image, Image] = ("msst", "tmsst")
    frame: int = TFCF.frame
    iterations: int = TFCF.iterations
    gaussian_width: float = TFCF.gaussian_width
    silence: float = TFCF.silence
    channels: tuple[int, ...] = (6, 16)
    attention: tuple[Literal["channel", "frequency", "time"], ...] = ("channel", "frequency", "time")
    residual: bool = True
    rank: int | None = None
    dense: tuple[int, int] = (120, 84)

    @property
    def tfcf(self) -> TfcfSettings:
        return TfcfSettings(self.frame, self.iterations, self.gaussian_width, self.silence)


Sizes = TfrcnnSizes | RtfanetSizes

VARIANTS: dict[str, Sizes] = {
    "tfrcnn-paper": TfrcnnSizes(),
    "tfrcnn": TfrcnnSizes(folded=True),
    "tfrcnn-small": TfrcnnSizes(width=8, dense=(64, 32), folded=True),
    "rtfanet-paper": RtfanetSizes(),
    "rtfanet": RtfanetSizes(rank=1),
}


@dataclass(frozen=True)
class Label:
    """A class of a network, and what it says about the machine."""

    name: str
    state: Literal["healthy", "fault", "anomalous"]
    fault: Part | None = None


@dataclass(frozen=True)
class TrainedOn:
    """`parent` is the model that this one was fine-tuned from."""

    rigs: tuple[str, ...] = ()
    recordings: int = 0
    seconds: float = 0.0
    seed: int = 0
    parent: str | None = None
    note: str = ""


@dataclass(frozen=True)
class Card:
    """A network takes `window` samples at `rate` Hz; `vote_windows` of them in a row make one opinion.

    A model runs by the constants on its card, so new defaults leave its weights and landmarks valid.
    """

    name: str
    sizes: Sizes
    rate: float
    window: int
    vote_windows: int
    labels: tuple[Label, ...]
    trained_on: TrainedOn = TrainedOn()
    preprocessing: Literal["zero mean, unit variance"] = "zero mean, unit variance"
    lowpass: Lowpass = LOWPASS
    fingerprint: FingerprintSettings = FINGERPRINT

    @property
    def architecture(self) -> str:
        return "tfrcnn" if isinstance(self.sizes, TfrcnnSizes) else "rtfanet"

    @property
    def missing_parts(self) -> list[Part]:
        """Those of `STRUCK_PARTS` that no label names."""
        named = {label.fault for label in self.labels}
        return [part for part in STRUCK_PARTS if part not in named]


def blank_card(variant: str, labels: tuple[Label, ...]) -> Card:
    """The card of an untrained row of `VARIANTS`, with the input that its paper gives it."""
    sizes = VARIANTS[variant]
    if isinstance(sizes, TfrcnnSizes):
        return Card(variant, sizes, rate=12000.0, window=512, vote_windows=8, labels=labels)
    return Card(variant, sizes, rate=8000.0, window=800, vote_windows=3, labels=labels)

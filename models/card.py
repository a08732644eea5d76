"""What a model is: its network's sizes, its input, the meaning of its classes and what it was trained on."""

from dataclasses import dataclass
from typing import Literal

import msgspec

Part = Literal["inner_race", "outer_race", "ball", "cage"]
Image = Literal["msst", "tmsst", "stft"]

GAUSSIAN_WIDTH = 0.32  # of a TFCF frame
SILENCE = 1e-4  # of the largest STFT coefficient; a weaker cell's phase is noise, so squeezing leaves it where it is


class TfrcnnSizes(msgspec.Struct, frozen=True, tag="tfrcnn", tag_field="architecture"):
    """The defaults are the paper's. `folded` leaves out the kernel taps that only ever meet padding."""

    width: int = 64
    dense: tuple[int, int] = (256, 128)
    branches: tuple[Literal["time", "frequency"], ...] = ("time", "frequency")
    folded: bool = False


class RtfanetSizes(msgspec.Struct, frozen=True, tag="rtfanet", tag_field="architecture"):
    """The defaults are the paper's. `rank` factorises the first dense layer along time."""

    images: tuple[Image, Image] = ("msst", "tmsst")
    frame: int = 101
    iterations: int = 6
    channels: tuple[int, ...] = (6, 16)
    attention: tuple[Literal["channel", "frequency", "time"], ...] = ("channel", "frequency", "time")
    residual: bool = True
    rank: int | None = None
    dense: tuple[int, int] = (120, 84)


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
    """A network takes `window` samples at `rate` Hz; `vote_windows` of them in a row make one opinion."""

    name: str
    sizes: Sizes
    rate: float
    window: int
    vote_windows: int
    labels: tuple[Label, ...]
    trained_on: TrainedOn = TrainedOn()
    preprocessing: Literal["zero mean, unit variance"] = "zero mean, unit variance"

    @property
    def architecture(self) -> str:
        return "tfrcnn" if isinstance(self.sizes, TfrcnnSizes) else "rtfanet"


def blank_card(variant: str, labels: tuple[Label, ...]) -> Card:
    """The card of an untrained row of `VARIANTS`, with the input that its paper gives it."""
    sizes = VARIANTS[variant]
    if isinstance(sizes, TfrcnnSizes):
        return Card(variant, sizes, rate=12000.0, window=512, vote_windows=8, labels=labels)
    return Card(variant, sizes, rate=8000.0, window=800, vote_windows=3, labels=labels)

"""TFRCNN: one residual network on the waveform and one on its Fourier transform, with their logits summed.

Maps are (n, channels, rows, length). The waveform has one row. The transform has two, real and imaginary, until the
first pooling merges them; from there on the outer rows of the paper's 3x3 kernels meet only padding, so a folded
network, which lacks those rows, computes the same with half the arithmetic.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.card import TfrcnnSizes
from models.networks.normalise import normalise


class Tfrcnn(nn.Module):
    def __init__(self, sizes: TfrcnnSizes, *, classes: int) -> None:
        super().__init__()
        stem_and_block_rows = {"time": (1, 1), "frequency": (3, 1 if sizes.folded else 3)}
        self.branches = nn.ModuleDict(
            {name: Branch(sizes, *stem_and_block_rows[name], classes=classes) for name in sizes.branches}
        )

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        return self.classify(self.preprocess(windows))

    def preprocess(self, windows: Tensor) -> Tensor:
        """(n, window) to (n, 1, 3, window): the normalised waveform, and its transform's real and imaginary parts."""
        waveform = normalise(windows)
        spectrum = torch.fft.fft(waveform, norm="ortho")
        return torch.stack([waveform, spectrum.real, spectrum.imag], dim=1).unsqueeze(1)

    def classify(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        inputs = {"time": rows[:, :, :1], "frequency": rows[:, :, 1:]}
        logits, embeddings = zip(*(branch(inputs[name]) for name, branch in self.branches.items()), strict=True)
        return torch.stack(logits).sum(0), torch.cat(embeddings, dim=1)


class Branch(nn.Module):
    def __init__(self, sizes: TfrcnnSizes, stem_rows: int, rows: int, *, classes: int) -> None:
        super().__init__()
        widths = [sizes.width * factor for factor in (1, 1, 1, 2, 2, 4, 4, 8, 8)]
        self.stem = convolution(1, sizes.width, (stem_rows, 3))
        self.pool = nn.MaxPool2d((stem_rows, 3), stride=2, padding=(stem_rows // 2, 1))
        self.blocks = nn.Sequential(*(Block(widths[i], widths[i + 1], rows) for i in range(8)))
        self.dense1 = nn.Linear(widths[-1], sizes.dense[0])
        self.dense2 = nn.Linear(*sizes.dense)
        self.output = nn.Linear(sizes.dense[1], classes)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(self.blocks(self.pool(F.relu(self.stem(x)))).mean((2, 3)))

    def head(self, features: Tensor) -> tuple[Tensor, Tensor]:
        embedding = F.relu(self.dense2(F.relu(self.dense1(features))))
        return self.output(embedding), embedding


class Block(nn.Module):
    """A block that widens also halves the length, and projects its shortcut to match."""

    def __init__(self, inputs: int, outputs: int, rows: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.first = convolution(inputs, outputs, (rows, 3), stride)
        self.second = convolution(outputs, outputs, (rows, 3))
        self.shortcut = nn.Identity() if stride == 1 else convolution(inputs, outputs, (1, 1), stride)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.second(F.relu(self.first(x))) + self.shortcut(x))


def convolution(inputs: int, outputs: int, kernel: tuple[int, int], stride: int = 1) -> nn.Sequential:
    padding = (kernel[0] // 2, kernel[1] // 2)
    layer = Projection if kernel == (1, 1) else nn.Conv2d
    return nn.Sequential(layer(inputs, outputs, kernel, (1, stride), padding, bias=False), nn.BatchNorm2d(outputs))


class Projection(nn.Conv2d):
    """Skips samples itself in training: with AVX-512, oneDNN's strided 1x1 gradient corrupts the heap on long maps."""

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x[..., :: self.stride[1]], self.weight) if self.training else super().forward(x)

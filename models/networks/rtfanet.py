"""RTFANet: two convolutions on the TFCF images, with residual attention to channels, frequencies and instants between.

Maps are (n, channels, frequency, time). The paper's first dense layer has a weight for every cell of the last map,
36.7 million in all. With a `rank`, that matrix is the product of `rank` weightings of time and a layer over the rest.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.card import RtfanetSizes
from models.networks.normalise import normalise
from models.networks.tfcf import tfcf

AXES = {"channel": 1, "frequency": 2, "time": 3}


class Rtfanet(nn.Module):
    def __init__(self, sizes: RtfanetSizes, *, window: int, classes: int) -> None:
        super().__init__()
        self.sizes = sizes
        self.convolutions, self.attention = nn.ModuleList(), nn.Sequential()
        channels, bins, instants = len(sizes.images), window // 2, window
        for outputs in sizes.channels:
            self.convolutions.append(nn.Conv2d(channels, outputs, 5))
            channels, bins, instants = outputs, (bins - 4) // 2, (instants - 4) // 2
            if len(self.convolutions) == 1:
                lengths = {"channel": channels, "frequency": bins, "time": instants}
                for axis in sizes.attention:
                    self.attention.add_module(axis, Attention(AXES[axis], lengths[axis], residual=sizes.residual))
        self.over_time = nn.Linear(instants, sizes.rank, bias=False) if sizes.rank else nn.Identity()
        self.dense1 = nn.Linear(channels * bins * (sizes.rank or instants), sizes.dense[0])
        self.dense2 = nn.Linear(*sizes.dense)
        self.output = nn.Linear(sizes.dense[1], classes)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        return self.classify(self.preprocess(windows))

    def preprocess(self, windows: Tensor) -> Tensor:
        """(n, window) to images (n, 2, window / 2, window)."""
        return tfcf(normalise(windows), self.sizes.tfcf, images=self.sizes.images)

    def classify(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(self.features(images))

    def features(self, x: Tensor) -> Tensor:
        for index, convolution in enumerate(self.convolutions):
            x = F.relu(F.max_pool2d(convolution(x), 2))  # the same as ReLU first, on a quarter of the cells
            if index == 0:
                x = self.attention(x)
        return x

    def head(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.dense(self.flattened(features))

    def flattened(self, features: Tensor) -> Tensor:
        return self.over_time(features).flatten(1)

    def dense(self, x: Tensor) -> tuple[Tensor, Tensor]:
        embedding = F.relu(self.dense2(F.relu(self.dense1(x))))
        return self.output(embedding), embedding


class Attention(nn.Module):
    """Weighs the positions along one axis (eq. 14) and adds the input back (eq. 15)."""

    def __init__(self, axis: int, length: int, *, residual: bool) -> None:
        super().__init__()
        self.others = tuple(other for other in AXES.values() if other != axis)
        self.residual = residual
        self.reduce = nn.Linear(length, length // 2)
        self.restore = nn.Linear(length // 2, length)

    def forward(self, x: Tensor) -> Tensor:
        pooled = x.mean(self.others, keepdim=True) + x.amax(self.others, keepdim=True)
        weights = torch.sigmoid(self.restore(F.relu(self.reduce(pooled.flatten(1))))).view_as(pooled)
        return x * (weights + 1 if self.residual else weights)

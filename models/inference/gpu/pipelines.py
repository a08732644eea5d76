"""The networks in half precision, as functions that a CUDA graph can record. They also run on the CPU, for tests."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from models.card import TfcfSettings
from models.file import Model
from models.inference.folding import fold_block_convolution
from models.networks import build_network, tfcf
from models.networks.normalise import normalise
from models.networks.rtfanet import Rtfanet
from models.networks.tfrcnn import Branch, Tfrcnn

Pipeline = Callable[[Tensor], tuple[Tensor, Tensor]]


def half_pipeline(model: Model, device: torch.device, *, fused_tfcf: bool = False) -> Pipeline:
    """Raw float32 windows to float32 logits and embeddings. Only the layers with weights work in half precision."""
    network = build_network(model).requires_grad_(False)
    preprocess: Callable[[Tensor], Tensor] = network.preprocess
    if isinstance(network, Tfrcnn):
        for name, branch in cast(dict[str, Branch], network.branches).items():
            blocks = [f"branches.{name}.blocks.{index}" for index in range(len(branch.blocks))]
            branch.blocks = torch.nn.Sequential(*(_FoldedBlock(model, block, device) for block in blocks))
    elif network.sizes.images == ("msst", "tmsst"):
        preprocess = _images(network, fused=fused_tfcf)
    network.to(device, torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def run(windows: Tensor) -> tuple[Tensor, Tensor]:
        logits, embeddings = network.classify(preprocess(windows).to(torch.float16, memory_format=torch.channels_last))
        return logits.float(), embeddings.float()

    return run


def repeatable_tfcf(signal: Tensor, settings: TfcfSettings) -> Tensor:
    """The definition with its sums in float64, where the order in which a GPU's threads arrive leaves no trace."""
    plane = tfcf.stft(signal, settings)
    plane = replace(plane, coefficients=plane.coefficients.to(torch.complex128))
    squeezed = [
        squeeze(plane, iterations=settings.iterations).to(torch.complex64) for squeeze in (tfcf.msst, tfcf.tmsst)
    ]
    images = torch.stack([image.abs() for image in squeezed], dim=1)
    low, high = images.amin((2, 3), keepdim=True), images.amax((2, 3), keepdim=True)
    return (images - low) / (high - low).clamp_min(1e-30)


def _images(network: Rtfanet, *, fused: bool) -> Callable[[Tensor], Tensor]:
    transform = repeatable_tfcf
    if fused:
        from models.inference.gpu.tfcf import triton_tfcf as transform
    settings = network.sizes.tfcf
    return lambda windows: transform(normalise(windows), settings)


@dataclass(frozen=True)
class _Convolution:
    weight: Tensor
    bias: Tensor
    stride: tuple[int, int]

    def linear(self, x: Tensor) -> Tensor:
        return F.conv2d(x, self.weight, self.bias, self.stride, (0, self.weight.shape[-1] // 2))

    def relu(self, x: Tensor, shortcut: Tensor | None = None) -> Tensor:
        """On a GPU, cuDNN adds the bias and the shortcut and clips as it writes, which spares three passes."""
        if not x.is_cuda:
            return F.relu(self.linear(x) if shortcut is None else self.linear(x) + shortcut)
        geometry = self.stride, (0, 1), (1, 1), 1
        if shortcut is None:
            return torch.cudnn_convolution_relu(x, self.weight, self.bias, *geometry)
        return torch.cudnn_convolution_add_relu(x, self.weight, shortcut, 1.0, self.bias, *geometry)


class _FoldedBlock(torch.nn.Module):
    def __init__(self, model: Model, name: str, device: torch.device) -> None:
        super().__init__()

        def half(values: np.ndarray) -> Tensor:
            return torch.tensor(values, dtype=torch.float16, device=device)

        def convolution(part: str, stride: int) -> _Convolution:
            weight, bias = fold_block_convolution(model.weights, f"{name}.{part}")
            return _Convolution(half(weight[:, :, None]).to(memory_format=torch.channels_last), half(bias), (1, stride))

        widens = f"{name}.shortcut.0.weight" in model.weights
        self.first, self.second = convolution("first", 2 if widens else 1), convolution("second", 1)
        self.shortcut = convolution("shortcut", 2) if widens else None

    def forward(self, x: Tensor) -> Tensor:
        return self.second.relu(self.first.relu(x), self.shortcut.linear(x) if self.shortcut else x)

"""A TFRCNN in training whose trunks run as kernels, side by side. Torch runs its dense layers, and joins the two."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from models.inference.cpu.operands import CHANNEL_MULTIPLE
from models.inference.cpu.tfrcnn import WINDOW_MULTIPLE
from models.inference.jit.arrays import aligned_zeros
from models.inference.jit.host import Processor, host
from models.networks.tfrcnn import Tfrcnn
from models.training.cpu.trunk import Trunk, trunk_kernels

_WIDEST = 16  # channels in the stem; the kernels count on a window's maps fitting the cache


def has_kernels(network: nn.Module, *, window: int) -> bool:
    if not isinstance(network, Tfrcnn) or window % WINDOW_MULTIPLE:
        return False
    for branch in network.branches.values():
        weight = branch.get_parameter("blocks.0.first.0.weight")
        width, _, rows, _ = weight.shape
        if not weight.is_cpu or rows > 1 or width % CHANNEL_MULTIPLE or width > _WIDEST:
            return False
    return True


@contextmanager
def fast_logits(
    network: Tfrcnn, *, batch: int, window: int, processor: Processor | None = None
) -> Iterator[Callable[[Tensor], Tensor]]:
    """The logits of `network.classify` in training mode. Each call must be taken backwards before the next."""
    branches: dict[str, Any] = dict(network.branches)
    runners = [_Runner(name, branch, batch, window, processor or host()) for name, branch in branches.items()]
    parameters = [parameter for runner in runners for parameter in runner.parameters]

    pool, threads = ThreadPoolExecutor(len(runners), "trunks"), torch.get_num_threads()

    def logits(rows: Tensor) -> Tensor:
        features = _Trunks.apply(runners, pool, rows, *parameters)
        each = [branch.head(own)[0] for branch, own in zip(branches.values(), features, strict=True)]
        return torch.stack(each).sum(0)

    torch.set_num_threads(1)  # its own threads would spin on the cores that the kernels need
    try:
        yield logits
    finally:
        torch.set_num_threads(threads)
        pool.shutdown()


class _Trunks(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, runners: list["_Runner"], pool: Executor, rows: Tensor, *_: Tensor) -> tuple[Tensor, ...]:
        context.runners, context.pool = runners, pool
        return tuple(pool.map(partial(_Runner.forward, rows=rows), runners))

    @staticmethod
    def backward(context: Any, *to_features: Tensor) -> tuple[Tensor | None, ...]:
        by_branch = context.pool.map(_Runner.backward, context.runners, to_features)
        return None, None, None, *(gradient for gradients in by_branch for gradient in gradients)


class _Runner:
    """Carries a branch's parameters to its kernels, and their gradients and the norms' statistics back."""

    def __init__(self, name: str, branch: Any, batch: int, window: int, processor: Processor) -> None:
        layers = [branch.stem]
        for block in branch.blocks:
            layers += [part for part in (block.first, block.shortcut, block.second) if isinstance(part, nn.Sequential)]
        self.parameters = [parameter for layer in layers for parameter in layer.parameters()]
        self._name, self._norms = name, [norm for _, norm in layers]

        shapes = (convolution.weight.shape for convolution, _ in layers)
        weights = tuple((outputs, inputs * rows, taps) for outputs, inputs, rows, taps in shapes)
        self._trunk = Trunk(batch, 1 if name == "time" else 2, window, weights, processor)
        self._forwards, self._backwards = trunk_kernels(self._trunk)
        self._tape = aligned_zeros(4 * self._trunk.tape).view(np.float32)
        self._kept: list[np.ndarray] = []  # for the way back; the whole batch is the one row of each

    def forward(self, rows: Tensor) -> Tensor:
        parameters = np.concatenate([parameter.detach().numpy() for parameter in self.parameters], axis=None)
        inputs = [array[None] for array in (self._signal(rows.numpy()[:, 0]), parameters, self._tape)]
        features, moments = self._forwards(*inputs)
        self._kept = [*inputs, moments]
        self._track(moments[0])
        return torch.from_numpy(features[0])

    def backward(self, to_features: Tensor) -> list[Tensor]:
        (flat,) = self._backwards(*self._kept, to_features.numpy()[None])
        parts = torch.from_numpy(flat[0]).split([parameter.numel() for parameter in self.parameters])
        return [part.view(parameter.shape) for part, parameter in zip(parts, self.parameters, strict=True)]

    def _signal(self, rows: np.ndarray) -> np.ndarray:
        """The branch's own rows of (windows, 3, length), each with those above and below it if there are several."""
        if self._name == "time":
            return np.ascontiguousarray(rows[:, :1])
        real, imaginary, zeros = rows[:, 1], rows[:, 2], np.zeros_like(rows[:, 0])
        return np.stack([zeros, real, imaginary, real, imaginary, zeros], axis=1).reshape(2 * len(rows), 3, -1)

    def _track(self, moments: np.ndarray) -> None:
        """Update each norm's running statistics as it would itself."""
        start = 0
        for norm, count in zip(self._norms, self._trunk.counts, strict=True):
            means, variances = moments[start : start + 2 * norm.num_features].reshape(2, -1)
            start += 2 * norm.num_features
            for running, found in (norm.running_mean, means), (norm.running_var, variances * (count / (count - 1))):
                kept = running.numpy()
                kept += norm.momentum * (found - kept)

"""The training loop, seeded step by step so that a resumed run equals an unbroken one."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from models.errors import UserError
from models.training.cpu.network import fast_logits, has_kernels
from models.training.dense import refit_dense
from models.training.descent import descend, optimiser_for
from models.training.device import device_of
from models.training.inputs import inputs_of
from models.training.recipe import Batches, Progress, Recipe
from models.training.start import learning_rate_factors
from models.writing import replacing

_CHECKPOINT_SECONDS = 30.0
_WIDE = 1_000_000  # weights; in a smaller network the casts cost what bfloat16 saves


def fit(
    network: Any,
    batches: Batches,
    recipe: Recipe,
    *,
    checkpoint: Path | None = None,
    progress: Progress = lambda done, total: None,
) -> None:
    """Train `network` in place, on its own device.

    If `checkpoint` exists the run goes on from it, so its name must identify the run.
    """
    network.to(memory_format=torch.channels_last).train()
    optimiser = optimiser_for(learning_rate_factors(network), weight_decay=recipe.weight_decay)
    first = _resume(checkpoint, network, optimiser) if checkpoint and checkpoint.exists() else 0
    saved = time.monotonic()
    progress(first, recipe.batches)

    def batch_of(step: int) -> tuple[np.ndarray, np.ndarray]:
        return batches(np.random.default_rng([recipe.seed, step]), recipe.batch)

    with ThreadPoolExecutor(1, "batches") as drawer:
        upcoming = drawer.submit(batch_of, first)
        with _forward_pass(network, shape=upcoming.result()[0].shape) as logits_of:
            for step in range(first, recipe.steps):
                windows, labels = upcoming.result()
                upcoming = drawer.submit(batch_of, step + 1)
                logits = logits_of(inputs_of(network, windows))
                descend(optimiser, logits, labels, learning_rate=recipe.learning_rate, step=step, steps=recipe.steps)
                if checkpoint and (time.monotonic() - saved >= _CHECKPOINT_SECONDS or step + 1 == recipe.steps):
                    _save(checkpoint, network, optimiser, step + 1)
                    saved = time.monotonic()
                progress(step + 1, recipe.batches)
    if recipe.dense_ratio:
        refit_dense(network, batches, recipe, progress)
    network.eval()


def _forward_pass(network: Any, *, shape: tuple[int, ...]) -> AbstractContextManager[Callable[[Tensor], Tensor]]:
    """The fastest way from inputs to logits, for batches of windows of this shape."""
    batch, window = shape
    if has_kernels(network, window=window):
        return fast_logits(network, batch=batch, window=window)
    device = device_of(network)
    halved = sum(parameter.numel() for parameter in network.parameters()) > _WIDE and _has_bfloat16(device)

    def logits(inputs: Tensor) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=halved):
            return network.classify(inputs)[0]

    return nullcontext(logits)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _save(path: Path, network: torch.nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for name, parameter in network.named_parameters():
        tensors |= {f"{key}/{name}": value for key, value in optimiser.state[parameter].items()}
    stored = {name: value.contiguous() for name, value in tensors.items()} | {"done": torch.tensor(step)}
    with replacing(path) as partial:
        partial.write_bytes(save(stored))


def _resume(path: Path, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> int:
    try:
        tensors = load_file(path, device_of(network).type)
    except SafetensorError as error:
        raise UserError(f"the checkpoint {path} is damaged ({error}): delete it to start again") from error
    network.load_state_dict({name: tensors[f"network/{name}"] for name in network.state_dict()})
    for name, parameter in network.named_parameters():
        # The fused optimiser needs the moments laid out in memory as their parameter is.
        moments = {
            key: torch.empty_like(parameter).copy_(tensors[f"{key}/{name}"]) for key in ("exp_avg", "exp_avg_sq")
        }
        optimiser.state[parameter] = moments | {"step": tensors[f"step/{name}"]}
    return int(tensors["done"])

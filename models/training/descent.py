"""One step downhill: AdamW on a single cycle, against smoothed labels."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.training.signals.decoys import NO_CLASS

_WARM_UP = 0.1  # of the steps
_SMOOTHING = 0.05


def optimiser_for(by_factor: Mapping[float, Sequence[nn.Parameter]], *, weight_decay: float) -> torch.optim.Optimizer:
    """`by_factor` has the parameters by their share of the learning rate."""
    groups = [
        {"params": parameters, "factor": factor, "weight_decay": weight_decay / factor}
        for factor, parameters in by_factor.items()
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def descend(
    optimiser: torch.optim.Optimizer, logits: Tensor, labels: np.ndarray, *, learning_rate: float, step: int, steps: int
) -> None:
    """`learning_rate` is the cycle's peak. A window of `NO_CLASS` should favour no class."""
    done = (step + 0.5) / steps
    share_of_peak = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
    for group in optimiser.param_groups:
        group["lr"] = learning_rate * group["factor"] * share_of_peak
    classes = logits.shape[1]
    targets = torch.from_numpy(np.where(labels[:, None] == NO_CLASS, 1 / classes, np.eye(classes)[labels]))
    loss = F.cross_entropy(logits.float(), targets.float().to(logits.device), label_smoothing=_SMOOTHING)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

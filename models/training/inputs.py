"""Running a network on numpy windows while it is being trained."""

from typing import Any

import numpy as np
import torch

from models.inference.cpu.tfcf import WINDOW_MULTIPLE, fast_tfcf
from models.networks.rtfanet import Rtfanet
from models.training.device import device_of

_CELLS = 1 << 21  # of input in one batch


def inputs_of(network: Any, windows: np.ndarray) -> torch.Tensor:
    """What `network.classify` takes, on the network's device."""
    device = device_of(network)
    if device.type == "cpu" and _has_fast_images(network, windows.shape[1]):
        inputs = torch.from_numpy(fast_tfcf(windows, network.sizes.tfcf))
    else:
        inputs = network.preprocess(torch.tensor(windows, device=device))
    return inputs.contiguous(memory_format=torch.channels_last)


@torch.no_grad()
def predict(network: Any, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Logits and embeddings of one or more windows (n, window)."""
    network.to(memory_format=torch.channels_last).eval()
    batch = min(64, max(1, _CELLS // inputs_of(network, windows[:1]).numel()))
    results = [network.classify(inputs_of(network, windows[at : at + batch])) for at in range(0, len(windows), batch)]
    logits, embeddings = (torch.cat(parts).cpu().numpy() for parts in zip(*results, strict=True))
    return logits, embeddings


def _has_fast_images(network: Any, window: int) -> bool:
    return isinstance(network, Rtfanet) and network.sizes.images == ("msst", "tmsst") and window % WINDOW_MULTIPLE == 0

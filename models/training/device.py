"""Where a network is trained."""

from functools import cache

import numpy as np
import torch

from models.file import load_model
from models.inference.classifier import checked_gpu, load_classifier


@cache
def training_device(choice: str = "auto") -> torch.device:
    """The GPU, if `choice` allows it and it passes the agent's check.

    `torch.cuda.is_available()` is no such check: it is true for a card that torch has no code for.
    """
    model = load_model("tfrcnn-small")

    def on_cpu(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return load_classifier(model, device="cpu").classify(windows)

    return torch.device("cuda" if checked_gpu(model, on_cpu, device=choice) else "cpu")


def device_of(network: torch.nn.Module) -> torch.device:
    return next(network.parameters()).device

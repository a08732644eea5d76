"""Where a network is trained."""

from functools import cache

import torch

from models.inference.classifier import checked_gpu, load_classifier


@cache
def training_device(choice: str = "auto") -> torch.device:
    """The GPU, if `choice` allows it and it passes the agent's check.

    `torch.cuda.is_available()` is no such check: it is true for a card that torch has no code for.
    """
    known = load_classifier("tfrcnn-small", device="cpu")
    return torch.device("cuda" if checked_gpu(known.model, known.classify, device=choice) else "cpu")


def device_of(network: torch.nn.Module) -> torch.device:
    return next(network.parameters()).device

"""Starting weights from which each network learns in few steps."""

import numpy as np
import torch
from torch import Tensor, nn

from models.card import Card
from models.networks import Network, build_network
from models.networks.rtfanet import Rtfanet
from models.networks.tfrcnn import Block
from models.training.inputs import inputs_of


@torch.no_grad()
def fresh_network(card: Card, windows: np.ndarray, *, seed: int) -> Network:
    """An untrained network, scaled to a sample of its training `windows`."""
    torch.manual_seed(seed)
    network = build_network(card)
    for module in network.modules():
        if isinstance(module, Block):
            module.second.get_parameter("1.weight").fill_(0.2)  # each block starts close to its shortcut
    if isinstance(network, Rtfanet):
        if isinstance(network.over_time, nn.Linear):
            network.over_time.weight[0] = 1 / network.over_time.in_features
        # Squeezed images are nearly all zeros and the network has no normalisation, so its signal would fade away.
        hooks = [layer.register_forward_hook(_standardise) for layer in _scaled_layers(network)]
        network.classify(inputs_of(network, windows))
        for hook in hooks:
            hook.remove()
    return network


def learning_rate_factors(network: nn.Module) -> dict[float, list[nn.Parameter]]:
    """Parameters by their share of the learning rate. Without normalisation, steps must suit each layer's size."""
    factors: dict[float, list[nn.Parameter]] = {}
    sized = [*_scaled_layers(network), network.over_time] if isinstance(network, Rtfanet) else []
    weights = {id(layer.weight) for layer in sized if not isinstance(layer, nn.Identity)}
    for parameter in network.parameters():
        factor = 10 * float(parameter.detach().square().mean().sqrt()) if id(parameter) in weights else 1.0
        factors.setdefault(factor, []).append(parameter)
    return factors


def _scaled_layers(network: Rtfanet) -> list[nn.Module]:
    return [*network.convolutions, network.dense1, network.dense2]


def _standardise(layer: nn.Module, _: tuple[Tensor], output: Tensor) -> Tensor:
    """Shift and scale a layer so that this output has zero mean in each channel, and unit variance."""
    mean = output.mean([0, *range(2, output.ndim)], keepdim=True)
    deviation = (output - mean).std().clamp_min(1e-6)
    layer.get_parameter("weight").div_(deviation)
    layer.get_parameter("bias").sub_(mean.flatten()).div_(deviation)
    return (output - mean) / deviation

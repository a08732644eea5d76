import pytest
import torch

from models.networks import build_network
from models.training.cpu.network import fast_logits, has_kernels
from tests.support.untrained import PROCESSORS, signals, untrained

SOME = {name: processor for name, processor in PROCESSORS.items() if name in ("host", "sse4")}


def gradients(network, logits):
    return torch.autograd.grad(torch.nn.functional.cross_entropy(logits, torch.arange(3)), list(network.parameters()))


def assert_trains_as_torch(model, processor):
    ours, theirs, errors = build_network(model).train(), build_network(model).train().double(), []
    with fast_logits(ours, batch=3, window=model.card.window, processor=processor) as logits:
        for seed in range(4):
            rows = ours.preprocess(torch.from_numpy(signals(3, model.card.window, seed)))
            found, expected = logits(rows), theirs.classify(rows.double())[0]
            torch.testing.assert_close(found, expected.float(), rtol=1e-4, atol=1e-5)
            pairs = zip(gradients(ours, found), gradients(theirs, expected), strict=True)
            errors.append(max((own - other).norm() / other.norm() for own, other in pairs))
    # In some batches a ReLU's input is so near zero that rounding opens or shuts it.
    assert min(errors[1:]) < 1e-4
    assert max(errors) < 0.1
    for (name, own), other in zip(ours.named_buffers(), theirs.buffers(), strict=True):
        if own.is_floating_point():
            torch.testing.assert_close(own, other.float(), rtol=1e-5, atol=1e-5, msg=name)


@pytest.mark.parametrize("processor", SOME.values(), ids=SOME)
def test_the_kernels_give_torchs_logits_gradients_and_statistics(processor):
    assert_trains_as_torch(untrained("tfrcnn-small"), processor)


def test_a_wider_branch_does_with_a_longer_window():
    assert_trains_as_torch(untrained("tfrcnn-small", window=1024, width=16, branches=("frequency",)), None)


@pytest.mark.parametrize(
    ("changes", "window", "expected"),
    [({}, 4096, True), ({}, 300, False), ({"width": 5}, 512, False), ({"folded": False}, 512, False)],
)
def test_other_shapes_are_left_to_torch(changes, window, expected):
    assert has_kernels(build_network(untrained("tfrcnn-small", **changes)), window=window) == expected

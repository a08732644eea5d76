from dataclasses import replace

import pytest
import torch
from torch.nn import functional as F

from bearingwatch.teaching.cwru import TEN_CLASSES
from models.card import RtfanetSizes, TfrcnnSizes, blank_card
from models.networks import build_network
from models.networks.gradcam import grad_cam
from models.networks.rtfanet import Rtfanet
from models.networks.tfrcnn import Tfrcnn


def count_weights(network):
    return sum(parameter.numel() for parameter in network.parameters())


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_tfrcnn_is_within_two_per_cent_of_the_papers_size():
    network = build_network(blank_card("tfrcnn-paper", TEN_CLASSES))
    assert count_weights(network) == pytest.approx(15_167_754, rel=0.02)


def test_rtfanet_has_the_shapes_of_the_papers_table():
    network = build_network(blank_card("rtfanet-paper", TEN_CLASSES[:3]))
    assert network.features(torch.zeros(1, 2, 400, 800)).shape == (1, 16, 97, 197)
    assert [tuple(a.reduce.weight.shape) for a in network.attention] == [(3, 6), (99, 198), (199, 398)]
    dense = (network.dense1, network.dense2, network.output)
    assert [tuple(layer.weight.shape) for layer in dense] == [(120, 16 * 97 * 197), (84, 120), (3, 84)]


def test_folding_changes_no_result():
    whole, folded = (Tfrcnn(TfrcnnSizes(width=4, folded=fold), classes=3).eval() for fold in (False, True))
    shapes = {name: weight.shape for name, weight in folded.state_dict().items()}
    folded.load_state_dict({n: w if w.shape == shapes[n] else w[:, :, 1:2] for n, w in whole.state_dict().items()})
    windows = torch.randn(4, 512)
    assert count_weights(folded) < 0.9 * count_weights(whole)
    torch.testing.assert_close(folded(windows), whole(windows))


def test_a_factorised_dense_layer_is_a_full_one_with_product_weights():
    factorised, full = (Rtfanet(RtfanetSizes(rank=rank), window=64, classes=3) for rank in (2, None))
    weights = factorised.state_dict()
    weights["dense1.weight"] = (weights["dense1.weight"].view(120, -1, 2) @ weights.pop("over_time.weight")).flatten(1)
    full.load_state_dict(weights)
    images = torch.rand(2, 2, 32, 64)
    torch.testing.assert_close(full.classify(images), factorised.classify(images))


@pytest.mark.parametrize("variant", ["tfrcnn-small", "rtfanet"])
def test_gain_and_offset_do_not_matter_and_a_flat_window_gives_numbers(variant):
    network = build_network(replace(blank_card(variant, TEN_CLASSES), window=128))
    window = torch.randn(128).mul(64).round()
    inputs = network.preprocess(torch.stack([window, window * 2**-30, window + 4096, torch.full((128,), 0.1)]))
    assert inputs[0].std() > 0
    torch.testing.assert_close(inputs[1:3], inputs[:1].expand_as(inputs[1:3]))
    assert inputs[3].eq(0).all()
    assert network.classify(inputs)[0].isfinite().all()


def test_grad_cam_lights_the_rows_that_decide():
    network = Rtfanet(RtfanetSizes(rank=1, attention=()), window=128, classes=2)
    for parameter in network.parameters():
        parameter.data.abs_()
    network.dense1.weight.data.view(120, 16, 13).mul_(F.one_hot(torch.tensor(3), 13))  # it hears feature row 3 only
    _, heat = grad_cam(network, torch.rand(1, 2, 64, 128))
    assert heat.shape == (1, 64, 128)
    assert 14 <= heat[0].sum(1).argmax() <= 20
    assert heat[0, 30:].eq(0).all()

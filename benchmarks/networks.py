"""The pipelines on the CPU. The product is timed from raw windows, through `load_classifier`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle

import numpy as np
import torch

from benchmarks.peers import cpu_peers, paper_model
from benchmarks.timing import Contenders, Setting, fastest, print_race, race
from benchmarks.windows import real_windows
from models.file import Model, load_model
from models.inference import load_classifier
from models.inference.cpu.cores import usable_cores
from models.inference.cpu.runner import in_threads
from models.inference.cpu.tfcf import fast_tfcf
from models.networks import Network, build_network
from models.networks.normalise import normalise
from models.networks.tfcf import tfcf as plain_tfcf


def tfrcnn() -> None:
    model = load_model("tfrcnn")
    windows = _windows(model)
    paper = build_network(paper_model("tfrcnn-paper", model.card))
    peers = cpu_peers(paper, _preprocess(paper, windows[:64]), batches=(8, 64))
    contenders = {
        "bearingwatch": _product(model, 64),
        "bearingwatch, on other rigs": _product_on_other_rigs(model, 64),
        **_after_preprocessing(paper, peers),
    }
    print_race("`tfrcnn` against the paper's network", race(contenders, windows))


def tfrcnn_small() -> None:
    model = load_model("tfrcnn-small")
    windows, network = _windows(model), build_network(model)
    paper = build_network(paper_model("tfrcnn-paper", model.card))
    peers = cpu_peers(network, _preprocess(network, windows[:64]), batches=(64, 512))
    eager = torch.no_grad()(lambda batch: paper(torch.from_numpy(batch)))
    contenders = {
        "bearingwatch": _product(model, 512),
        "bearingwatch, on other rigs": _product_on_other_rigs(model, 512),
        "bearingwatch, a window at a time": _product(model, 1),
        **_after_preprocessing(network, peers),
        "the paper's network in PyTorch eager": [Setting(eager, batch) for batch in (8, 64)],
    }
    print_race("`tfrcnn-small` against the same small network", race(contenders, windows))


def tfcf() -> None:
    from ssqueezepy import ssq_stft

    def one_squeeze(batch: np.ndarray) -> object:
        return [ssq_stft(window, n_fft=len(window), win_len=101, dtype="float32") for window in batch]

    # Each thread's images are dropped as they come, as the pipeline would drop them: joining them is not TFCF.
    def transform(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        for window in batch:
            fast_tfcf(window[None])
        return batch, batch

    plain = torch.no_grad()(lambda batch: plain_tfcf(normalise(torch.from_numpy(batch))))
    contenders = {
        "bearingwatch": [Setting(in_threads(transform, threads=usable_cores(), share=1), 16)],
        "plain torch": [Setting(plain, batch) for batch in (1, 2, 8)],
        "ssqueezepy (one squeeze, once)": [Setting(one_squeeze, 4)],
    }
    print_race("TFCF", race(contenders, real_windows(rate=8000.0, window=800)))


def rtfanet() -> None:
    model = load_model("rtfanet")
    windows, paper = _windows(model), paper_model("rtfanet-paper", model.card)
    network = build_network(paper)
    images = _preprocess(network, windows[:8])
    plain = fastest([Setting(lambda batch: _preprocess(network, batch), batch) for batch in (1, 2, 8)], windows)

    def after_plain_tfcf(peer: Setting) -> Setting:
        def run(batch: np.ndarray) -> object:
            parts = np.array_split(batch, max(len(batch) // plain.batch, 1))
            return peer.run(np.concatenate([_preprocess(network, part) for part in parts]))

        return replace(peer, run=run)

    contenders = {"bearingwatch": _product(model, 16), "bearingwatch on the paper's network": _product(paper, 16)}
    for name, settings in cpu_peers(network, images, batches=(2, 8)).items():
        contenders[f"plain TFCF, then {name}"] = [after_plain_tfcf(fastest(settings, images))]
    print_race("TFCF+RTFANet against the paper's network", race(contenders, windows))


def _windows(model: Model) -> np.ndarray:
    return real_windows(rate=model.card.rate, window=model.card.window)


def _product(model: Model, batch: int) -> list[Setting]:
    return [Setting(load_classifier(model, device="cpu").classify, batch)]


def _product_on_other_rigs(model: Model, batch: int) -> list[Setting]:
    """Machines that a model does not know give it more close calls, which it does again in float32."""
    classify = load_classifier(model, device="cpu").classify
    windows = real_windows(rate=model.card.rate, window=model.card.window, rig=None)
    batches = cycle(windows[: len(windows) // batch * batch].reshape(-1, batch, model.card.window))
    return [Setting(lambda _: classify(next(batches)), batch)]


def _preprocess(network: Network, windows: np.ndarray) -> np.ndarray:
    return network.preprocess(torch.from_numpy(windows)).numpy()


def _after_preprocessing(network: Network, peers: Contenders) -> Contenders:
    """TFRCNN's peers are spared the normalising and the FFT: every batch is the same, prepared beforehand."""
    inputs = _preprocess(network, real_windows(rate=12000.0, window=512)[:512])

    def spared(run: Callable) -> Callable:
        return lambda batch: run(inputs[: len(batch)])

    return {name: [replace(way, run=spared(way.run)) for way in settings] for name, settings in peers.items()}

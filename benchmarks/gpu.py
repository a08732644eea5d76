"""The pipelines on an NVIDIA GPU, from samples in host memory to results there. TFCF alone stays on the GPU."""

from collections.abc import Callable

import numpy as np
import torch

from benchmarks.peers import Layers, compiled, paper_model
from benchmarks.timing import Setting, print_race, race
from benchmarks.windows import real_windows
from models.card import TFCF
from models.file import Model, load_model
from models.inference import load_classifier
from models.inference.gpu.pipelines import repeatable_tfcf
from models.inference.gpu.runner import on_gpu
from models.networks import build_network
from models.networks.normalise import normalise
from models.networks.tfcf import tfcf as plain_tfcf


def run() -> None:
    if not torch.cuda.is_available():
        print("\n### GPU\n\nNot measured: torch finds no GPU.")
        return
    print(f"\nGPU: {torch.cuda.get_device_name()}")
    tfrcnn("cuda")
    tfcf("cuda")
    rtfanet("cuda")


def tfrcnn(device: str) -> None:
    model = load_model("tfrcnn")
    contenders = {
        "bearingwatch": _product(model, device, 8192),
        "bearingwatch, `tfrcnn-small`": _product(load_model("tfrcnn-small"), device, 8192),
        **_peers(paper_model("tfrcnn-paper", model.card), device, batches=(1024, 8192)),
    }
    print_race("`tfrcnn` on the GPU", race(contenders, real_windows(rate=model.card.rate, window=model.card.window)))


def tfcf(device: str) -> None:
    from models.inference.gpu.tfcf import triton_tfcf

    def settings(transform: Callable) -> list[Setting]:
        def transform_batch(batch: np.ndarray) -> float:
            images = transform(normalise(torch.from_numpy(batch).to(device)), TFCF)
            return images[0, 0, 0, 0].item()  # waits for the GPU

        return [Setting(transform_batch, batch) for batch in (8, 128)]

    transforms = {"Triton kernel": triton_tfcf, "the default path": repeatable_tfcf, "plain torch": plain_tfcf}
    contenders = {name: settings(transform) for name, transform in transforms.items()}
    print_race("TFCF on the GPU", race(contenders, real_windows(rate=8000.0, window=800)), product="Triton kernel")


def rtfanet(device: str) -> None:
    model = load_model("rtfanet")
    contenders = {
        "bearingwatch": _product(model, device, 256),
        "bearingwatch with the Triton kernel": _product(model, device, 256, fused_tfcf=True),
        **_peers(paper_model("rtfanet-paper", model.card), device, batches=(32, 128)),
    }
    print_race(
        "TFCF+RTFANet on the GPU", race(contenders, real_windows(rate=model.card.rate, window=model.card.window))
    )


def _product(model: Model, device: str, batch: int, *, fused_tfcf: bool = False) -> list[Setting]:
    on_cpu = load_classifier(model, device="cpu").classify
    return [Setting(on_gpu(model, on_cpu, fused_tfcf=fused_tfcf, device=device), batch)]


def _peers(paper: Model, device: str, *, batches: tuple[int, ...]) -> dict[str, list[Setting]]:
    network = build_network(paper)
    layers = Layers(network).eval().half().to(device)

    def settings(classify: Callable) -> list[Setting]:
        @torch.no_grad()
        def run_batch(batch: np.ndarray) -> object:
            return [result.cpu() for result in classify(network.preprocess(torch.from_numpy(batch).to(device)).half())]

        return [Setting(run_batch, batch) for batch in batches]

    return {"PyTorch eager, fp16": settings(layers), "torch.compile, fp16": settings(compiled(layers))}

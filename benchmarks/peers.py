"""The stock ways to run a network, each with the settings that its users would try."""

import logging
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime import quantization

from benchmarks.timing import Contenders, Setting
from models.card import Card, blank_card
from models.file import Model
from models.inference.cpu.cores import usable_cores
from models.inference.cpu.runner import in_threads
from models.networks import Network, build_network, weights_of


def paper_model(variant: str, like: Card) -> Model:
    """A paper's unmodified network. Its weights are random, which costs a dense layer nothing and saves it nothing."""
    torch.manual_seed(0)
    card = blank_card(variant, like.labels)
    return Model(card, weights_of(build_network(card)))


class Layers(torch.nn.Module):
    """A network without its preprocessing, whose complex numbers the compilers and exporters do not take."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.network.classify(inputs)


def compiled(layers: torch.nn.Module) -> Callable:
    """`torch.compile` as advised for inference: fixed shapes, and frozen weights so that batch norms are folded."""
    function = torch.compile(layers, dynamic=False)

    def run(inputs: torch.Tensor) -> object:
        with torch._inductor.config.patch(freezing=True):
            return function(inputs)

    return run


def cpu_peers(network: Network, inputs: np.ndarray, *, batches: Sequence[int]) -> Contenders:
    """The peers, to be given preprocessed `inputs`, which also calibrate the int8 one."""
    layers = Layers(network).eval()
    with tempfile.TemporaryDirectory() as folder:
        exact, quantised = _export(layers, inputs, Path(folder))
        return {
            "PyTorch eager": _torch(layers, batches),
            "torch.compile": _torch(compiled(layers), batches),
            "ONNX Runtime": _onnx_runtime(exact, batches),
            "ONNX Runtime int8": _onnx_runtime(quantised, batches),
        }


def _torch(layers: Callable, batches: Sequence[int]) -> list[Setting]:
    run = torch.no_grad()(lambda inputs: layers(torch.from_numpy(inputs)))
    return [Setting(run, batch) for batch in batches]


def _onnx_runtime(path: Path, batches: Sequence[int]) -> list[Setting]:
    def session(threads: int) -> Callable:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        loaded = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return lambda inputs: loaded.run(None, {"inputs": inputs})

    cores = usable_cores()
    ways = {"": session(cores), ", a share to each core": in_threads(session(1), threads=cores, share=1)}
    return [Setting(run, batch, note) for note, run in ways.items() for batch in batches]


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, inputs: np.ndarray) -> None:
        self._feeds = ({"inputs": row[None]} for row in inputs[:8])

    def get_next(self) -> dict | None:
        return next(self._feeds, None)


def _export(layers: Layers, inputs: np.ndarray, folder: Path) -> tuple[Path, Path]:
    exact, prepared, quantised = (folder / f"{name}.onnx" for name in ("exact", "prepared", "quantised"))
    logging.disable(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        example, axes = (torch.from_numpy(inputs[:2]),), {"inputs": {0: "batch"}}
        torch.onnx.export(layers, example, exact, input_names=["inputs"], dynamic_axes=axes, dynamo=False)
        quantization.quant_pre_process(exact, prepared, skip_symbolic_shape=True)
        # Unsigned activations with signed weights are the pairing that ONNX Runtime runs fastest on x86.
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            prepared, quantised, _Calibration(inputs), per_channel=True, activation_type=unsigned
        )
    logging.disable(logging.NOTSET)
    return exact, quantised

"""Choose the device and the fast path for a model."""

import ctypes
import logging
import sys
from dataclasses import dataclass
from pathlib import Path

from models.errors import UserError
from models.file import Model, load_model
from models.inference.interface import Classify

log = logging.getLogger(__name__)

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class Classifier:
    """`classify` takes raw windows (n, window) to logits (n, classes) and embeddings (n, d), all float32.

    A window's result does not depend on its batch. Any thread may call it, and others run meanwhile.
    """

    model: Model
    device: str
    classify: Classify


def load_classifier(source: str | Path | Model, *, device: str = "auto", threads: int | None = None) -> Classifier:
    """Make a bundled model, a model file or a model ready to run. `threads` defaults to the cores that may be used."""
    if device not in DEVICES:
        raise UserError(f"no device {device!r}: choose from {', '.join(DEVICES)}")
    model = source if isinstance(source, Model) else load_model(source)
    from models.inference.cpu.runner import on_cpu

    classify = on_cpu(model, threads=threads)
    if device != "cpu" and has_gpu():
        from models.inference.gpu.runner import on_gpu

        try:
            return Classifier(model, "cuda", on_gpu(model, classify))
        except RuntimeError as error:
            if device == "cuda":
                raise UserError(f"model {model.card.name!r} does not run on the GPU: {error}") from error
            log.warning("model %r runs on the CPU, because it does not run on the GPU: %s", model.card.name, error)
    elif device == "cuda":
        raise UserError("device 'cuda' was asked for, but torch finds no usable NVIDIA GPU: use 'auto' or 'cpu'")
    return Classifier(model, "cpu", classify)


def has_gpu() -> bool:
    """Whether torch can use a GPU. The driver is asked first, because importing torch takes seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if driver.cuInit(0) != 0:
        return False
    import torch

    return torch.cuda.is_available()

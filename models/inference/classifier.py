"""Choose the device and the fast path for a model."""

import ctypes
import logging
import sys
import timeit
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from models.card import Card
from models.errors import UserError, not_installed
from models.file import Model, load_model
from models.inference.interface import Classify, FormOpinion

log = logging.getLogger(__name__)

DEVICES = ("auto", "cpu", "cuda")
_TRIAL_WINDOWS = {"tfrcnn": 128, "rtfanet": 8}  # a busy agent's batch
_TRIALS = 3


@dataclass(frozen=True)
class Classifier:
    """`classify` takes raw windows (n, window) to logits (n, classes) and embeddings (n, d), all float32.

    A window's result does not depend on its batch. Any thread may call it, and others run meanwhile.
    """

    model: Model
    device: str
    classify: Classify

    @cached_property
    def form_opinion(self) -> FormOpinion:
        """The fast path of `models.opinion.form_opinion` for this model. It runs on the CPU."""
        from models.inference.cpu.opinion.kernel import fast_opinions

        return fast_opinions(self.model)


def load_classifier(source: str | Path | Model, *, device: str = "auto", threads: int | None = None) -> Classifier:
    """Make a bundled model, a model file or a model ready to run. `threads` defaults to the cores that may be used.

    `auto` takes the device that is faster for this model.
    """
    model = source if isinstance(source, Model) else load_model(source)
    from models.inference.cpu.runner import on_cpu

    cpu = on_cpu(model, threads=threads)
    gpu = checked_gpu(model, cpu, device=device)
    if gpu and (device == "cuda" or _seconds(gpu, model.card) < _seconds(cpu, model.card)):
        return Classifier(model, "cuda", gpu)
    return Classifier(model, "cpu", cpu)


def checked_gpu(model: Model, cpu: Classify, *, device: str) -> Classify | None:
    """The model's GPU path, if `device` allows one and it agrees with `cpu`. For `cuda`, having none is an error."""
    if device not in DEVICES:
        raise UserError(f"no device {device!r}: choose from {', '.join(DEVICES)}")
    if device == "cpu":
        return None
    if not has_gpu():
        if device == "auto":
            return None
        if not find_spec("torch"):
            raise not_installed("torch", needed_by="device 'cuda'")
        raise UserError("device 'cuda' was asked for, but torch finds no usable NVIDIA GPU: use 'auto' or 'cpu'")
    from models.inference.gpu.runner import GPU_ERRORS, on_gpu

    try:
        return on_gpu(model, cpu)
    except GPU_ERRORS as error:
        if device == "cuda":
            raise UserError(f"model {model.card.name!r} does not run on the GPU: {error}") from error
        log.warning("using the CPU, because model %r does not run on the GPU: %s", model.card.name, error)
        return None


def has_gpu() -> bool:
    """Whether torch can use a GPU. The driver is asked first, because importing torch takes seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if not find_spec("torch") or driver.cuInit(0) != 0:
        return False
    import torch

    return torch.cuda.is_available()


def _seconds(classify: Classify, card: Card) -> float:
    windows = np.random.default_rng(0).standard_normal((_TRIAL_WINDOWS[card.architecture], card.window), np.float32)
    return min(timeit.repeat(lambda: classify(windows), number=1, repeat=_TRIALS))

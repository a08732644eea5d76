"""Run a model on the GPU, in smaller batches when its memory runs out."""

import logging
import threading

import numpy as np
import torch

from models.file import Model
from models.inference.gpu.batches import Batches
from models.inference.gpu.pipelines import Pipeline, half_pipeline
from models.inference.interface import Classify

log = logging.getLogger(__name__)

_BATCH = {"tfrcnn": 1024, "rtfanet": 32}  # by arithmetic, a few milliseconds of work for a large GPU
_PROBE_WINDOWS = 8
_PROBE_TOLERANCE = 0.1  # of the logits' size: far above the rounding of either side, far below a wrong layer


def on_gpu(model: Model, on_cpu: Classify, *, fused_tfcf: bool = False, device: str = "cuda") -> Classify:
    """The model's GPU path. Raises RuntimeError if that fails, or disagrees with `on_cpu`, on a few test windows.

    The Triton kernel of `fused_tfcf` has not yet run on a GPU, so it is not the default.
    """
    card, place = model.card, torch.device(device)
    pipeline = half_pipeline(model, place, fused_tfcf=fused_tfcf)
    classify = shrinking(pipeline, on_cpu, size=_BATCH[card.architecture], window=card.window, device=place)
    probe = np.random.default_rng(0).standard_normal((_PROBE_WINDOWS, card.window), np.float32)
    found, expected = classify(probe)[0], on_cpu(probe)[0]
    if not np.linalg.norm(found - expected) <= _PROBE_TOLERANCE * np.linalg.norm(expected):
        raise RuntimeError("its results differ from the CPU's")
    return classify


def shrinking(pipeline: Pipeline, last_resort: Classify, *, size: int, window: int, device: torch.device) -> Classify:
    """Halve the batch and start again whenever memory runs out. If not even one window fits, use `last_resort`."""
    lock, batches = threading.Lock(), None

    def classify(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nonlocal batches, size
        with lock:
            while size:
                try:
                    batches = batches or Batches(pipeline, size=size, window=window, device=device)
                    return batches(windows)
                except RuntimeError as error:
                    # Only torch's own allocator raises OutOfMemoryError; the driver, cuBLAS and cuFFT say it in words.
                    if "out of memory" not in str(error) and "ALLOC_FAILED" not in str(error):
                        raise
                batches, size = None, size // 2  # out here, the traceback no longer holds the old buffers
                torch.cuda.empty_cache()
                log.warning("the GPU's memory ran out: now %s", f"{size} windows a batch" if size else "using the CPU")
        return last_resort(windows)

    return classify

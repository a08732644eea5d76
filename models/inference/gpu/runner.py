"""Run a model on the GPU: in the smallest batch that holds the work, and in smaller ones when memory runs out."""

import logging
import threading
from collections.abc import Sequence

import numpy as np
import torch

from models.file import Model
from models.inference.gpu.batches import Batches
from models.inference.gpu.pipelines import Pipeline, half_pipeline
from models.inference.interface import Classify

log = logging.getLogger(__name__)

GPU_ERRORS = (RuntimeError, torch.cuda.DeferredCudaCallError)
_SIZES = {"tfrcnn": (16, 128, 1024), "rtfanet": (1, 8, 32)}  # by arithmetic, the last is a few ms of a large GPU
_PROBE_WINDOWS = 16
_PROBE_TOLERANCE = 0.1  # of the logits' size: far above the rounding of either side, far below a wrong layer
# Only torch's own allocator raises OutOfMemoryError. The driver and the libraries say it in words of their own.
_SHORTAGES = (
    "out of memory",
    "ALLOC_FAILED",  # cuBLAS and cuFFT
    "ALLOCATION_FAILED",  # cuDNN
    "unable to find an engine",  # torch, once no plan of cuDNN's has got its workspace
    "Unable to find a valid cuDNN algorithm",
    "CUFFT_INTERNAL_ERROR",  # cuFFT, when it has no room for a plan
)


class NoRoomError(RuntimeError):
    """Not even one window fits."""


def on_gpu(model: Model, on_cpu: Classify, *, fused_tfcf: bool = False, device: str = "cuda") -> Classify:
    """The model's GPU path. Raises one of `GPU_ERRORS` if that fails, or disagrees with `on_cpu`, on a few windows.

    Should memory later run out altogether, `on_cpu` takes over.
    The Triton kernel of `fused_tfcf` has not yet run on a GPU, so it is not the default.
    """
    card, place = model.card, torch.device(device)
    pipeline = half_pipeline(model, place, fused_tfcf=fused_tfcf)
    gpu = Shrinking(pipeline, sizes=_SIZES[card.architecture], window=card.window, device=place)
    probe = _probe(card.window)
    found, expected = gpu(probe)[0], on_cpu(probe)[0]
    if not np.linalg.norm(found - expected) <= _PROBE_TOLERANCE * np.linalg.norm(expected):
        raise RuntimeError("its results differ from the CPU's")

    def classify(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        try:
            return gpu(windows)
        except NoRoomError:
            return on_cpu(windows)

    return classify


class Shrinking:
    """Keeps batches of a few `sizes`. Whenever memory runs out, it halves the largest and starts again."""

    def __init__(self, pipeline: Pipeline, *, sizes: Sequence[int], window: int, device: torch.device) -> None:
        self._pipeline, self._sizes, self._window, self._device = pipeline, sorted(sizes), window, device
        self._largest = max(sizes)
        self._batches: list[Batches] = []  # the smallest first
        self._shortage = ""
        self._lock = threading.Lock()

    def __call__(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with self._lock:
            while self._largest:
                try:
                    self._batches = self._batches or self._prepare()
                    return self._run(windows)
                except RuntimeError as error:
                    if not _is_shortage(error):
                        raise
                    self._shortage = str(error)
                self._shrink()  # out here, the traceback no longer holds the old buffers
        raise NoRoomError(f"not even one window fits ({self._shortage})")

    def _prepare(self) -> list[Batches]:
        """cuDNN and cuBLAS choose an algorithm for each size. A size that rounds differently would show in results."""
        largest, probe = self._batches_of(self._largest), _probe(self._window)
        expected = largest(probe)
        kept = []
        for size in (size for size in self._sizes if size < self._largest):
            batches = self._batches_of(size)
            if all(map(np.array_equal, batches(probe), expected)):
                kept.append(batches)
            else:
                log.info("batches of %d are not used: they round differently from those of %d", size, self._largest)
        return [*kept, largest]

    def _batches_of(self, size: int) -> Batches:
        return Batches(self._pipeline, size=size, window=self._window, device=self._device)

    def _run(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whole batches of the largest size, and what is left in the smallest that holds it."""
        left = len(windows) % self._largest
        largest, fitting = self._batches[-1], next(batches for batches in self._batches if batches.size >= left)
        if fitting is largest:
            return largest(windows)
        whole = len(windows) - left
        logits, embeddings = zip(largest(windows[:whole]), fitting(windows[whole:]), strict=True)
        return np.concatenate(logits), np.concatenate(embeddings)

    def _shrink(self) -> None:
        self._batches = []
        self._largest //= 2
        torch.cuda.empty_cache()
        if self._largest:
            log.warning("the GPU's memory ran out: now at most %d windows a batch", self._largest)
        else:
            log.warning("the GPU's memory ran out, even for one window: now using the CPU")


def _is_shortage(error: BaseException | None) -> bool:
    """A shortage while a graph is being recorded can surface as the failure to end that recording."""
    return error is not None and (any(words in str(error) for words in _SHORTAGES) or _is_shortage(error.__context__))


def _probe(window: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((_PROBE_WINDOWS, window), np.float32)

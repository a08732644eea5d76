"""Feed a pipeline batches of one fixed size, through pinned memory and a recorded CUDA graph."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from models.inference.gpu.pipelines import Pipeline

_WARM_UP_RUNS = 3  # plans and workspaces must exist before a graph is recorded


@dataclass(frozen=True)
class _Slot:
    """A batch's place in host memory. With two, the host fills one while the GPU works on the other."""

    windows: Tensor
    results: list[Tensor]
    done: torch.cuda.Event | None


class Batches:
    """Owns the memory for batches of `size` windows. One thread at a time may call it."""

    @torch.no_grad()
    def __init__(self, pipeline: Pipeline, *, size: int, window: int, device: torch.device) -> None:
        on_gpu = device.type == "cuda"
        self._pipeline, self.size = pipeline, size
        self._windows = torch.zeros(size, window, device=device)
        self._graph = self._record() if on_gpu else None
        if not on_gpu:
            self._results = pipeline(self._windows)
        self._slots = [
            _Slot(
                torch.zeros(size, window, pin_memory=on_gpu),
                [torch.empty(result.shape, pin_memory=on_gpu) for result in self._results],
                torch.cuda.Event(blocking=True) if on_gpu else None,  # sleep rather than spin
            )
            for _ in range(2)
        ]

    @torch.no_grad()
    def __call__(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits, embeddings = (np.empty((len(windows), result.shape[1]), np.float32) for result in self._results)
        parts = [slice(start, start + self.size) for start in range(0, len(windows), self.size)]
        for index in range(len(parts) + 1):
            if index < len(parts):
                self._start(self._slots[index % 2], windows[parts[index]])
            if index > 0:
                part = parts[index - 1]
                self._finish(self._slots[(index - 1) % 2], [logits[part], embeddings[part]])
        return logits, embeddings

    def _record(self) -> torch.cuda.CUDAGraph:
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UP_RUNS):
                self._pipeline(self._windows)
        # Another thread may be classifying with another model meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            self._results = self._pipeline(self._windows)
        return graph

    def _start(self, slot: _Slot, windows: np.ndarray) -> None:
        slot.windows.numpy()[: len(windows)] = windows
        self._windows.copy_(slot.windows, non_blocking=True)
        if self._graph:
            self._graph.replay()
        else:
            self._results = self._pipeline(self._windows)
        for pinned, result in zip(slot.results, self._results, strict=True):
            pinned.copy_(result, non_blocking=True)
        if slot.done:
            slot.done.record()

    def _finish(self, slot: _Slot, destinations: list[np.ndarray]) -> None:
        if slot.done:
            slot.done.synchronize()
        for destination, pinned in zip(destinations, slot.results, strict=True):
            destination[:] = pinned.numpy()[: len(destination)]

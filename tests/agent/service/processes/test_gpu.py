"""Without a GPU, the GPU's path runs on torch's CPU device."""

import threading

import numpy as np
import pytest
import torch

from agent.service.processes.gpu import queued
from models.inference import Classifier
from models.inference.gpu import runner
from tests.support.untrained import plain, signals, untrained


def test_what_is_submitted_while_the_gpu_is_busy_makes_one_batch_and_each_gets_its_own_results(monkeypatch):
    monkeypatch.setattr(runner, "_SIZES", {"tfrcnn": (4,)})
    model, device = untrained("tfrcnn-small"), "cuda" if torch.cuda.is_available() else "cpu"
    on_gpu = runner.on_gpu(model, lambda probe: plain(model, probe), device=device)
    batches, busy, free = [], threading.Event(), threading.Event()

    def classify(windows):
        batches.append(len(windows))
        busy.set()
        free.wait()
        return on_gpu(windows)

    worker, parts = queued(Classifier(model, "cuda", classify)), np.split(signals(10, model.card.window), [1, 3, 6])
    submitted = [worker.submit(parts[0])]
    busy.wait()
    submitted += [worker.submit(part) for part in parts[1:]]
    free.set()
    for part, results in zip(parts, [one.result(60) for one in submitted], strict=True):
        assert all(map(np.array_equal, results, on_gpu(part)))
    assert batches == [1, 9]


def test_an_error_reaches_whoever_submitted_and_the_worker_goes_on():
    def classify(windows):
        if not windows.any():
            raise RuntimeError("a passing trouble")
        return windows, windows

    worker = queued(Classifier(None, "cuda", classify))
    with pytest.raises(RuntimeError, match="a passing trouble"):
        worker.submit(np.zeros((1, 4))).result(60)
    assert worker.submit(np.ones((2, 4))).result(60)[0].shape == (2, 4)

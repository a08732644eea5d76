"""The GPU worker: one for the agent, which gathers the batches of all its processes."""

import queue
import threading
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from agent.config.settings import Settings
from agent.core.voting import QueuedClassifier, Results
from models.inference import Classifier, load_classifier
from models.inference.classifier import has_gpu


class _Request(NamedTuple):
    windows: np.ndarray
    results: Future[Results]


def gpu_classifiers(settings: Settings, *, threads: int) -> dict[str, QueuedClassifier]:
    """Those of the models that are to run on a GPU. `threads` are those against which `auto` weighs it."""
    device = settings.worker.device
    if device == "cpu" or (device == "auto" and not has_gpu()):
        return {}
    loaded = {name: load_classifier(name, device=device, threads=threads) for name in settings.models}
    return {name: queued(classifier) for name, classifier in loaded.items() if classifier.device != "cpu"}


def queued(classifier: Classifier) -> QueuedClassifier:
    """Whatever is submitted while the GPU is busy makes its next batch."""
    requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()

    def submit(windows: np.ndarray) -> Future[Results]:
        requests.put(request := _Request(windows, Future()))
        return request.results

    def serve() -> None:
        while True:
            batch = [requests.get()]
            batch += [requests.get() for _ in range(requests.qsize())]
            _classify(classifier, batch)

    threading.Thread(target=serve, name="gpu", daemon=True).start()
    return QueuedClassifier(classifier.model, classifier.device, classifier.classify, submit)


def _classify(classifier: Classifier, batch: list[_Request]) -> None:
    try:
        logits, embeddings = classifier.classify(np.concatenate([request.windows for request in batch]))
    except Exception as error:
        for request in batch:
            request.results.set_exception(error)
        return
    end = 0
    for request in batch:
        start, end = end, end + len(request.windows)
        request.results.set_result((logits[start:end], embeddings[start:end]))

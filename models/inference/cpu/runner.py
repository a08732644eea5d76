"""Pick a model's kernels, and spread a batch over the cores."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from models.card import RtfanetSizes, TfrcnnSizes
from models.errors import UserError, explaining_left_out
from models.file import Model
from models.inference.cpu import tfcf, tfrcnn
from models.inference.cpu.cores import usable_cores
from models.inference.cpu.rtfanet import rtfanet_kernel
from models.inference.interface import Classify
from models.inference.jit.host import Processor, host

CLOSE_CALL = "close_call"  # in `Model.fast_paths`: 8 bits may be used, and are trusted for leads of at least this
_MOST_THREADS = 16  # by default; each has its own scratch memory, and one Python thread cannot feed more
_PARTS_PER_THREAD = 4
_SMALL_MODEL_WEIGHTS = 250_000
_SMALL_MODEL_SHARE = 32  # windows; fewer take less time than waking a thread for them saves


def on_cpu(model: Model, *, threads: int | None = None, processor: Processor | None = None) -> Classify:
    """The model's fastest path on the processor."""
    with explaining_left_out(f"model {model.card.name!r}"):
        try:
            classify = _choose(model, processor or host())
        except (KeyError, ValueError) as error:
            raise UserError(f"the weights of model {model.card.name!r} do not fit its card ({error})") from error
    weights = sum(weight.size for weight in model.weights.values())
    small = isinstance(model.card.sizes, TfrcnnSizes) and weights < _SMALL_MODEL_WEIGHTS
    threads = threads or min(usable_cores(), _MOST_THREADS)
    return in_threads(classify, threads=threads, share=_SMALL_MODEL_SHARE if small else 1)


def in_threads(classify: Classify, *, threads: int, share: int) -> Classify:
    """Split each batch among the caller and up to `threads - 1` others, which sleep between batches."""
    pool = ThreadPoolExecutor(max(threads - 1, 1), thread_name_prefix="classify")

    def split(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if threads < 2 or len(windows) < 2 * share:
            return classify(windows)
        parts = np.array_split(windows, min(_PARTS_PER_THREAD * threads, len(windows) // share))
        tasks = [pool.submit(classify, part) for part in parts]
        # The pool starts at the front and the caller at the back, so a thread that is kept off its core delays little.
        own = {i: classify(parts[i]) for i in reversed(range(len(parts))) if tasks[i].cancel()}
        logits, embeddings = zip(*(own.get(i) or task.result() for i, task in enumerate(tasks)), strict=True)
        return np.concatenate(logits), np.concatenate(embeddings)

    return split


def lead(logits: np.ndarray) -> np.ndarray:
    """How far each window's best class is ahead of its second."""
    ranked = np.sort(logits, axis=1)
    return ranked[:, -1] - ranked[:, -2]


def _choose(model: Model, processor: Processor) -> Classify:
    sizes, window = model.card.sizes, model.card.window
    if isinstance(sizes, TfrcnnSizes) and window % tfrcnn.WINDOW_MULTIPLE == 0:
        exact = tfrcnn.tfrcnn_kernel(model, sizes, quantised=False, processor=processor)
        if CLOSE_CALL not in model.fast_paths or not processor.multiplies_bytes:
            return exact
        quick = tfrcnn.tfrcnn_kernel(model, sizes, quantised=True, processor=processor)
        return _with_close_calls_redone(quick, exact, float(model.fast_paths[CLOSE_CALL].item()))
    if isinstance(sizes, RtfanetSizes) and window % tfcf.WINDOW_MULTIPLE == 0 and sizes.images == ("msst", "tmsst"):
        return rtfanet_kernel(model, sizes, processor=processor)
    return _plain(model)


def _with_close_calls_redone(quick: Classify, exact: Classify, close_call: float) -> Classify:
    def classify(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits, embeddings = quick(windows)
        if (close := lead(logits) < close_call).any():
            logits[close], embeddings[close] = exact(windows[close])
        return logits, embeddings

    return classify


def _plain(model: Model) -> Classify:
    """The definition itself, for shapes that no kernel covers; a window at a time, or its batch would show in it."""
    import torch

    from models.networks import build_network

    network = build_network(model)

    @torch.inference_mode()
    def classify(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = (network(torch.tensor(window[None], dtype=torch.float32)) for window in windows)
        logits, embeddings = zip(*rows, strict=True)
        return torch.cat(logits).numpy(), torch.cat(embeddings).numpy()

    return classify

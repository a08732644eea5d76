"""Without a GPU these run on torch's CPU device: all of the path but pinned memory, graphs and cuDNN's fused calls."""

import numpy as np
import pytest
import torch

from models.errors import UserError
from models.inference import classifier, load_classifier
from models.inference.gpu import runner
from models.inference.gpu.runner import NoRoomError, Shrinking, on_gpu
from models.training.device import training_device
from tests.support.untrained import assert_close, plain, signals, untrained

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MODELS = {
    "tfrcnn": ("tfrcnn-small", {}),
    "unfolded tfrcnn": ("tfrcnn-small", {"folded": False}),
    "rtfanet": ("rtfanet", {"window": 96, "frame": 31}),
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(runner, "_SIZES", {"tfrcnn": (1, 4), "rtfanet": (1, 4)})


@pytest.fixture
def gpu(monkeypatch):
    """`load_classifier` finds a GPU."""
    monkeypatch.setattr(classifier, "has_gpu", lambda: True)
    monkeypatch.setattr(runner, "on_gpu", lambda *arguments: on_gpu(*arguments, device=DEVICE))
    monkeypatch.setattr(classifier, "_TRIAL_WINDOWS", {"tfrcnn": 4})


class Memory:
    """A pipeline that hands its windows back, and has room for only so many."""

    def __init__(self, room, error=None):
        self.room, self.error = room, error or torch.OutOfMemoryError("CUDA out of memory")
        self.sizes = []

    def __call__(self, windows):
        self.sizes.append(len(windows))
        if len(windows) > self.room:
            raise self.error
        return windows[:, :2].clone(), windows[:, 2:].clone()

    def classifier(self, device=DEVICE):
        return Shrinking(self, sizes=(1, 4, 16), window=8, device=torch.device(device))


@pytest.mark.parametrize(("variant", "changes"), MODELS.values(), ids=MODELS)
def test_half_precision_computes_the_definition_whatever_the_batch(variant, changes):
    model = untrained(variant, **changes)
    windows = signals(10, model.card.window)
    windows[3] = 1e15
    classify = on_gpu(model, lambda probe: plain(model, probe), device=DEVICE)
    logits, embeddings = classify(windows)
    assert_close((logits, embeddings), plain(model, windows), 0.01)
    assert np.array_equal(classify(windows[5:6])[0], logits[5:6])


@pytest.mark.parametrize("count", [0, 1, 3, 15, 16, 17, 32, 50])
def test_every_window_gets_its_own_result(count):
    windows = signals(count, 8)
    assert np.array_equal(np.hstack(Memory(room=16).classifier()(windows)), windows)


@pytest.mark.parametrize(("count", "sizes"), [(1, [1]), (3, [4]), (5, [16]), (32, [16, 16]), (34, [16, 16, 4])])
def test_a_few_windows_take_the_smallest_batch_that_holds_them(count, sizes):
    memory = Memory(room=16)
    classify = memory.classifier("cpu")  # a recorded graph would not call the pipeline again
    classify(signals(1, 8))
    memory.sizes.clear()
    classify(signals(count, 8))
    assert memory.sizes == sizes


def test_a_size_that_rounds_differently_is_not_used():
    def pipeline(windows):
        return windows * (1 + 1e-6 * (len(windows) == 4)), windows.clone()

    classify, windows = Shrinking(pipeline, sizes=(1, 4, 16), window=8, device=torch.device(DEVICE)), signals(16, 8)
    assert np.array_equal(classify(windows[:3])[0], classify(windows)[0][:3])


def spoilt_recording():
    error = RuntimeError("CUDA error: operation failed due to a previous error during capture")
    error.__context__ = torch.OutOfMemoryError("CUDA out of memory")
    return error


SHORTAGES = {
    "torch": None,
    "cuBLAS": RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"),
    "cuDNN": RuntimeError("GET was unable to find an engine to execute this computation"),
    "cuFFT": RuntimeError("cuFFT error: CUFFT_INTERNAL_ERROR"),
    "graph": spoilt_recording(),
}


@pytest.mark.parametrize("error", SHORTAGES.values(), ids=SHORTAGES)
def test_too_little_memory_shrinks_the_batch_and_loses_no_window(error, caplog):
    windows = signals(37, 8)
    assert np.array_equal(np.hstack(Memory(room=5, error=error).classifier()(windows)), windows)
    assert caplog.messages[-1].endswith("4 windows a batch")


def test_memory_that_runs_out_later_loses_no_window():
    memory, windows = Memory(room=16), signals(37, 8)
    classify = memory.classifier("cpu")
    classify(windows)
    memory.room = 2
    assert np.array_equal(np.hstack(classify(windows)), windows)


def test_when_no_memory_is_left_the_cpu_takes_over(monkeypatch):
    memory, windows = Memory(room=4), signals(3, 512)
    monkeypatch.setattr(runner, "half_pipeline", lambda *_, **__: memory)
    classify = on_gpu(untrained("tfrcnn-small"), lambda rows: (rows[:, :2], -rows[:, 2:]), device="cpu")
    assert np.array_equal(classify(windows)[1], windows[:, 2:])
    memory.room = 0
    assert np.array_equal(classify(windows)[1], -windows[:, 2:])


def test_other_failures_are_not_taken_for_lack_of_memory():
    with pytest.raises(RuntimeError, match="illegal address") as raised:
        Memory(room=0, error=RuntimeError("illegal address")).classifier()(signals(3, 8))
    assert raised.type is not NoRoomError


@pytest.mark.parametrize(("gpu_seconds", "device"), [(1, "cuda"), (3, "cpu")])
def test_auto_takes_the_faster_device_and_cuda_the_gpu_in_any_case(gpu, gpu_seconds, device, monkeypatch):
    def seconds(classify, card):
        return gpu_seconds if classify.__module__ == runner.__name__ else 2

    monkeypatch.setattr(classifier, "_seconds", seconds)
    assert load_classifier("tfrcnn-small").device == device
    assert load_classifier("tfrcnn-small", device="cuda").device == "cuda"


def test_a_gpu_that_works_is_timed_and_may_be_trained_on(gpu):
    windows, chosen = signals(2, 512), load_classifier("tfrcnn-small")
    assert_close(chosen.classify(windows), plain(chosen.model, windows), 0.05)
    assert [training_device.__wrapped__(choice).type for choice in classifier.DEVICES] == ["cuda", "cpu", "cuda"]


FAULTS = {
    "results differ": lambda windows: (windows[:, :4], windows),
    "not even one window fits": Memory(room=0),
    "no kernel image": Memory(room=0, error=RuntimeError("CUDA error: no kernel image is available for execution")),
}


@pytest.mark.parametrize(("cause", "pipeline"), FAULTS.items(), ids=FAULTS)
def test_a_gpu_that_fails_its_check_is_passed_over_unless_it_was_asked_for(gpu, cause, pipeline, monkeypatch, caplog):
    monkeypatch.setattr(runner, "half_pipeline", lambda *_, **__: pipeline)
    assert load_classifier("tfrcnn-small").device == training_device.__wrapped__("auto").type == "cpu"
    assert cause in caplog.text
    with pytest.raises(UserError, match=f"does not run on the GPU: .*{cause}"):
        load_classifier("tfrcnn-small", device="cuda")
    with pytest.raises(UserError, match=cause):
        training_device.__wrapped__("cuda")

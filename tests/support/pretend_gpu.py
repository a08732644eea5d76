"""`python -m tests.support.pretend_gpu run ...`: the agent, with the CPU's kernels as its GPU. Batches are printed."""

from agent.service.processes import gpu
from bearingwatch.cli import main
from models.inference import Classifier, load_classifier


def load_for_gpu(name, *, device, threads):
    classifier = load_classifier(name, device="cpu", threads=1)

    def classify(windows):
        print(f"the GPU takes {len(windows)}\n", end="", flush=True)
        return classifier.classify(windows)

    return Classifier(classifier.model, "cuda", classify)


if __name__ == "__main__":
    gpu.has_gpu, gpu.load_classifier = lambda: True, load_for_gpu
    main()

"""From a vote's windows and results to an opinion."""

import math
from functools import partial

import numpy as np

from models.file import Model
from models.inference.cpu.layers import linear, sum_of, sum_of_rows
from models.inference.cpu.opinion.fingerprint import fingerprint
from models.inference.cpu.opinion.landmarks import Landmarks
from models.inference.interface import FormOpinion
from models.inference.jit.arrays import Array
from models.inference.jit.compiler import Kernel
from models.inference.jit.host import Processor
from models.inference.jit.values import Value, Variable, exp, loop, maximum, scalar, to_float, where
from models.opinion import FAR, Opinion, form_opinion, opinion_of

_WINDOWS = (512, 1024, 2048)  # in a longer one, the kernel's transform costs what it saves
_FAINTEST = 1e-20  # power that float32 still resolves into bands


def fast_opinions(model: Model, processor: Processor | None = None) -> FormOpinion:
    """What `form_opinion` gives, to rounding. Short votes are left to it, and signals beyond the range of float32."""
    plain = partial(form_opinion, model)
    if model.card.window not in _WINDOWS:
        return plain
    kernel = _kernel(model, processor)

    def form(windows: np.ndarray, logits: np.ndarray, embeddings: np.ndarray) -> Opinion:
        if len(windows) == model.card.vote_windows:
            (results,) = kernel(windows[None], logits[None], embeddings[None])
            index, confidence, novelty, power, total = results[0].tolist()
            if power > _FAINTEST and math.isfinite(total + confidence):
                return opinion_of(model, int(index), confidence=confidence, novelty=novelty, windows=len(windows))
        return plain(windows, logits, embeddings)

    return form


def _kernel(model: Model, processor: Processor | None) -> Kernel:
    """It gives a vote's class, confidence, novelty and power, and a total that is finite unless a number was not."""
    card, known = model.card, model.familiarity
    count, axes = card.vote_windows, known["embedding_axes"]

    def body(windows: Array, logits: Array, embeddings: Array, results: Array) -> None:
        index, confidence = _best_class(sum_of_rows(logits), scale=1 / (count * known["temperature"].item()))
        spectrum, power = fingerprint(windows, card.fingerprint)
        embedding = linear(sum_of_rows(embeddings), axes.T / count, np.zeros(axes.shape[1]))
        landmarks = Landmarks(known, labels=len(card.labels), count=count)
        novelty = landmarks.nearest(index, spectrum, embedding)
        if model.has_classless_landmarks:
            classless = landmarks.nearest(scalar(len(card.labels)), spectrum, embedding)
            novelty = maximum(novelty, novelty / maximum(classless, 1 / FAR))
        total = sum_of(spectrum) + sum_of(embedding)
        for place, value in enumerate((to_float(index), confidence, novelty, power, total)):
            results[place] = value

    inputs = [(count, card.window), (count, len(card.labels)), (count, len(axes))]
    return Kernel(body, inputs=inputs, outputs=[(5,)], processor=processor)


def _best_class(logits: Array, *, scale: float) -> tuple[Value, Value]:
    """Its index and its softmax."""
    best, odds = Variable(scalar(0)), Variable(scalar(0.0))
    for i in loop(logits.shape[0]):
        best.value = where(logits[i] > logits[best.value], i, best.value)
    for i in loop(logits.shape[0]):
        odds.value += exp((logits[i] - logits[best.value]) * scale)
    return best.value, 1 / odds.value

"""Windows to opinions: one batch for each model across sensors, and then a vote at a time."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agent.core.cutting.cutter import Windows
from agent.core.sensor import Scored, Sensor
from models.inference import Classifier
from models.opinion import Opinion

Results = tuple[np.ndarray, np.ndarray]  # logits and embeddings, a row for each window


@dataclass(frozen=True)
class QueuedClassifier(Classifier):
    """One that works elsewhere, as on a GPU. The fleet goes on with the next frames until a batch's results come."""

    submit: Callable[[np.ndarray], Future[Results]]


@dataclass(slots=True)
class Ballot:
    """Some of a sensor's windows. If they end a vote, it gets an opinion of each axis once they are classified."""

    sensor: Sensor
    classifier: Classifier
    piece: Windows
    opinions: list[Opinion] | None = None


class _Batch(NamedTuple):
    ballots: list[Ballot]
    results: Future[Results]
    samples: int


class Voting:
    def __init__(self, on_batch: Callable[[str, int], None]) -> None:
        """`on_batch` is told the model's name and the number of windows."""
        self._on_batch = on_batch
        self._batches: deque[_Batch] = deque()
        self.started = self.finished = 0  # batches
        self.backlog = 0  # samples in the unfinished ones

    def start(self, ballots: Sequence[Ballot]) -> None:
        by_model: defaultdict[Classifier, list[Ballot]] = defaultdict(list)
        for ballot in ballots:
            by_model[ballot.classifier].append(ballot)
        for classifier, shared in by_model.items():
            card = classifier.model.card
            windows = np.concatenate([ballot.piece.samples.reshape(-1, card.window) for ballot in shared])
            self._batches.append(_Batch(shared, _submit(classifier, windows), windows.size))
            self.started += 1
            self.backlog += windows.size
            if len(windows):
                self._on_batch(card.name, len(windows))
        self.finish(wait=False)

    def finish(self, *, wait: bool) -> None:
        """Form the opinions whose windows are classified, or with `wait` all of them."""
        while self._batches and (wait or self._batches[0].results.done()):
            batch = self._batches.popleft()
            self.finished += 1
            self.backlog -= batch.samples
            _share_out(batch.ballots, *batch.results.result())


def _submit(classifier: Classifier, windows: np.ndarray) -> Future[Results]:
    if len(windows) and isinstance(classifier, QueuedClassifier):
        return classifier.submit(windows)
    done: Future[Results] = Future()
    done.set_result(classifier.classify(windows) if len(windows) else (windows, windows))
    return done


def _share_out(ballots: list[Ballot], logits: np.ndarray, embeddings: np.ndarray) -> None:
    end = 0
    for ballot in ballots:
        sensor, piece = ballot.sensor, ballot.piece
        axes, count, _ = piece.samples.shape
        if count:
            start, end = end, end + axes * count
            own_logits = logits[start:end].reshape(axes, count, -1)
            own_embeddings = embeddings[start:end].reshape(axes, count, -1)
            sensor.vote.append(Scored(piece.samples, own_logits, own_embeddings))
        if piece.ends_vote:
            _close_vote(ballot)
    # What is left open is copied, or a sensor that falls silent would keep its whole batch in memory.
    for sensor in {ballot.sensor.id: ballot.sensor for ballot in ballots}.values():
        if sensor.vote:
            sensor.vote = [Scored.joined(sensor.vote)]


def _close_vote(ballot: Ballot) -> None:
    sensor = ballot.sensor
    vote = Scored.joined(sensor.vote)
    sensor.vote = []
    ballot.opinions = [ballot.classifier.form_opinion(*axis) for axis in zip(*vote, strict=True)]
    familiar = any(opinion.familiar for opinion in ballot.opinions)
    sensor.cutter.attention.note_opinion(ballot.piece.vote, familiar=familiar)

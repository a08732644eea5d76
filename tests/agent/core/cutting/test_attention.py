from concurrent.futures import Future
from dataclasses import replace
from functools import cache

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.config.sensors import SensorConfig
from agent.core.cutting.attention import SPACING
from agent.core.fleet import Fleet
from agent.core.frames.frame import Frame
from agent.core.voting import QueuedClassifier
from agent.state.checkpoint import decode_checkpoint, encode_checkpoint
from models.inference import load_classifier
from simulator.synthetic import PLANT, render

RATE = 25600.0
STRANGE = 30  # seconds, before and after those that the model knows
KNOWN = 20
classifier = cache(lambda: load_classifier("tfrcnn-small", device="cpu", threads=1))


@cache
def signal():
    known = render(replace(PLANT["pump"], seed=2000, rate=RATE), seconds=KNOWN)
    strange = np.random.default_rng(1).normal(scale=known.std(), size=round(STRANGE * RATE))
    return np.concatenate([strange, known, strange], dtype=np.float32)[None]


def frames(length):
    starts = [0, *range(1, signal().shape[1], length)]  # a long first frame would be taken for a burst
    parts = np.split(signal(), starts[1:], axis=1)
    return [Frame("pump", 1.8e9 + start / RATE, RATE, part, "g") for start, part in zip(starts, parts, strict=True)]


class Listening(Fleet):
    """Notes each vote that is heard, with the second at which it ends."""

    def __init__(self, heard, classifier):
        super().__init__(lambda _: SensorConfig(), lambda _: classifier)
        self.heard = heard

    def _admit(self, name, restored=None):
        def hear(mark, axes, opinions, parameters):
            self.heard.append((mark.position[2] / RATE, opinions[0]))
            return []

        sensor = super()._admit(name, restored)
        sensor.hear = hear
        return sensor


class Late(Future):
    """Not done until it is waited for."""

    def done(self):
        return False


def queued():
    def submit(windows):
        (results := Late()).set_result(classifier().classify(windows))
        return results

    return QueuedClassifier(classifier().model, "cuda", classifier().classify, submit)


@cache
def undisturbed():
    Listening(heard := [], classifier()).process(frames(2560))
    return heard


def test_a_strange_signal_is_sampled_and_a_known_one_soon_heard_in_full():
    card = classifier().model.card
    vote = card.vote_windows * card.window / card.rate
    seconds = np.array([second for second, _ in undisturbed()])

    def votes_apart(first, last):
        return set(np.round(np.diff(seconds[(first < seconds) & (seconds < last)]) / vote))

    familiar = [second for second, opinion in undisturbed() if opinion.familiar]
    assert STRANGE < familiar[0] < familiar[-1] < STRANGE + KNOWN + vote
    assert votes_apart(0, 2.5) == {1}
    assert votes_apart(5, STRANGE) == {SPACING}
    assert votes_apart(STRANGE + 7, STRANGE + KNOWN + 10) == {1}
    assert votes_apart(STRANGE + KNOWN + 12, np.inf) == {SPACING}


@settings(max_examples=8)
@given(st.integers(3000, 400_000), st.integers(1, 30), st.booleans(), st.booleans())
def test_the_votes_heard_depend_on_neither_framing_nor_checkpoints_nor_when_results_come(length, batch, late, stored):
    fleet = Listening(heard := [], chosen := queued() if late else classifier())
    for start in range(0, len(all_frames := frames(length)), batch):
        fleet.feed(all_frames[start : start + batch])
        fleet.collect(wait=stored)
        if stored:
            checkpoint = encode_checkpoint(fleet.sensors["pump"])
            (fleet := Listening(heard, chosen)).adopt(decode_checkpoint(checkpoint))
    fleet.collect(wait=True)
    assert heard == undisturbed()
    assert fleet.backlog == 0


def test_the_fleet_goes_on_while_a_known_machines_batches_are_away():
    fleet = Listening([], queued())
    known = frames(2560)[STRANGE * 10 + 1 :]
    fleet.process(known[:10])
    for frame in known[10:60]:
        fleet.feed([frame])
        fleet.collect()
    assert fleet.voting.started - fleet.voting.finished == 50

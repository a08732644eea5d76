"""What is stored of a sensor's place in its stream, and of the windows that are not yet judged.

A field means what its namesake in `agent.core` does.
"""

from typing import Literal

import numpy as np

from agent.core.cutting.attention import Attention
from agent.core.cutting.bursts import Burst, Bursts, Kind
from agent.core.cutting.continuity import Continuity
from agent.core.cutting.cutter import Cutter, Stretch
from agent.core.cutting.rests import RestCredit
from agent.core.cutting.windows import Windower
from agent.core.sensor import Scored
from agent.state.schema import Stored, StoredArray, StoredTable, load_array, load_table, store_array, store_table

SPEED_COLUMNS = ("sample", "rpm")


class StoredContinuity(Stored, frozen=True):
    time: float | None
    expected: float
    sequence: int | None
    jitter: float
    doubted: int
    interval: float
    rests: tuple[float, ...]
    unbroken: float
    longest_unbroken: float
    seen: tuple[int, ...]


class StoredWindower(Stored, frozen=True):
    rate: float
    target: float
    window: int
    origin: int
    held: StoredArray
    start: int
    cut: int


class StoredStretch(Stored, frozen=True):
    number: int
    start: float
    rate: float
    unit: Literal["g", "raw"]
    axes: tuple[str, ...]
    age: float
    burst: int
    after_rest: bool
    end: float
    length: int
    look_start: int
    speeds: StoredTable
    full_scale: float | None
    windower: StoredWindower | None
    voting: int


class StoredBurst(Stored, frozen=True):
    rate: float
    unit: Literal["g", "raw"]
    axes: tuple[str, ...]
    length: int
    end: float


class StoredAttention(Stored, frozen=True):
    votes: int
    until: int
    resume: int
    skipping: bool


class StoredCutter(Stored, frozen=True):
    stretch: StoredStretch | None
    latest_rest: float
    rest_counted: bool
    recent_rests: tuple[float, ...]
    uncounted_rest: float
    bursts: tuple[StoredBurst, ...]
    attention: StoredAttention


class StoredVote(Stored, frozen=True):
    windows: StoredArray
    logits: StoredArray
    embeddings: StoredArray


def store_continuity(continuity: Continuity) -> StoredContinuity:
    return StoredContinuity(
        time=continuity.time,
        expected=continuity.expected,
        sequence=continuity.sequence,
        jitter=continuity.jitter,
        doubted=continuity.doubted,
        interval=continuity.interval,
        rests=tuple(continuity.rests),
        unbroken=continuity.unbroken,
        longest_unbroken=continuity.longest_unbroken,
        seen=tuple(continuity.seen),
    )


def load_continuity(stored: StoredContinuity) -> Continuity:
    return Continuity(
        time=stored.time,
        expected=stored.expected,
        sequence=stored.sequence,
        jitter=stored.jitter,
        doubted=stored.doubted,
        interval=stored.interval,
        rests=list(stored.rests),
        unbroken=stored.unbroken,
        longest_unbroken=stored.longest_unbroken,
        seen=list(stored.seen),
    )


def store_cutter(cutter: Cutter) -> StoredCutter:
    return StoredCutter(
        stretch=_store_stretch(cutter.stretch) if cutter.stretch else None,
        latest_rest=cutter.credit.latest,
        rest_counted=cutter.credit.counted,
        recent_rests=tuple(cutter.credit.recent),
        uncounted_rest=cutter.credit.uncounted,
        bursts=tuple(_store_burst(burst) for burst in cutter.bursts.latest),
        attention=store_attention(cutter.attention),
    )


def load_cutter(stored: StoredCutter) -> Cutter:
    return Cutter(
        stretch=_load_stretch(stored.stretch) if stored.stretch else None,
        credit=RestCredit(stored.latest_rest, stored.rest_counted, list(stored.recent_rests), stored.uncounted_rest),
        bursts=Bursts([_load_burst(burst) for burst in stored.bursts]),
        attention=_load_attention(stored.attention),
    )


def store_attention(attention: Attention) -> StoredAttention:
    return StoredAttention(
        votes=attention.votes, until=attention.until, resume=attention.resume, skipping=attention.skipping
    )


def store_vote(vote: list[Scored]) -> StoredVote | None:
    if not vote:
        return None
    windows, logits, embeddings = Scored.joined(vote)
    return StoredVote(
        windows=store_array(windows, "float32", "axis", "window", "sample"),
        logits=store_array(logits, "float32", "axis", "window", "class"),
        embeddings=store_array(embeddings, "float32", "axis", "window", "feature"),
    )


def load_vote(stored: StoredVote | None) -> list[Scored]:
    if stored is None:
        return []
    scored = Scored(
        windows=load_array(stored.windows, "axis", "window", "sample"),
        logits=load_array(stored.logits, "axis", "window", "class"),
        embeddings=load_array(stored.embeddings, "axis", "window", "feature"),
    )
    return [scored]


def store_samples(chunks: list[np.ndarray]) -> StoredArray | None:
    return store_array(np.concatenate(chunks, axis=1), "float32", "axis", "sample") if chunks else None


def load_samples(stored: StoredArray | None) -> list[np.ndarray]:
    return [load_array(stored, "axis", "sample")] if stored else []


def _load_attention(stored: StoredAttention) -> Attention:
    return Attention(votes=stored.votes, until=stored.until, resume=stored.resume, skipping=stored.skipping)


def _store_burst(burst: Burst) -> StoredBurst:
    kind = burst.kind
    return StoredBurst(rate=kind.rate, unit=kind.unit, axes=kind.axes, length=burst.length, end=burst.end)


def _load_burst(stored: StoredBurst) -> Burst:
    return Burst(Kind(rate=stored.rate, unit=stored.unit, axes=stored.axes), length=stored.length, end=stored.end)


def _store_stretch(stretch: Stretch) -> StoredStretch:
    return StoredStretch(
        number=stretch.number,
        start=stretch.start,
        rate=stretch.rate,
        unit=stretch.unit,
        axes=stretch.axes,
        age=stretch.age,
        burst=stretch.burst,
        after_rest=stretch.after_rest,
        end=stretch.end,
        length=stretch.length,
        look_start=stretch.look_start,
        speeds=store_table(np.array(stretch.speeds), "float64", SPEED_COLUMNS),
        full_scale=stretch.full_scale,
        windower=_store_windower(stretch.windower) if stretch.windower else None,
        voting=stretch.voting,
    )


def _load_stretch(stored: StoredStretch) -> Stretch:
    return Stretch(
        number=stored.number,
        start=stored.start,
        rate=stored.rate,
        unit=stored.unit,
        axes=stored.axes,
        age=stored.age,
        burst=stored.burst,
        after_rest=stored.after_rest,
        end=stored.end,
        length=stored.length,
        look_start=stored.look_start,
        speeds=[(sample, rpm) for sample, rpm in load_table(stored.speeds, SPEED_COLUMNS).tolist()],
        full_scale=stored.full_scale,
        windower=_load_windower(stored.windower) if stored.windower else None,
        voting=stored.voting,
    )


def _store_windower(windower: Windower) -> StoredWindower:
    return StoredWindower(
        rate=windower.rate,
        target=windower.target,
        window=windower.window,
        origin=windower.origin,
        held=store_array(windower.held(), "float32", "axis", "sample"),
        start=windower.start,
        cut=windower.cut,
    )


def _load_windower(stored: StoredWindower) -> Windower:
    held = load_array(stored.held, "axis", "sample")
    return Windower(
        rate=stored.rate,
        target=stored.target,
        window=stored.window,
        origin=stored.origin,
        chunks=[held],
        start=stored.start,
        end=stored.start + held.shape[1],
        cut=stored.cut,
    )

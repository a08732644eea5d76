"""Giving open looks their samples again after a takeover: from their parts, and from the frames topic."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from agent.core.cutting.bursts import Kind
from agent.core.cutting.cutter import Stretch, samples_in_look
from agent.core.frames.decode import Decoder, sensor_of
from agent.core.frames.frame import Frame
from agent.service.checkpoints.store import Store
from agent.service.transport.frames import frame_of
from agent.state.head import FrameSpan, OpenLook, checksum, decode_samples

log = logging.getLogger(__name__)

_NEAR = 1_000  # records; reading on over so few is cheaper than seeking


class Unfilled(NamedTuple):
    """A sensor's stretch as its checkpoint left it, with no samples."""

    stretch: Stretch
    look: OpenLook
    parts: list[bytes]


def refill(unfilled: dict[str, Unfilled], store: Store, decoder: Decoder) -> None:
    """A look whose samples are gone begins afresh. All that the sensor has learnt is in its checkpoint."""
    spans = {sensor: one.look.frames for sensor, one in unfilled.items() if one.look.frames}
    frames: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    for frame in _read_again(spans, store, decoder):
        if unfilled[frame.sensor].stretch.kind.matches(Kind.of(frame)):
            frames[frame.sensor].append(samples_in_look(frame))

    lost = []
    for sensor, (stretch, look, parts) in unfilled.items():
        samples = _join(parts, frames.pop(sensor, []), count=stretch.buffered)
        if samples is not None and checksum(samples) == look.checksum:
            stretch.chunks = [samples]
        else:
            stretch.begin_look()
            lost.append(sensor)
    if lost:
        log.warning(
            "the unfinished looks of %d sensors, such as %r, are left out: their frames have expired, or the "
            "configuration now reads them differently",
            *(len(lost), lost[0]),
        )


def _read_again(spans: dict[str, FrameSpan], store: Store, decoder: Decoder) -> Iterator[Frame]:
    for record in store.frames(_merged(spans.values())):
        sensor = sensor_of(record.key) or ""
        span = spans.get(sensor)
        if not (span and span.partition == record.partition and span.first <= record.offset < span.end):
            continue
        frame = None
        with suppress(Exception):  # it was rejected the first time too
            frame = frame_of(record, decoder)
        if frame and frame.sensor == sensor:
            yield frame


def _merged(spans: Iterable[FrameSpan]) -> dict[int, list[tuple[int, int]]]:
    """For each partition, ranges of offsets in rising order that cover the spans."""
    merged: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.first):
        ranges = merged[span.partition]
        if ranges and span.first <= ranges[-1][1] + _NEAR:
            ranges[-1] = (ranges[-1][0], max(ranges[-1][1], span.end))
        else:
            ranges.append((span.first, span.end))
    return merged


def _join(parts: list[bytes], frames: list[np.ndarray], *, count: int) -> np.ndarray | None:
    """`count` samples of each axis, if all is well: those in the parts, then the last ones in the frames."""
    try:
        pieces = [decode_samples(part) for part in parts]
        if missing := count - sum(piece.shape[1] for piece in pieces):
            pieces.append(np.concatenate(frames, axis=1)[:, -missing:])
        return np.concatenate(pieces, axis=1)
    except ValueError:  # a corrupt part, or no frames
        return None

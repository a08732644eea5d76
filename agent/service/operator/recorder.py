"""Save what chosen sensors sent over a range of their own time."""

import math
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile
from pathlib import Path

from agent.config.settings import Settings
from agent.core.cutting.continuity import Continuity
from agent.core.frames.decode import Decoder, sensor_of
from agent.core.frames.frame import Frame
from agent.core.frames.rejected import Rejected
from agent.recordings.archive import Archive
from agent.recordings.entry import Entry
from agent.service.operator.commands import is_command
from agent.service.operator.search import matcher, read_records
from agent.service.transport.frames import frame_of
from models.errors import UserError

_CLOCK_LEAD = 60.0  # seconds by which a sensor's clock may be ahead before Kafka's time index misleads


@dataclass
class Saved:
    entries: list[Entry] = field(default_factory=list)
    seconds: float = 0.0
    skipped: Counter[str] = field(default_factory=Counter)  # frames or waveforms, by reason
    unmatched: set[str] = field(default_factory=set)  # patterns that fit nothing in the range


def record_frames(settings: Settings, patterns: list[str], folder: Path, *, start: float, end: float) -> Saved:
    """Skip ahead by the records' timestamps; but read the whole topic if that may have missed something."""
    for since in (start - _CLOCK_LEAD, -math.inf) if start > _CLOCK_LEAD else (-math.inf,):
        archive, saved = Archive(folder), Saved(unmatched=set(patterns))
        try:
            trusted = _scan(settings, patterns, archive, saved, start=start, end=end, since=since)
            if since > 0 and (saved.unmatched or not trusted) and not archive.failure:
                archive.discard()
                continue
        finally:
            saved.entries = archive.close()
            saved.seconds = archive.seconds
        break
    check_written(archive, saved)
    return saved


def check_written(archive: Archive, saved: Saved) -> None:
    if not archive.failure:
        return
    listed = f"Only {saved.seconds:,.1f} s are saved, and listed in manifest.csv"
    kept = listed if saved.entries else "Nothing is saved"
    raise UserError(f"cannot write in {archive.folder}: {archive.failure.strerror}. {kept}; all is still in Kafka")


def _scan(
    settings: Settings, patterns: list[str], archive: Archive, saved: Saved, *, start: float, end: float, since: float
) -> bool:
    """Returns false on meeting a clock so far ahead that frames of the range may lie before `since`."""
    fits, decoder, config = matcher(patterns), Decoder.of(settings), cache(settings.config_for)
    places: defaultdict[str, Continuity] = defaultdict(Continuity)
    unfinished, kept = set(patterns), set()
    with closing(read_records(settings.kafka, settings.kafka.frames_topic, since=since)) as records:
        for record in takewhile(lambda _: not archive.failure, records):
            key = sensor_of(record.key)
            if (key and not fits(key)) or is_command(record):
                continue
            try:
                frame = frame_of(record, decoder)
            except Rejected as error:
                saved.skipped[error.reason] += bool(key)
                continue
            if not fits(frame.sensor):
                continue
            if since > 0 and frame.time > record.timestamp / 1000 + _CLOCK_LEAD:
                return False

            step, within = places[frame.sensor].place(frame), _trimmed(frame, start, end)
            if step in ("repeat", "out_of_order"):
                saved.skipped[step] += within is not None
            elif within:
                archive.add(
                    within, follows=step == "next" and frame.sensor in kept, bearing=config(frame.sensor).bearing
                )
                kept.add(frame.sensor)
                saved.unmatched.difference_update(fits(frame.sensor))
            elif frame.sensor in kept:
                kept.remove(frame.sensor)
            elif frame.time >= end and frame.sensor not in saved.unmatched:
                unfinished.discard(frame.sensor)  # a wildcard is never finished: another sensor may yet fit it
                if not unfinished:
                    break
    return True


def _trimmed(frame: Frame, start: float, end: float) -> Frame | None:
    length = frame.samples.shape[1]
    first, last = (round(min(max((time - frame.time) * frame.rate, 0), length)) for time in (start, end))
    if last - first == length:
        return frame
    return (
        replace(frame, time=frame.time + first / frame.rate, samples=frame.samples[:, first:last])
        if first < last
        else None
    )

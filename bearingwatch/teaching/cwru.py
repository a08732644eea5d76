"""The CWRU records among a source's entries, and the TFRCNN paper's ten classes of them."""

from collections.abc import Sequence

from agent.recordings.manifest import Entry
from bearingwatch.teaching.reading import read_clip
from models.card import Label
from models.errors import UserError
from models.training.signals.clips import Clip

TEN_CLASSES = (  # Table 2 of the paper
    *(Label(f"B{size}", "fault", "ball") for size in ("007", "014", "021")),
    *(Label(f"IR{size}", "fault", "inner_race") for size in ("007", "014", "021")),
    *(Label(f"OR{size}", "fault", "outer_race") for size in ("007", "014", "021")),
    Label("Normal", "healthy"),
)
LOADS = range(4)
CWRU_RATE = 12000.0


def cwru_records(entries: Sequence[Entry]) -> dict[str, Entry]:
    """The drive-end records by the publisher's names, such as OR007@6_0. Of two rates, the lower is taken."""
    records: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.rate or 0):
        fan_end = (entry.specimen or "").startswith(("fan-end", "FE_"))
        if entry.rig == "cwru" and entry.note and "DE" in (entry.channel or "") and not fan_end:
            records.setdefault(entry.note.split()[0], entry)
    if not records:
        raise UserError("this needs the CWRU records: give their folder, or dataset:cwru")
    return records


def ten_class_clips(entries: Sequence[Entry], *, load: int) -> list[Clip]:
    """One clip at 12 kHz for each of `TEN_CLASSES`, in that order."""
    records = cwru_records(entries)
    names = [f"{label.name}{'@6' if label.fault == 'outer_race' else ''}_{load}" for label in TEN_CLASSES]
    if missing := [name for name in names if name not in records]:
        raise UserError(f"the ten CWRU classes also need the records {', '.join(missing)}")
    return [read_clip(records[name], label=label, rate=CWRU_RATE) for label, name in enumerate(names)]

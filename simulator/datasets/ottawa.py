"""The University of Ottawa's recordings under changing speed (Huang and Baddour 2018, doi:10.17632/v43hmbwxpm.2)."""

import re
from pathlib import Path

from agent.recordings.entry import Entry

ENCODER_PULSES = 1024
_LABELS = {"H": "healthy", "I": "inner_race", "O": "outer_race", "B": "ball", "C": "combined"}


def entries(path: Path) -> list[Entry]:
    """The accelerometer, with the speed from the encoder, if the name is like H-A-1.mat: health, profile, trial."""
    if not (match := re.fullmatch(r"([HIOBC])-[ABCD]-\d\.mat", path.name)):
        return []
    entry = Entry(
        path,
        channel="Channel_1",
        rate=200_000.0,
        unit="raw",
        tacho="Channel_2",
        pulses=ENCODER_PULSES,
        bearing="ER16K",
        label=_LABELS[match[1]],
        rig="ottawa",
        specimen=_LABELS[match[1]],
        note=path.stem,
    )
    return [entry]

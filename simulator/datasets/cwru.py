"""The Case Western Reserve University Bearing Data Center's files, which tell what they hold only by their number."""

import re
from pathlib import Path
from typing import NamedTuple

from agent.recordings.entry import Entry


class CwruRecord(NamedTuple):
    condition: str  # as the publisher spells it: the part, the defect's width in mils, and its place on the clock
    load: int  # hp
    rate: int
    end: str  # of the motor: drive or fan


_NUMBERS: dict[tuple[int, str], dict[str, int | tuple[int | None, ...]]] = {  # the four loads, or the first of a run
    (12000, "DE"): {
        **{"IR007": 105, "IR014": 169, "IR021": 209, "IR028": 3001, "B007": 118, "B014": 185, "B021": 222},
        **{"B028": 3005, "OR007@6": 130, "OR007@3": 144, "OR007@12": (156, 158, 159, 160), "OR014@6": 197},
        **{"OR021@6": 234, "OR021@3": 246, "OR021@12": 258},
    },
    (48000, "DE"): {
        **{"Normal": 97, "IR007": 109, "IR014": 174, "IR021": (213, 214, 215, 217), "B007": 122, "B014": 189},
        **{"B021": 226, "OR007@6": 135, "OR007@3": 148, "OR007@12": 161, "OR014@6": 201, "OR021@6": 238},
        **{"OR021@3": 250, "OR021@12": 262},
    },
    (12000, "FE"): {
        **{"IR007": 278, "IR014": 274, "IR021": 270, "B007": 282, "B014": 286, "B021": 290, "OR007@6": 294},
        **{"OR007@3": 298, "OR007@12": (302, 305, 306, 307), "OR014@6": (313,), "OR014@3": (310, 309, 311, 312)},
        **{"OR021@6": (315,), "OR021@3": (None, 316, 317, 318)},
    },
}
RECORDS = {
    number: CwruRecord(condition, load, rate, end)
    for (rate, end), conditions in _NUMBERS.items()
    for condition, numbers in conditions.items()
    for load, number in enumerate(range(numbers, numbers + 4) if isinstance(numbers, int) else numbers)
    if number
}

_LABELS = {"N": "healthy", "I": "inner_race", "O": "outer_race", "B": "ball"}
_BEARINGS = {"DE": "6205", "FE": "8/0.2656/1.122"}
_NOMINAL_RPM = (1797.0, 1772.0, 1750.0, 1730.0)
_SHORTEST_HEALTHY = 200_000  # samples at 48 kHz; a shorter healthy record is one of the copies resampled to 12 kHz


def number_of(path: Path) -> int:
    """The record's number in a name such as 105.mat or 97_Normal_0.mat, or else 0."""
    return int(match[1]) if (match := re.fullmatch(r"(\d+)([-_ ].*)?\.mat", path.name)) else 0


def entries(path: Path) -> list[Entry]:
    """The accelerometer at the tested bearing, if this is a CWRU file."""
    if not (record := RECORDS.get(number := number_of(path))):
        return []

    from scipy.io import loadmat, matlab, whosmat

    try:
        lengths = {name: max(shape) for name, shape, _ in whosmat(path)}
        signals = [name for name in lengths if re.fullmatch(rf"X\d+_{record.end}_time", name)]
        if not signals:
            return []
        # 99.mat also holds record 98, while 174.mat and the 3000s hold nothing under their own number.
        channel = own if (own := f"X{number:03}_{record.end}_time") in signals else signals[0]
        stored = loadmat(path, variable_names=[rpm_name := f"{channel[:4]}RPM"]).get(rpm_name)
    except (matlab.MatReadError, OSError, TypeError, ValueError, NotImplementedError):
        return []  # opening it as a file of unknown origin will say what is wrong

    label = _LABELS[record.condition[0]]
    resampled = label == "healthy" and lengths[channel] < _SHORTEST_HEALTHY
    mils = re.sub(r"^\D+|@.*", "", record.condition)
    entry = Entry(
        path,
        channel=channel,
        rate=12000.0 if resampled else float(record.rate),
        unit="g",
        rpm=_NOMINAL_RPM[record.load] if stored is None else float(stored.item()),
        bearing=_BEARINGS[record.end],
        label=label,
        rig="cwru",
        specimen=("fan-end-" if record.end == "FE" else "") + (f"{label}-0.{mils}" if mils else label),
        note=f"{record.condition}_{record.load}",
    )
    return [entry]

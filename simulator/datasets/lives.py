"""Run-to-failure tests, in which every file is one burst: IMS, XJTU-SY and FEMTO."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from agent.recordings.entry import Entry

UNDATED = datetime(2020, 1, 1, tzinfo=UTC).timestamp()  # where a life begins if its files carry no date

_FEMTO_RPM = {"1": 1800.0, "2": 1650.0, "3": 1500.0}


def ims_entries(path: Path) -> list[Entry]:
    """The four bearings of a file named by its time. The first test has two axes for each."""
    try:
        time = datetime.strptime(path.name, "%Y.%m.%d.%H.%M.%S").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return []
    with path.open("rb") as file:
        two_axes = len(file.readline(256).split()) == 8
    test = next((part for part in path.resolve().parts if re.fullmatch(r"(1st|2nd|3rd)_test", part)), "test")
    burst = Entry(path, rate=20480.0, unit="g", rpm=2000.0, bearing="16/0.331/2.815/15.17", rig="ims", time=time)
    channels = {n: f"x={2 * n - 1},y={2 * n}" if two_axes else str(n) for n in (1, 2, 3, 4)}
    return [replace(burst, channel=channel, sensor=f"ims/{test}/bearing-{n}") for n, channel in channels.items()]


def xjtu_entries(path: Path) -> list[Entry]:
    """The horizontal axis of a file like 35Hz12kN/Bearing1_1/7.csv, which is minute 7."""
    if not (match := re.search(r"([\d.]+)Hz\d+kN/(Bearing\d_\d)/(\d+)\.csv$", path.resolve().as_posix())):
        return []
    burst = Entry(path, channel="1", rate=25600.0, unit="g", bearing="8/7.92/34.55", rig="xjtu-sy")
    return [replace(burst, rpm=60 * float(match[1]), sensor=f"xjtu-sy/{match[2]}", time=UNDATED + 60 * int(match[3]))]


def femto_entries(path: Path) -> list[Entry]:
    """The horizontal axis of a file like Bearing3_1/acc_00007.csv. Its own times are rounded, so they are not used."""
    if not (match := re.search(r"([^/]*)/(Bearing([123])_\d)/acc_(\d+)\.csv$", path.resolve().as_posix())):
        return []
    burst = Entry(path, channel="5", rate=25600.0, unit="g", bearing="13/3.5/25.6", rig="femto")
    sensor, time = f"femto/{match[1]}/{match[2]}", UNDATED + 10 * (int(match[4]) - 1)
    return [replace(burst, rpm=_FEMTO_RPM[match[3]], sensor=sensor, time=time)]

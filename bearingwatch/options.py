"""The options by which several commands describe recordings that no manifest describes."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from agent.config import limits
from models.errors import UserError

if TYPE_CHECKING:
    from agent.recordings.entry import Entry

Rate = Annotated[float | None, Option(help="Samples a second, where the file does not say.")]
Unit = Annotated[str | None, Option(help="Such as g, mg, m/s2, mm/s2, in/s2 or raw, where the file does not say.")]
Rpm = Annotated[float | None, Option(help="Nominal shaft speed.")]
Channel = Annotated[str | None, Option(help="A name, or a column counted from 1; x,y,z for three axes.")]
RpmOrRange = Annotated[str | None, Option(help="Nominal shaft speed, or the range that it stays in, such as 600-1500.")]
Bearing = Annotated[
    str | None,
    Option(help="Such as 6311, 9/7.94/39.04 (elements/their diameter/pitch), 'bpfo=3.05 bpfi=4.95' or 6311+NU210."),
]

_RANGES = {"rate": (limits.LOWEST_RATE, limits.HIGHEST_RATE), "rpm": (0, limits.HIGHEST_RPM)}


def fill_blanks(entries: list["Entry"], **options: Any) -> list["Entry"]:
    """Check the options, and give them to the entries that leave those fields out."""
    from agent.config.units import parse_unit
    from agent.diagnosis.bearings import parse_bearings

    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(given.get("rpm"), str):
        speed = _speed(given.pop("rpm"))
        given |= speed
    for name, (low, high) in _RANGES.items():
        if name in given and not low <= given[name] <= high:
            raise UserError(f"--{name} {given[name]:g} is not from {low:.0f} to {high:.0f}")
    if "unit" in given:
        given["unit"] = parse_unit(given["unit"])
    if "bearing" in given:
        parse_bearings(given["bearing"])
    for name, value in given.items():
        if overruled := [entry for entry in entries if not _lacks(entry, name) and getattr(entry, name) != value]:
            option, where = name.removesuffix("_range"), f"{len(overruled)} of {len(entries)} recordings"
            print(f"bearingwatch: --{option} is overruled for {where}, which state their own", file=sys.stderr)
    return [
        replace(entry, **{name: value for name, value in given.items() if _lacks(entry, name)}) for entry in entries
    ]


def check_report(report: Path | None) -> None:
    """Before the work is done, and so that a slip overwrites no recording or configuration."""
    if report and (report.suffix.lower() not in (".html", ".htm") or not report.parent.is_dir()):
        raise UserError(f"--report {report}: name a file that ends in .html, in a folder that exists")


def _speed(text: str) -> dict[str, Any]:
    from agent.config.fields import parse_rpm_range

    if rpm_range := parse_rpm_range(text):
        return {"rpm_range": rpm_range}
    try:
        return {"rpm": float(text)}
    except ValueError:
        raise UserError(f"--rpm {text!r:.40} is neither a speed nor a range such as 600-1500") from None


def _lacks(entry: "Entry", name: str) -> bool:
    if name in ("rpm", "rpm_range"):
        return entry.rpm is None and entry.rpm_range is None
    return getattr(entry, name) is None

"""`bearingwatch record`"""

import math
import shlex
import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from models.errors import UserError

if TYPE_CHECKING:
    from agent.recordings.entry import Entry


def record(
    out: Annotated[Path, Option(help="A new or empty folder, for the files and manifest.csv.")],
    sensors: Annotated[
        list[str] | None,
        Argument(metavar="SENSOR...", help="Ids, patterns like 'pump-7/*', or with --evidence machines."),
    ] = None,
    evidence: Annotated[
        bool, Option("--evidence", help="Save the waveforms that the agent kept, labelled by your answers.")
    ] = False,
    start: Annotated[str | None, Option("--from", help="The start, in the sensors' time; UTC unless it says.")] = None,
    end: Annotated[str | None, Option("--to", help="The end.")] = None,
    last: Annotated[str | None, Option(help="From this long ago, such as 10m.")] = None,
    event: Annotated[str | None, Option(help="End at the event with this id, or at the `latest` fault raised.")] = None,
    before: Annotated[str | None, Option(help="With --event: how long a stretch.  [default: 10m]")] = None,
    config: Annotated[Path | None, Option(help="The agent's configuration.")] = None,
    bootstrap: Annotated[str | None, Option(help="The brokers, in place of kafka.bootstrap.")] = None,
) -> None:
    """Save sensors' frames, or the waveforms of their alarms, from Kafka as WAV files, with a manifest to train on."""
    from agent.config.durations import parse_duration
    from agent.recordings.assets import load_plant
    from agent.recordings.dates import parse_date
    from agent.service.evidence.export import record_evidence
    from agent.service.operator.recorder import record_frames
    from agent.service.operator.search import find_event

    if sum(map(bool, (start or end, last, event))) > 1 or (before and not event):
        raise UserError("give the range in one way: --from and --to, or --last, or --event and --before")
    if evidence and event:
        raise UserError("--evidence saves the waveforms of every alarm that is kept: name the sensor, not an --event")
    if not (sensors or event):
        raise UserError("name the sensors to record, or '*' for all")
    settings = load_plant(config)
    if bootstrap:
        settings = settings.model_copy(update={"kafka": settings.kafka.model_copy(update={"bootstrap": bootstrap})})

    first = parse_date(start, day_first=None) if start else time.time() - parse_duration(last) if last else -math.inf
    final = parse_date(end, day_first=None) if end else math.inf
    if event:
        length = parse_duration(before or "10m")
        sensor, final = find_event(settings.kafka, event, sensors or [])
        first, sensors = final - length, sensors or [sensor]
    if first >= final:
        raise UserError("the range is empty: its start must come before its end")

    saved = (record_evidence if evidence else record_frames)(settings, sensors or [], out, start=first, end=final)
    things = "waveforms" if evidence else "frames"
    topic = settings.kafka.evidence_topic if evidence else settings.kafka.frames_topic
    for reason, count in (+saved.skipped).items():
        print(f"bearingwatch: left out {count:,} of the {things}: {reason.replace('_', ' ')}", file=sys.stderr)
    for pattern in sorted(saved.unmatched):
        print(f"bearingwatch: {topic} has no {things} of {pattern!r} in that range", file=sys.stderr)
    if saved.entries:
        files = len({entry.path for entry in saved.entries})
        advice = _advice(saved.entries, out / "manifest.csv")
        print(f"Saved {saved.seconds:,.1f} s as {files:,} recording{'s' * (files > 1)}. {advice}")
    raise typer.Exit(2 if saved.unmatched else 0)


def _advice(entries: list["Entry"], manifest: Path) -> str:
    labels = [entry.label for entry in entries]
    if not any(labels):
        return f"To train on them, fill in `label` in {manifest}."
    tally = ", ".join(f"{count:,} {label or 'unlabelled'}" for label, count in Counter(labels).most_common())
    healthy = {entry.sensor for entry in entries if entry.label == "healthy"}
    if lacking := sorted({repr(entry.sensor) for entry in entries if entry.label and entry.sensor not in healthy}):
        return (
            f"Rows: {tally}. None is healthy of {', '.join(lacking)}, so a model could take the machine itself for "
            "the fault. Record again once it has run well."
        )
    if len(set(labels) - {None}) == 1:
        return f"Rows: {tally}. Training needs a second label, which `reset --found PART` gives an alarm."
    command = f"bearingwatch train --manifest {shlex.quote(str(manifest))} --from tfrcnn-small --out plant.safetensors"
    return f"Rows: {tally}. To teach a model:\n  {command}"

"""`bearingwatch diagnose`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from agent.diagnosis.verdict import IsoClass
from bearingwatch import options
from models.errors import UserError


def diagnose(
    files: Annotated[list[str] | None, Argument(help="Recordings: CSV, MAT, WAV, NPY, TDMS, UFF58 and more.")] = None,
    manifest: Annotated[Path | None, Option(help="A CSV that lists recordings. Options fill its blanks.")] = None,
    history: Annotated[bool, Option("--history", help="Take a sensor's rows as its life, in time order.")] = False,
    config: Annotated[Path | None, Option(help="The agent's configuration, for whatever is still blank.")] = None,
    sensor: Annotated[str | None, Option(help="Whose recordings they are, in the configuration.")] = None,
    learn: Annotated[str | None, Option(help="Running time over which a baseline is learnt. Default: 24h.")] = None,
    rate: options.Rate = None,
    unit: options.Unit = None,
    rpm: options.RpmOrRange = None,
    bearing: options.Bearing = None,
    channel: options.Channel = None,
    iso_class: Annotated[IsoClass | None, Option(help="The machine's size and support, for ISO 20816-3.")] = None,
    model: Annotated[str | None, Option(help="tfrcnn-small (the default), tfrcnn, rtfanet, or a model file.")] = None,
    as_json: Annotated[bool, Option("--json", help="One JSON line for each recording.")] = False,
    report: Annotated[Path | None, Option(help="Also write a self-contained HTML report here.")] = None,
) -> None:
    """Say what state the bearings in some recordings are in."""
    from agent.recordings.entry import Entry
    from agent.recordings.manifest import read_manifest
    from bearingwatch.offline.configuration import configuration
    from bearingwatch.offline.diagnoser import Diagnoser
    from bearingwatch.offline.output import print_json, print_table

    if not (files or manifest):
        raise UserError("name some recordings, or a list of them with --manifest")
    entries = [Entry(Path(file), source=file) for file in files or []] + (read_manifest(manifest) if manifest else [])
    entries = options.fill_blanks(
        entries, rate=rate, unit=unit, rpm=rpm, bearing=bearing, channel=channel, sensor=sensor
    )
    options.check_report(report)

    config_for = configuration(config, entries, model=model, learn=learn, iso_class=iso_class)
    diagnoser = Diagnoser(config_for=config_for, narrate=bool(report))
    results = zip(entries, diagnoser.history(entries) if history else diagnoser.each(entries), strict=True)
    refused = print_json(results) if as_json else print_table(results, total=len(entries), history=history)
    if report:
        from agent.pages.report import write_report

        items = [story.report_item(diagnoser.machines) for story in diagnoser.stories]
        write_report(report, items, history=history, refused=refused)
    if refused:
        raise typer.Exit(2)

"""`bearingwatch replay`"""

import math
import signal
import sys
import time
from functools import cache
from pathlib import Path
from threading import Event
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from bearingwatch import options
from models.errors import UserError

_SOURCES = (
    "Manifests, files, folders (CWRU, IMS, Ottawa, XJTU-SY and FEMTO as published), dataset:NAME, "
    "synthetic, or one machine such as synthetic:pump:outer_race@30s."
)


def replay(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help=_SOURCES)],
    config: Annotated[Path | None, Option(help="The agent's configuration, for its [kafka] table.")] = None,
    bootstrap: Annotated[str | None, Option(help="The brokers, in place of kafka.bootstrap.")] = None,
    speed: Annotated[str, Option(help="Times real time, or max.")] = "1",
    encoding: Annotated[Literal["float32", "int16", "json"], Option(help="How frames are written.")] = "float32",
    frame: Annotated[str, Option(help="The length of a frame.")] = "100ms",
    sensor: Annotated[str | None, Option(help="Play everything in turn as this one sensor.")] = None,
    sensors: Annotated[int | None, Option(min=1, max=10**6, help="Deal the recordings out to this many.")] = None,
    part: Annotated[str | None, Option(help="Play only this much of each recording, such as 70-100%.")] = None,
    sweep: Annotated[Literal["up", "down", "up-down", "down-up"] | None, Option(help="Vary the speed by 30%.")] = None,
    loop: Annotated[bool, Option("--loop", help="Start again at the end.")] = False,
    duration: Annotated[str | None, Option(help="Stop after this much stream time.")] = None,
    channel: options.Channel = None,
    rate: options.Rate = None,
    unit: options.Unit = None,
    rpm: options.Rpm = None,
) -> None:
    """Send recordings or synthetic machines to Kafka, as sensors would."""
    from agent.config.durations import parse_duration
    from agent.config.settings import load_settings
    from agent.text import printable
    from simulator.replay.schedule import schedule
    from simulator.replay.sender import send_frames
    from simulator.replay.tracks import machines_of, parse_part, tracks_of
    from simulator.sources import entries_of

    kafka = load_settings(config).kafka
    kafka = kafka.model_copy(update={"bootstrap": bootstrap}) if bootstrap else kafka
    pace = _parse_speed(speed)
    machines = [machine for source in sources for machine in machines_of(source)]
    if pace == math.inf and not duration and (loop or machines):
        raise UserError("this replay never ends, so at --speed max it would fill the brokers: give a --duration")
    entries = [entry for source in sources if not machines_of(source) for entry in entries_of(source)]
    entries = options.fill_blanks(entries, channel=channel, rate=rate, unit=unit, rpm=rpm)
    shares = parse_part(part) if part else None
    tracks = tracks_of(entries, machines, part=shares, sweep=sweep, loop=loop, sensor=sensor, sensors=sensors)

    refused: set[str] = set()

    @cache  # a loop meets each again
    def tell(message: str) -> None:
        print(f"bearingwatch: {printable(message)}", file=sys.stderr)

    def refuse(error: UserError) -> None:
        tell(str(error))
        refused.add(str(error))

    stop, began = Event(), time.time()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    limit = parse_duration(duration) if duration else math.inf
    frames = schedule(tracks, start=began, frame=parse_duration(frame), duration=limit, on_error=refuse, on_note=tell)
    sent = send_frames(frames, kafka, encoding=encoding, speed=pace, stop=stop)
    print(
        f"Sent {sent.frames:,} frames ({sent.bytes / 1e6:,.1f} MB) of {len(sent.sensors):,} "
        f"sensor{'s' * (len(sent.sensors) != 1)} to {kafka.frames_topic} in {time.time() - began:.1f} s."
    )
    raise typer.Exit(2 if refused else 0)


def _parse_speed(text: str) -> float:
    try:
        speed = math.inf if text.lower() == "max" else float(text.lower().removesuffix("x"))
    except ValueError:
        speed = 0.0
    if not speed > 0:
        raise UserError(f"--speed {text!r} is neither a number above 0 nor max")
    return speed

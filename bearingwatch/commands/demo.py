"""`bearingwatch demo`"""

import math
import os
import signal
from pathlib import Path
from threading import Event
from typing import Annotated

from typer import Option


def demo(
    duration: Annotated[str | None, Option(help="End by itself after this long, such as 30s.")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="For the status page; if it is busy, any free one.")] = 9847,
) -> None:
    """Watch faults develop in a small plant. Needs no Kafka and no data."""
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    from agent.config.durations import parse_duration
    from agent.config.settings import LogSettings
    from agent.service.logs import set_up_logging
    from simulator.demo.run import run_demo
    from simulator.demo.scenario import choose_scenario

    seconds, data = parse_duration(duration) if duration else math.inf, os.environ.get("BEARINGWATCH_DATA")
    set_up_logging(LogSettings(level="error"))
    run_demo(choose_scenario(Path(data) if data else None), port=port, stop=stop, duration=seconds)

"""`bearingwatch run`"""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

ConfigOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="TOML configuration. BEARINGWATCH_TABLE__KEY in the environment overrides it."),
]


def run(config: ConfigOption = None) -> None:
    """Watch the frames on Kafka; send events and serve metrics."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        from agent.recordings.assets import load_plant
        from agent.service.agent import Agent
        from agent.service.logs import set_up_logging

        settings = load_plant(config)
        set_up_logging(settings.log)
        agent = Agent(settings)
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: agent.stop())
        agent.run()

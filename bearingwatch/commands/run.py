"""`bearingwatch run`"""

import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Protocol

import typer

if TYPE_CHECKING:
    from agent.config.settings import Settings

ConfigOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="TOML configuration. BEARINGWATCH_TABLE__KEY in the environment overrides it."),
]


class Service(Protocol):
    def run(self) -> None: ...

    def stop(self) -> None: ...


def run(config: ConfigOption = None) -> None:
    """Watch the frames on Kafka; send events and serve metrics."""
    serve(_make_agent, config)


def serve(make: Callable[["Settings"], Service], config: Path | None) -> None:
    """Run until SIGTERM or SIGINT. Either may come while `make` still imports its modules."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        from agent.recordings.assets import load_plant
        from agent.service.logs import set_up_logging

        settings = load_plant(config)
        set_up_logging(settings.log)
        service = make(settings)
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: service.stop())
        service.run()


def _make_agent(settings: "Settings") -> Service:
    from agent.service.agent import Agent

    return Agent(settings)

"""`bearingwatch check-config`"""

from typing import Annotated

import typer

from bearingwatch.commands.run import ConfigOption


def check_config(
    sensors: Annotated[
        list[str] | None, typer.Argument(metavar="[SENSOR]...", help="Ids whose settings to show.")
    ] = None,
    config: ConfigOption = None,
    sensor: Annotated[list[str] | None, typer.Option(metavar="ID", help="The same as a SENSOR argument.")] = None,
    broker: Annotated[bool, typer.Option(help="Ask the broker for the topics.")] = True,
) -> None:
    """Show the configuration, what a sensor id would get, and whether the broker answers. Changes nothing."""
    from agent.config.settings import load_settings
    from agent.service.operator.checkup import describe_broker, describe_models, describe_sensor, describe_settings
    from agent.text import printable

    settings = load_settings(config)
    lines = [*describe_settings(settings), *describe_models(settings)]
    for name in [*(sensors or []), *(sensor or [])]:
        lines += describe_sensor(settings, name)
    print(*map(printable, lines), sep="\n", flush=True)
    if broker:
        print(*describe_broker(settings), sep="\n")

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
    from agent.recordings.assets import load_plant
    from agent.service.operator import checkup
    from agent.text import printable

    settings = load_plant(config)
    lines = [
        *checkup.describe_settings(settings),
        *checkup.describe_models(settings),
        *checkup.describe_plant(settings),
    ]
    for name in [*(sensors or []), *(sensor or [])]:
        lines += checkup.describe_sensor(settings, name)
    print(*map(printable, lines), sep="\n", flush=True)
    if broker:
        print(*checkup.describe_broker(settings), sep="\n")

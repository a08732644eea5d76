"""`bearingwatch reset`"""

from typing import Annotated

import typer

from bearingwatch.commands.run import ConfigOption


def reset(
    sensor: Annotated[str, typer.Argument(metavar="SENSOR", help="The sensor's id.")], config: ConfigOption = None
) -> None:
    """After a repair: clear a sensor's alarm and start a new baseline."""
    from agent.recordings.assets import load_plant
    from agent.service.operator.reset import send_reset

    settings = load_plant(config)
    send_reset(settings, sensor)
    print(f"Sent to {settings.kafka.frames_topic}: {sensor!r} is reset after the frames that it has sent so far.")

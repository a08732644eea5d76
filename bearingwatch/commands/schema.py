"""`bearingwatch schema`"""

import sys
from typing import Annotated, Literal

from typer import Argument


def schema(of: Annotated[Literal["frame", "event", "configuration"], Argument(help="What to describe.")]) -> None:
    """Print the JSON Schema of a frame, an event or the configuration."""
    import msgspec

    from agent.config.settings import Settings
    from agent.core.events import CloudEvent
    from agent.core.frames.document import frame_schema
    from agent.core.machines.events import MachineEvent

    if of == "configuration":
        described = Settings.model_json_schema()
    elif of == "frame":
        described = frame_schema()
    else:
        kinds, definitions = msgspec.json.schema_components([CloudEvent, MachineEvent])
        described = {"anyOf": kinds, "$defs": definitions}
    document = msgspec.json.encode({"$schema": "https://json-schema.org/draft/2020-12/schema"} | described)
    sys.stdout.buffer.write(msgspec.json.format(document) + b"\n")

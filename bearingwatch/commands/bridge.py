"""`bearingwatch bridge`"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from bearingwatch.commands.run import ConfigOption, Service, serve
from models.errors import UserError

if TYPE_CHECKING:
    from agent.config.settings import Settings


def bridge(config: ConfigOption = None) -> None:
    """Copy sensors' MQTT messages to the frames topic."""
    if not find_spec("paho"):
        raise UserError("the bridge needs the package paho-mqtt: in a checkout, run pip install '.[mqtt]'")
    serve(_make_bridge, config)


def _make_bridge(settings: "Settings") -> Service:
    from agent.service.bridge.loop import Bridge

    return Bridge(settings)

"""`bearingwatch bridge`"""

import signal
from contextlib import suppress
from importlib.util import find_spec

from bearingwatch.commands.run import ConfigOption
from models.errors import UserError


def bridge(config: ConfigOption = None) -> None:
    """Copy sensors' MQTT messages to the frames topic."""
    if not find_spec("paho"):
        raise UserError("the bridge needs the package paho-mqtt: in a checkout, run pip install '.[mqtt]'")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        from agent.recordings.assets import load_plant
        from agent.service.bridge.loop import Bridge
        from agent.service.logs import set_up_logging

        settings = load_plant(config)
        set_up_logging(settings.log)
        running = Bridge(settings)
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: running.stop())
        running.run()

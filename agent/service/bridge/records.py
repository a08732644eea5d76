"""An MQTT message as a record on the frames topic. Its payload is left as it is, for the agent to read or reject."""

import logging
import time
from collections.abc import Sequence

from paho.mqtt.client import MQTTMessage, topic_matches_sub

from agent.config.settings import Settings
from agent.core.frames.decode import Decoder
from agent.core.frames.document import Fields
from agent.service.transport.writer import Record

log = logging.getLogger(__name__)

_HEADERS = {"dtype", *Fields.__struct_fields__}  # no other may pass: a header can be a command to the agent


def record_of(message: MQTTMessage, settings: Settings, decoder: Decoder) -> Record | None:
    """None for a message that is not to be copied."""
    if message.retain:  # an old message, which the broker repeats at every subscription
        return None
    from_topic = sensor_in_topic(message.topic, settings.mqtt.topics)
    if from_topic is None:
        log.warning("left out a message on %r, of a subscription that is no longer in mqtt.topics", message.topic)
        return None
    properties = getattr(message.properties, "UserProperty", [])
    fields = {name.lower(): text for name, text in properties if name.lower() in _HEADERS}
    payload = bytes(message.payload)
    sensor = decoder.sensor_named_in(payload) or fields.get("sensor") or from_topic
    headers = [(name, text.encode()) for name, text in fields.items()]
    # Stamped now, so that a wait for Kafka does not shift a frame that has no time of its own.
    received_ms = round(time.time() * 1000)
    return Record(settings.kafka.frames_topic, payload, sensor.encode(), headers, timestamp_ms=received_ms)


def sensor_in_topic(topic: str, filters: Sequence[str]) -> str | None:
    """What the wildcards of the first filter that fits stand for, or without any the whole topic."""
    fitting = next((pattern for pattern in filters if topic_matches_sub(pattern, topic)), None)
    if fitting is None:
        return None
    patterns, levels = fitting.split("/"), topic.split("/")
    matched = [level for pattern, level in zip(patterns, levels, strict=False) if pattern == "+"]
    if patterns[-1] == "#":
        matched += levels[len(patterns) - 1 :]
    return "/".join(matched) or topic

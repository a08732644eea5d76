"""A broker may send a message once for each filter that it fits, also for those that the session had before."""

import zlib

from paho.mqtt.client import MQTTMessage

_LARGEST_IDENTIFIER = 2**28 - 1


def subscription_identifier(topic_filter: str) -> int:
    """MQTT 5 marks a message with that of its filter. It is the same in every run, since the session outlasts them."""
    return zlib.crc32(topic_filter.encode()) % _LARGEST_IDENTIFIER + 1


class Overlap:
    def __init__(self) -> None:
        self._latest: tuple[str, bytes | bytearray] | None = None
        self._filters: set[int] = set()  # under which the latest message has come

    def is_echo(self, message: MQTTMessage) -> bool:
        """Whether it is the message before, under another filter. Under the same one, it was published twice."""
        filters = set(getattr(message.properties, "SubscriptionIdentifier", ()))
        content = (message.topic, message.payload)
        if content == self._latest and filters and self._filters and filters.isdisjoint(self._filters):
            self._filters |= filters
            return True
        self._latest, self._filters = content, filters
        return False

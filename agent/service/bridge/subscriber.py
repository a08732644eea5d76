"""A lasting MQTT session, in which the broker holds each message until it is acknowledged."""

import logging
import socket
import ssl
import time
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from agent.config import limits
from agent.config.mqtt import MqttSettings
from agent.service.bridge.overlap import subscription_identifier
from models.errors import UserError

log = logging.getLogger(__name__)

_KEEPALIVE = 30  # seconds
_RETRY = 1.0  # seconds between attempts to connect
_SESSION_EXPIRY = 7 * 86400  # seconds for which the broker waits for a bridge that has gone
_MOST_UNACKNOWLEDGED = 128  # two batches. A far larger window makes Mosquitto skip messages for a slow reader
_QOS = 1
_REFUSED_LOGIN = ("Bad user name or password", "Not authorized")


class Subscriber:
    """Driven by one thread. What is plainly misconfigured is a UserError at first; after that, it keeps trying."""

    def __init__(self, mqtt: MqttSettings, on_message: Callable[[MQTTMessage], None]) -> None:
        self._mqtt = mqtt
        self._where = "MQTT at {}:{}".format(*mqtt.address)
        self._client = _make_client(mqtt)
        self._client.on_connect = self._on_connect
        self._client.on_subscribe = self._on_subscribe
        self._client.on_disconnect = self._on_disconnect
        self._client.on_message = lambda _client, _data, message: on_message(message)
        self._connect_at = 0.0
        self._subscribed = 0  # the latest connection on which the broker granted the topics
        self._asked: dict[int | None, str] = {}  # filters that await the broker's answer, by packet identifier
        self._trouble: str | None = None
        self.connection = 0  # counts them, since an acknowledgement is good on its message's own connection alone

    def receive(self, timeout: float) -> None:
        """Wait for a packet, connecting first if need be."""
        if self._client.socket():
            self._client.loop(timeout)
        elif time.monotonic() >= self._connect_at:
            self._connect()
        else:
            time.sleep(timeout)

    def acknowledge(self, number: int, connection: int) -> None:
        """If that connection is gone, the broker will send the message again."""
        if connection == self.connection and self._client.socket():
            self._client.ack(number, _QOS)

    def close(self) -> None:
        self._client.on_disconnect = None
        self._client.disconnect()

    def _connect(self) -> None:
        self.connection += 1
        try:
            self._client.connect(*self._mqtt.address, _KEEPALIVE, **_session_options(self._mqtt))
        except ssl.SSLCertVerificationError as error:
            self._refused(f"the certificate of {self._where} is not trusted ({error.verify_message}); see mqtt.ca_file")
        except OSError as error:
            self._report(f"cannot connect to {self._where}{' with TLS' if self._mqtt.tls else ''}: {error}")
        self._connect_at = time.monotonic() + _RETRY

    def _on_connect(self, _client: Client, _data: Any, flags: ConnectFlags, reason: ReasonCode, offer: Any) -> None:
        if reason.getName() in _REFUSED_LOGIN:
            self._refused(f"{self._where} refuses the login ({reason}); check mqtt.username and mqtt.password")
        elif reason == "Unsupported protocol version":
            self._refused(f"{self._where} does not speak MQTT {self._mqtt.protocol}; see mqtt.protocol")
        elif reason.is_failure:
            self._report(f"{self._where} refuses the connection: {reason}")
        else:
            if self._subscribed and not flags.session_present:
                log.warning("%s has lost the session, and any messages in it: turn its persistence on", self._where)
            marked = self._mqtt.protocol == "5" and bool(getattr(offer, "SubscriptionIdentifierAvailable", True))
            self._asked = {self._subscribe(topic, marked=marked): topic for topic in self._mqtt.topics}

    def _subscribe(self, topic: str, *, marked: bool) -> int | None:
        """Returns the request's packet identifier."""
        properties = Properties(PacketTypes.SUBSCRIBE)
        properties.SubscriptionIdentifier = subscription_identifier(topic)
        return self._client.subscribe(topic, _QOS, properties=properties if marked else None)[1]

    def _on_subscribe(self, _client: Client, _data: Any, number: int, grants: list[ReasonCode], _: Any) -> None:
        topic, grant = self._asked.pop(number), grants[0]
        if grant.is_failure:
            self._refused(f"{self._where} refuses a subscription to {topic}: {grant}")
        elif grant.value < _QOS:
            log.warning("%s grants only QoS 0 for %s, so an outage loses messages", self._where, topic)
        if not self._asked:
            self._subscribed, self._trouble = self.connection, None
            log.info("subscribed to %s on %s", ", ".join(self._mqtt.topics), self._where)

    def _on_disconnect(self, _client: Client, _data: Any, _flags: Any, _reason: ReasonCode, _: Any) -> None:
        if self._subscribed == self.connection:
            self._report(f"lost the connection to {self._where}; it is away, or another bridge has this mqtt.client_id")
        elif not self._trouble:
            self._report(f"{self._where} hangs up; check mqtt.tls, mqtt.cert_file and mqtt.protocol")

    def _refused(self, trouble: str) -> None:
        if not self._subscribed:
            raise UserError(trouble)
        self._report(trouble)

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble:
            log.warning("%s. Trying again", trouble)
        self._trouble = trouble


def _make_client(mqtt: MqttSettings) -> Client:
    version_5 = mqtt.protocol == "5"
    client = Client(
        CallbackAPIVersion.VERSION2,
        mqtt.client_id,
        clean_session=None if version_5 else False,
        protocol=MQTTv5 if version_5 else MQTTv311,
        manual_ack=True,
    )
    client.on_socket_open = _send_without_delay
    if mqtt.username:
        client.username_pw_set(mqtt.username, _password(mqtt))
    if mqtt.tls:
        client.tls_set_context(_tls_context(mqtt))
    return client


def _send_without_delay(_client: Client, _data: Any, link: Any) -> None:
    """An acknowledgement that lingers in the kernel holds up the broker, and is lost in a kill."""
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _session_options(mqtt: MqttSettings) -> dict[str, Any]:
    if mqtt.protocol != "5":
        return {}
    properties = Properties(PacketTypes.CONNECT)
    properties.SessionExpiryInterval = _SESSION_EXPIRY
    properties.ReceiveMaximum = _MOST_UNACKNOWLEDGED
    properties.MaximumPacketSize = 2 * limits.LARGEST_FRAME_BYTES
    return {"clean_start": False, "properties": properties}


def _password(mqtt: MqttSettings) -> str | None:
    if mqtt.password:
        return mqtt.password.get_secret_value()
    try:
        return mqtt.password_file.read_text("utf-8").rstrip("\r\n") if mqtt.password_file else None
    except UnicodeDecodeError:
        raise UserError("bad configuration: mqtt.password_file is not UTF-8 text") from None


def _tls_context(mqtt: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=mqtt.ca_file)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # as for Kafka: the same checks on every Python
        if mqtt.cert_file:
            context.load_cert_chain(mqtt.cert_file, mqtt.key_file, password="")
    except OSError as error:
        raise UserError(
            f"bad configuration: mqtt: cannot load ca_file, cert_file or key_file ({error}); "
            "they must be PEM, and the key must not be encrypted"
        ) from None
    return context

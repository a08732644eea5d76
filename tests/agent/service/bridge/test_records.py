import numpy as np
import pytest
from paho.mqtt.client import MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from agent.config.settings import Settings
from agent.core.frames.decode import Decoder
from agent.service.bridge.records import record_of, sensor_in_topic


def record(payload, *, sensors=(), properties=()):
    message = MQTTMessage(topic=b"vibration/pump")
    message.payload, message.properties = payload, Properties(PacketTypes.PUBLISH)
    for pair in properties:
        message.properties.UserProperty = pair
    settings = Settings(sensors=sensors)
    return record_of(message, settings, Decoder(settings.sensors))


@pytest.mark.parametrize(
    ("topic", "sensor"),
    [
        ("vibration/pump-7/de", "pump-7/de"),
        ("vibration", "vibration"),
        ("plant/north/raw/fan", "north/fan"),
        ("hoist", "hoist"),
        ("other/fan", None),
    ],
)
def test_the_id_is_what_the_wildcards_match(topic, sensor):
    assert sensor_in_topic(topic, ["vibration/#", "plant/+/raw/+", "hoist"]) == sensor


def test_a_frame_that_names_its_sensor_is_keyed_by_that():
    assert record(b'{"sensor": "fan"}').key == b"fan"
    assert record(b'{"id": {"n": 17}}', sensors=[{"keys": {"sensor": "id.n"}}]).key == b"17"


@pytest.mark.parametrize("payload", [b"", b"\xff\x00", b"[1]", b'{"sensor": []}', b'{"a":' * 9999, b'{"\xff": 1}'])
def test_any_other_payload_passes_under_its_topic(payload):
    assert record(payload)[1:3] == (payload, b"pump")


def test_user_properties_describe_a_binary_frame_and_carry_no_command():
    properties = [("dtype", "float32"), ("Rate", "3200"), ("bearingwatch-command", "reset")]
    copy = record(np.ones(4, "<f4").tobytes(), properties=properties)
    assert copy.headers == [("dtype", b"float32"), ("rate", b"3200")]
    assert Decoder([]).decode(copy.key, copy.value, copy.headers, copy.timestamp_ms).samples.tolist() == [[1] * 4]

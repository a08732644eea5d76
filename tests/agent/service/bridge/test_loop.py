"""The bridge between a real Mosquitto and Kafka: nothing that was published at QoS 1 is lost."""

import signal
import subprocess

from agent.service.bridge.waiting import CAPACITY
from simulator.broker import embedded_broker
from tests.agent.service.test_security import certificate
from tests.support.brokers import fresh_topics, require
from tests.support.cli import run
from tests.support.mosquitto import Mosquitto, numbered, wait_copied

PASSWORD = "correct-horse"


def test_a_kill_and_outages_of_both_brokers_lose_nothing(tmp_path, real_kafka, apache_kafka, start_bridge):
    with Mosquitto(tmp_path) as mosquitto:
        mqtt = {"port": mosquitto.port}
        bridge = start_bridge(real_kafka, mqtt).wait_for("subscribed")
        mosquitto.publish(numbered(0, 200))
        assert wait_copied(real_kafka, 200) == 0

        apache_kafka.freeze()
        try:
            mosquitto.publish(numbered(200, 500))
            mosquitto.stop()
            mosquitto.start()
            bridge.wait_for("subscribed", times=2)
        finally:
            apache_kafka.thaw()
        assert wait_copied(real_kafka, 500) == 0

        apache_kafka.freeze()
        try:
            mosquitto.publish(numbered(500, 800))
            bridge.stop(signal.SIGKILL)
        finally:
            apache_kafka.thaw()
        mosquitto.publish(numbered(800, 900))
        bridge = start_bridge(real_kafka, mqtt)
        assert wait_copied(real_kafka, 900) <= 64
        assert bridge.stop() == 0


def test_messages_wait_in_the_broker_while_kafka_is_away(tmp_path, real_kafka, apache_kafka, start_bridge):
    with Mosquitto(tmp_path) as mosquitto:
        bridge = start_bridge(real_kafka, {"port": mosquitto.port}).wait_for("subscribed")
        mosquitto.publish([*numbered(0, 4), ("vibration/long", bytes(2**21))])
        bridge.wait_for("left out a message of 2097152 bytes from sensor 'long'")
        before = bridge.peak_memory()
        apache_kafka.freeze()
        try:
            mosquitto.publish(numbered(4, 160, size=900_000))
            mosquitto.publish(numbered(160, 900))
        finally:
            apache_kafka.thaw()
        assert wait_copied(real_kafka, 900) == 0
        assert bridge.peak_memory() - before < 2 * CAPACITY


def test_tls_and_a_password_with_the_embedded_broker(tmp_path, start_bridge):
    require("openssl", "mosquitto_passwd")
    certificate(tmp_path, "ca", signed=False)
    certificate(tmp_path, "broker")
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "bridge", PASSWORD], check=True)
    guarded = [f"certfile {tmp_path}/broker.crt", f"keyfile {tmp_path}/broker.key", f"password_file {tmp_path}/users"]
    with Mosquitto(tmp_path, guarded=guarded) as mosquitto, embedded_broker() as embedded:
        kafka = fresh_topics(bootstrap=embedded.bootstrap, client=embedded.client)
        untrusting = {"port": mosquitto.guarded_port, "tls": True, "username": "bridge", "password": PASSWORD}
        right = untrusting | {"ca_file": str(tmp_path / "ca.crt")}
        for mqtt, complaint in ((untrusting, "is not trusted"), (right | {"password": "wrong"}, "refuses the login")):
            refused = start_bridge(kafka, mqtt)
            assert refused.process.wait(60) == 2
            assert complaint in refused.log and "Traceback" not in refused.log

        mosquitto.publish([("vibration/retained", b"old")], retain=True)
        bridge = start_bridge(kafka, right | {"protocol": "3.1.1"}, log={"level": "debug"}).wait_for("subscribed")
        mosquitto.publish(numbered(0, 8))
        assert wait_copied(kafka, 8) == 0
    _, shown, _ = run("check-config", "--config", bridge.config, "--no-broker")
    assert "**********" in shown and PASSWORD not in shown + bridge.log


def test_a_message_that_fits_several_filters_of_the_session_is_copied_once(tmp_path, kafka, start_bridge):
    with Mosquitto(tmp_path) as mosquitto:
        start_bridge(kafka, {"port": mosquitto.port, "topics": ["vibration/#"]}).wait_for("subscribed").stop()
        mosquitto.publish(numbered(0, 4))  # these wait under the former filter alone
        start_bridge(kafka, {"port": mosquitto.port, "topics": ["vibration/+/+", "+/+/de"]}).wait_for("subscribed")
        mosquitto.publish([*numbered(4, 8), *numbered(7, 12)])
        assert wait_copied(kafka, 12) == 1  # the one that was published twice

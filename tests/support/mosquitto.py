"""A real Mosquitto on loopback, and `bearingwatch bridge` as a process of its own."""

import getpass
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from paho.mqtt.client import MQTTv5
from paho.mqtt.publish import multiple

from tests.support.agents import write_config
from tests.support.apache_kafka import free_port, wait_until
from tests.support.brokers import read_topic, require


class Mosquitto:
    """Persistent, and otherwise with its own defaults. `guarded` are the settings of a second listener."""

    def __init__(self, folder, *, guarded=(), settings=()):
        self.port, self.guarded_port = free_port(), free_port()
        lines = [f"user {getpass.getuser()}", "per_listener_settings true", "persistence true"]
        lines += [f"persistence_location {folder}/", *settings]
        lines += [f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        lines += [f"listener {self.guarded_port} 127.0.0.1", *guarded]
        self._config = folder / "mosquitto.conf"
        self._config.write_text("\n".join([*lines, ""]))
        self._log = folder / "mosquitto.log"

    def __enter__(self):
        require("mosquitto")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(["mosquitto", "-c", self._config], stdout=log, stderr=log)
        wait_until(self._listens, "Mosquitto to start")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait()

    def publish(self, messages, *, retain=False):
        """Pairs of topic and payload, at QoS 1. Returns once the broker has acknowledged them all."""
        multiple([(*message, 1, retain) for message in messages], "127.0.0.1", self.port, protocol=MQTTv5)

    def _listens(self):
        assert self.process.poll() is None, self._log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class RunningBridge:
    def __init__(self, folder, kafka, mqtt, **tables):
        name = f"bridge-{len(list(folder.glob('bridge-*.toml')))}.toml"
        self.config = write_config(folder / name, kafka, mqtt={"host": "127.0.0.1"} | mqtt, **tables)
        self._log = self.config.with_suffix(".log")
        with self._log.open("wb") as log:
            command = [sys.executable, "-m", "bearingwatch", "bridge", "--config", self.config]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    @property
    def log(self):
        return self._log.read_text()

    def wait_for(self, text, times=1):
        wait_until(lambda: self.log.count(text) >= times or self.process.poll() is not None, f"{text!r} in the log")
        assert self.log.count(text) >= times, self.log
        return self

    def stop(self, how=signal.SIGTERM):
        """The exit status."""
        self.process.send_signal(how)
        return self.process.wait(30)

    def peak_memory(self):
        return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])


@pytest.fixture
def start_bridge(tmp_path):
    """`start_bridge(kafka, {keys of [mqtt]})` gives a RunningBridge, whose log a failing test shows."""
    with ExitStack() as stack:

        def start(kafka, mqtt, **tables):
            bridge = RunningBridge(tmp_path, kafka, mqtt, **tables)
            stack.callback(lambda: print(bridge.log))
            stack.callback(bridge.stop, signal.SIGKILL)
            return bridge

        yield start


def numbered(start, stop, *, size=0):
    """Messages of four sensors in turn, each of which begins with its number."""
    return [(f"vibration/pump-{n % 4}/de", f"{n} ".ljust(size).encode()) for n in range(start, stop)]


def copied(kafka):
    """The numbers of the `numbered` messages on the frames topic, each partition's in order."""
    records = read_topic(kafka, kafka.frames_topic)
    assert all(record.key.decode() == f"pump-{int(record.value[:12]) % 4}/de" for record in records)
    return [int(record.value[:12]) for record in records]


def wait_copied(kafka, count, timeout=60):
    """Once every message is there, and each sensor's came first in order: how many came twice."""
    wait_until(lambda: len(set(copied(kafka))) >= count, f"{count} messages on Kafka", timeout)
    numbers = copied(kafka)
    for sensor in range(4):
        assert [number for number in dict.fromkeys(numbers) if number % 4 == sensor] == list(range(sensor, count, 4))
    return len(numbers) - count

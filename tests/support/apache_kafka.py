"""A real Apache Kafka broker on loopback, from jars that Maven fetches once."""

import hashlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from filelock import FileLock

POM = Path(__file__).with_name("kafka-pom.xml")
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, what, timeout=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.1)
    return value


def fetch_jars():
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "bearingwatch"
    jars = cache / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(jars.with_suffix(".lock")):  # the tests run in several processes
        if not jars.exists():
            partial = tempfile.mkdtemp(dir=cache)
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", POM, *goal], check=True)
            Path(partial).rename(jars)
    return jars


class ApacheKafka:
    """One KRaft node that keeps its data in `folder`. Use it as a context manager.

    `listeners` maps further listeners' names to their protocols; `ports` then says where each listens.
    """

    def __init__(self, folder, *, listeners=None, properties=None, jvm=QUICK_JVM, controller_port=None):
        self.folder = Path(folder)
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"} | (listeners or {})
        self.ports = {name: free_port() for name in protocols} | {"CONTROLLER": controller_port or free_port()}
        self.bootstrap = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{self.ports['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items()),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in protocols.items()),
            "log.dirs": self.folder / "data",
            "log.cleaner.dedupe.buffer.size": 2**22,
            "log.cleaner.backoff.ms": 1000,
            "log.index.size.max.bytes": 2**18,
            "num.partitions": 4,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 500,
        } | (properties or {})
        self._config = self.folder / "server.properties"
        self._config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        self._java = ["java", *jvm, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{fetch_jars()}/*"]

    def __enter__(self):
        storage = ["kafka.tools.StorageTool", "format", "--cluster-id", "YmVhcmluZ3dhdGNodGVzdA", "--config"]
        subprocess.run([*self._java, *storage, self._config], check=True, capture_output=True)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def start(self):
        with (self.folder / "broker.log").open("ab") as log:
            self.process = subprocess.Popen([*self._java, "kafka.Kafka", self._config], stdout=log, stderr=log)
        wait_until(self._listens, "Apache Kafka to start", timeout=180)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def _listens(self):
        assert self.process.poll() is None, (self.folder / "broker.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports["PLAINTEXT"])) == 0

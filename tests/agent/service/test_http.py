import resource
import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from agent.config.settings import HttpSettings
from agent.service.http import MOST_CONNECTIONS, Server
from tests.support.apache_kafka import free_port, wait_until
from tests.support.brokers import fresh_topics


@pytest.fixture
def connect():
    """Opens a connection that stays open until the test ends."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
    with ExitStack() as stack:
        yield lambda port: stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=10))
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_idle_connections_neither_use_up_the_descriptors_nor_hold_up_a_probe(start_agent, connect):
    agent = start_agent(fresh_topics(bootstrap=f"127.0.0.1:{free_port()}"))
    resource.prlimit(agent.process.pid, resource.RLIMIT_NOFILE, (1024, 1024))
    wait_until(lambda: agent.get("/healthz")[0] == 200, "the agent to listen")
    for number in range(1100):
        connect(agent.port).sendall(b"GET /metr" * (number % 2))
    assert agent.get("/healthz") == (200, "ok\n")
    descriptors = Path(f"/proc/{agent.process.pid}/fd")
    wait_until(lambda: len(list(descriptors.iterdir())) < 2 * MOST_CONNECTIONS, "connections to be closed", timeout=10)


def test_idle_connections_do_not_displace_a_request_that_is_being_answered(connect):
    asked, may_answer = threading.Event(), threading.Event()

    def slow(path, query):
        asked.set()
        may_answer.wait(30)
        return 200, "text/plain", b"done"

    with Server(HttpSettings(listen="127.0.0.1:0"), slow) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        port = server.server_address[1]
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as scrape:
            scrape.request("GET", "/metrics")
            assert asked.wait(30)
            oldest, *_ = [connect(port) for _ in range(MOST_CONNECTIONS)]
            assert oldest.recv(1) == b""
            may_answer.set()
            assert scrape.getresponse().read() == b"done"
        server.shutdown()

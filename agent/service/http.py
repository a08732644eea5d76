"""The read-only HTTP server: metrics, probes and the status page."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl

from agent.config.settings import HttpSettings
from models.errors import UserError

log = logging.getLogger(__name__)

Response = tuple[int, str, bytes]  # status, content type, body
Route = Callable[[str, dict[str, str]], Response]

MOST_CONNECTIONS = 128  # each takes a thread and a descriptor, of which Kafka's clients need some too


class Server(ThreadingHTTPServer):
    """Past `MOST_CONNECTIONS`, a new connection displaces an old one, so that a probe is always answered."""

    request_queue_size = 1024

    def __init__(self, settings: HttpSettings, route: Route) -> None:
        self.route = route
        self._connections: dict[socket.socket, bool] = {}  # oldest first, with whether it has sent its request
        self._lock = threading.Lock()
        self.address_family = socket.AF_INET6 if ":" in settings.address[0] else socket.AF_INET
        try:
            super().__init__(settings.address, _Handler)
        except OSError as error:
            raise UserError(f"cannot listen on {settings.listen}: {error.strerror}; set another http.listen") from None

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own would wait for a reverse DNS lookup

    def process_request(self, request: Any, client_address: Any) -> None:
        with self._lock:
            if len(self._connections) >= MOST_CONNECTIONS:
                self._displace_one()
            self._connections[request] = False
        super().process_request(request, client_address)

    def note_request(self, connection: socket.socket) -> None:
        with self._lock:
            if connection in self._connections:
                self._connections[connection] = True

    def shutdown_request(self, request: Any) -> None:
        with self._lock:
            self._connections.pop(request, None)
        super().shutdown_request(request)

    def _displace_one(self) -> None:
        """The oldest that is idle, or else the oldest. Its thread wakes, and closes it."""
        idle = (connection for connection, has_asked in self._connections.items() if not has_asked)
        displaced = next(idle, next(iter(self._connections)))
        del self._connections[displaced]
        with suppress(OSError):
            displaced.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.debug("an HTTP connection broke", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self) -> bytes:
        self.server.note_request(self.connection)
        path, _, query = self.path.partition("?")
        try:
            status, content_type, body = self.server.route(path, dict(parse_qsl(query)))
        except Exception:
            log.exception("could not answer a request for %r", path)
            status, content_type, body = 500, "text/plain", b"internal error; see the agent's log\n"
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        return body

    def version_string(self) -> str:
        return "bearingwatch"

    def log_message(self, format: str, *args: Any) -> None:
        pass

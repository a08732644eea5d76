"""The agent: its models, its HTTP server, and one session with Kafka after another until it is stopped."""

import gc
import logging
import threading
from functools import cache, partial

from kafka.errors import AuthorizationError, KafkaError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from agent.config.settings import Settings
from agent.core.view import SensorView
from agent.diagnosis.verdict import Verdict
from agent.pages.status import respond
from agent.service.clients import BrokerError
from agent.service.health import Health
from agent.service.http import Response, Server
from agent.service.metrics import Meters, render_agent, render_listed, render_sensors
from agent.service.session import Session
from agent.service.worker.suspicion import Suspicion
from models.errors import UserError
from models.inference import load_classifier

log = logging.getLogger(__name__)

_STOP_WITHIN = 12.0  # seconds, whatever the broker does
_RETRY = 1.0
_MOST_PAGES = 64  # that are made at once


class Agent:
    """`run` blocks; everything else may be used from any thread. The HTTP port is taken at once."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._health, self._meters, self._suspicion = Health(), Meters(), Suspicion()
        self._classifier_for = cache(
            partial(load_classifier, device=settings.worker.device, threads=settings.worker.threads)
        )
        self._listed_series = render_listed(settings.listed)
        self._stopping = threading.Event()
        self._session: Session | None = None
        self._error: BaseException | None = None
        self._page_slots = threading.Semaphore(_MOST_PAGES)
        self._server = Server(settings.http, self._route)
        self.address = f"{settings.http.listen.rpartition(':')[0]}:{self._server.server_address[1]}"

    def run(self) -> None:
        """Raises UserError for what no retry will mend."""
        threading.Thread(target=self._server.serve_forever, name="http", daemon=True).start()
        log.info("serving http://%s/", self.address)
        (main := threading.Thread(target=self._live, name="agent", daemon=True)).start()
        try:
            self._stopping.wait()
        finally:
            self._stopping.set()
            self._health.report("stopping", "stopping")
            # Without a session there is nothing to save, and it may be waiting for a broker that is away.
            main.join(_STOP_WITHIN if self._session else 0)
            self._server.shutdown()
            self._server.server_close()
        if self._error:
            raise self._error
        log.info("stopped")

    def stop(self) -> None:
        self._stopping.set()

    @property
    def ready(self) -> bool:
        return not self._health.troubles

    def verdicts(self) -> dict[str, Verdict]:
        return session.watch.verdicts.copy() if (session := self._session) else {}

    def view(self, sensor: str) -> SensorView | None:
        return session.watch.view(sensor) if (session := self._session) else None

    def _live(self) -> None:
        try:
            self._load_models()
            while not self._stopping.is_set():
                self._run_session()
                self._stopping.wait(_RETRY)
        except BaseException as error:
            self._error = error
        finally:
            self._stopping.set()

    def _load_models(self) -> None:
        for name in self._settings.models:
            log.info("loaded the model %s for %s", name, self._classifier_for(name).device)
        gc.freeze()  # or each full collection would walk every imported module, and stop the worker meanwhile
        self._health.clear("models")

    def _run_session(self) -> None:
        try:
            session = Session(self._settings, self._classifier_for, self._suspicion, self._health, self._meters)
        except (BrokerError, KafkaError) as error:
            self._health.report("broker", f"Kafka at {self._settings.kafka.bootstrap} does not answer, or refuses")
            log.warning("%s; trying again", error)
            return
        session.watch.verdicts = self.verdicts()  # so that open faults do not vanish from the metrics meanwhile
        self._session = session
        session.run(self._stopping)
        self._health.forget_loops()
        self._health.report("group", "recovering from an error")
        for thread, failure in session.errors.items():
            self._recover(thread, failure, session.worker.uncommitted)

    def _recover(self, thread: str, error: BaseException, taken: dict[int, int]) -> None:
        """All state is in Kafka, so the next session loses nothing. Raises where that would fail in the same way."""
        if isinstance(error, AuthorizationError):
            raise UserError(f"Kafka refuses this agent's credentials the access that it needs: {error}")
        if thread == "worker" and not isinstance(error, KafkaError):
            if not self._suspicion.extend(taken):
                raise error
        elif isinstance(error, UserError):
            raise error
        self._meters.recoveries.inc()
        log.error("the %s raised; going back to the checkpoints", thread, exc_info=error)

    def _route(self, path: str, query: dict[str, str]) -> Response:
        if path == "/metrics":
            return 200, CONTENT_TYPE_PLAIN_0_0_4, self._metrics()
        if path == "/healthz":
            stalled = self._health.stalled(self._settings.worker.stall_timeout)
            return _probe_response([f"the {loop} is stuck" for loop in stalled])
        if path == "/readyz":
            return _probe_response(list(self._health.troubles.values()))
        return self._page(path, query)

    def _page(self, path: str, query: dict[str, str]) -> Response:
        """A page waits for the worker. If that is stuck, requests must not pile up until the probes go unanswered."""
        if not self._page_slots.acquire(blocking=False):
            return _probe_response(["too many pages are being made; try again"])
        try:
            return respond(path, query, self.verdicts, self.view, self._settings.listed)
        finally:
            self._page_slots.release()

    def _metrics(self) -> bytes:
        session = self._session
        counters = self._meters.render()  # first, so that the verdicts are at least as new as the count of frames
        lag, unreadable = (session.probe.lag(), session.watch.roster.unreadable.copy()) if session else ({}, set())
        verdicts = self.verdicts()
        agent = render_agent(self._health.troubles, lag, len(verdicts))
        return b"".join([counters, agent, self._listed_series, *render_sensors(verdicts, unreadable)])


def _probe_response(troubles: list[str]) -> Response:
    return 503 if troubles else 200, "text/plain; charset=utf-8", "\n".join([*(troubles or ["ok"]), ""]).encode()

"""The agent: what its processes have in common, which is above all one HTTP server."""

import logging
import threading
from functools import lru_cache

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from agent.config.settings import Settings
from agent.core.evidence.waveform import Moment, Waveform
from agent.core.frames.rejected import Refusal
from agent.core.machines.plant import Plant
from agent.core.view import SensorView
from agent.diagnosis.verdict import Verdict
from agent.pages.status import StatusPage
from agent.service.evidence.viewer import Viewer
from agent.service.http import Response, Server
from agent.service.metrics import render_agent, render_listed, render_machines, render_meters, render_sensors
from agent.service.plant.board import Board
from agent.service.processes.members import make_members
from agent.service.worker.watch import Watch

log = logging.getLogger(__name__)

_MOST_PAGES = 64  # that are made at once
_LARGE_PLANT = 1_000  # sensors


class Agent:
    """`run` blocks; everything else may be used from any thread. The HTTP port is taken at once."""

    def __init__(self, settings: Settings) -> None:
        self._members = make_members(settings)
        self._listed_series = render_listed(settings.listed)
        self._viewer = Viewer(settings.kafka)
        self._board = Board(settings, self.partitions, lambda: self.ready or bool(self.partitions()))
        self._machine_of = lru_cache(settings.worker.max_sensors)(lambda sensor: settings.config_for(sensor).machine)
        self._stopping = threading.Event()
        self._status_page = StatusPage(self, settings)
        self._page_slots = threading.Semaphore(_MOST_PAGES)
        self._server = Server(settings.http, self._route)
        self.address = f"{settings.http.listen.rpartition(':')[0]}:{self._server.server_address[1]}"

    def run(self) -> None:
        """Raises UserError for what no retry will mend."""
        threading.Thread(target=self._server.serve_forever, name="http", daemon=True).start()
        threading.Thread(target=self._board.run, args=[self._stopping], name="board", daemon=True).start()
        threading.Thread(target=self._rehearse_page, name="rehearsal", daemon=True).start()
        log.info("serving http://%s/", self.address)
        try:
            self._members.run(self._stopping)
        finally:
            self._server.shutdown()
            self._server.server_close()
            self._viewer.close()
        log.info("stopped")

    def stop(self) -> None:
        self._stopping.set()

    @property
    def ready(self) -> bool:
        return not self.troubles()

    def troubles(self) -> dict[str, str]:
        return self._members.report().troubles

    def partitions(self) -> frozenset[int]:
        """Those of the frames topic that this agent holds. It waits for nothing, and may be two seconds old."""
        return self._members.partitions()

    def verdicts(self) -> dict[str, Verdict]:
        """A sensor's verdict stays the same object until it changes."""
        return self._members.verdicts()

    def plant(self) -> Plant | None:
        """Every agent's sensors and machines, once they have been read. It stays the same object until it changes."""
        return self._board.plant

    def refusals(self) -> dict[str, Refusal]:
        """Of the sensors whose latest frames were rejected. Frames that name none are under the empty id."""
        return {sensor: refusal for part in self._members.ask(Watch.refusals) for sensor, refusal in part.items()}

    def view(self, sensor: str) -> SensorView | None:
        views = filter(None, self._members.ask(Watch.view, sensor))
        return max(views, key=lambda view: view.time or 0.0, default=None)  # two, for a while after it has moved

    def waveforms(self, sensor: str) -> dict[Moment, Waveform]:
        """Those that there are. Only a sensor of this agent has one for `now`."""
        waveforms = self._viewer.saved(sensor)
        if latest := list(filter(None, self._members.ask(Watch.waveform, sensor))):
            waveforms["now"] = max(latest, key=lambda waveform: waveform.time)
        return waveforms

    def _rehearse_page(self) -> None:
        """The first page compiles and connects, and lists every sensor. For a large plant that is too long a wait."""
        while not self._stopping.wait(5.0):
            if (plant := self.plant()) and len(plant.sensors) >= _LARGE_PLANT:
                self._status_page.respond("/", {})
                return

    def _route(self, path: str, query: dict[str, str]) -> Response:
        if path == "/metrics":
            return 200, CONTENT_TYPE_PLAIN_0_0_4, self._metrics()
        if path == "/healthz":
            return _probe_response([f"the {loop} is stuck" for loop in self._members.report().stalled])
        if path == "/readyz":
            return _probe_response(list(self.troubles().values()))
        return self._page(path, query)

    def _page(self, path: str, query: dict[str, str]) -> Response:
        """A page waits for the worker. If that is stuck, requests must not pile up until the probes go unanswered."""
        if not self._page_slots.acquire(blocking=False):
            return _probe_response(["too many pages are being made; try again"])
        try:
            return self._status_page.respond(path, query)
        finally:
            self._page_slots.release()

    def _metrics(self) -> bytes:
        report = self._members.report()  # first, so that the verdicts are at least as new as the count of frames
        verdicts = self.verdicts()
        agent = render_agent(report.troubles, report.lag, len(verdicts))
        sensors = render_sensors(verdicts, report.unreadable, self._machine_of)
        machines = render_machines(self._board.machines())
        return b"".join([render_meters(report.meters), agent, self._listed_series, *sensors, *machines])


def _probe_response(troubles: list[str]) -> Response:
    return 503 if troubles else 200, "text/plain; charset=utf-8", "\n".join([*(troubles or ["ok"]), ""]).encode()

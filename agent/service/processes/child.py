"""One of the agent's processes, from within. Its standard input and output lead to the agent."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from agent.config.settings import Settings
from agent.core.voting import QueuedClassifier, Results
from agent.diagnosis.verdict import Verdict
from agent.service.processes.link import Link, portable
from agent.service.processes.member import Member
from agent.service.processes.report import Report
from agent.service.processes.share import Share, Unkeyed
from models.file import load_model
from models.inference import Classifier, load_classifier

_LAST_WORDS = 1.0  # seconds for the last report to get out


@dataclass(frozen=True)
class Orders:
    settings: Settings  # with this process's own threads and `group_instance_id`
    processes: int
    on_gpu: frozenset[str]  # the models that the agent runs for it
    log_levels: dict[str, int]


class Child:
    """The methods before `run` are the agent's to call."""

    def __init__(self) -> None:
        outgoing = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever a library prints must not pass for a message
        self._link = Link(sys.stdin.buffer, outgoing, self)
        self._orders: Future[Orders] = Future()
        self._stopping = threading.Event()
        self._shown: dict[str, Verdict] = {}
        self._granted = 0  # sensors
        self._member: Member

    def begin(self, orders: Orders) -> None:
        self._orders.set_result(orders)

    def stop(self) -> None:
        self._stopping.set()

    def report(self) -> Report:
        return self._member.report()

    def verdict_changes(self) -> dict[str, Verdict | None]:
        """Since the last time, with None for a sensor that has gone."""
        before, self._shown = self._shown, self._member.verdicts()
        changed = {sensor: verdict for sensor, verdict in self._shown.items() if verdict is not before.get(sensor)}
        return dict.fromkeys(before.keys() - self._shown.keys()) | changed

    def ask(self, question: Callable[..., Any], *arguments: Any) -> list[Any]:
        return self._member.ask(question, *arguments)

    def run(self) -> None:
        threading.Thread(target=self._listen, name="listener", daemon=True).start()
        orders = self._orders.result()
        _forward_logs(self._link, orders.log_levels)
        share = Share(self._room, orders.processes, muster=lambda: self._link.call("muster").result())
        self._member = Member(orders.settings, cache(partial(self._load_classifier, orders)), share)
        self._link.tell("note_start", self.report())
        failure = None
        try:
            self._member.run(self._stopping)
        except Unkeyed:
            pass  # the report says so
        except Exception as error:
            failure = portable(error)
        self._link.tell("note_end", self.report(), failure)
        self._link.close(_LAST_WORDS)

    def _listen(self) -> None:
        try:
            self._link.listen()
        finally:
            os._exit(1)  # the agent was killed, so this goes with it

    def _room(self, held: int, wanted: int) -> int:
        if wanted or held != self._granted:
            self._granted = self._link.call("room", held, wanted).result()
        return self._granted

    def _load_classifier(self, orders: Orders, name: str) -> Classifier:
        if name not in orders.on_gpu:
            return load_classifier(name, device="cpu", threads=orders.settings.worker.threads)

        def submit(windows: np.ndarray) -> Future[Results]:
            return self._link.call("classify", name, windows)

        return QueuedClassifier(load_model(name), "cuda", lambda windows: submit(windows).result(), submit)


class _Forwarder(logging.Handler):
    """The agent writes the log, so that its format and its limits on floods hold for all processes together."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    def emit(self, record: logging.LogRecord) -> None:
        try:
            trace = logging.Formatter().formatException(record.exc_info) if record.exc_info else None
            plain = {"msg": record.getMessage(), "args": None, "exc_info": None, "exc_text": trace}
            self._link.tell("log", record.__dict__ | plain)
        except Exception:
            self.handleError(record)


def _forward_logs(link: Link, levels: dict[str, int]) -> None:
    logging.root.addHandler(_Forwarder(link))
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
    logging.captureWarnings(True)


def main() -> None:
    """It starts with SIGINT and SIGTERM blocked: sent to a whole group of processes, they are for the agent."""
    child = Child()
    signal.signal(signal.SIGTERM, lambda *_: child.stop())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    child.run()
    os._exit(0)  # a thread may still be waiting for a broker that is frozen

"""One member of the consumer group: its models, and one session with Kafka after another until it is stopped."""

import gc
import logging
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from kafka.errors import AuthorizationError, KafkaError

from agent.config.settings import Settings
from agent.diagnosis.look import Look, look_length
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import measure
from agent.diagnosis.verdict import Verdict
from agent.service.clients import BrokerError
from agent.service.health import Health
from agent.service.metrics import Meters
from agent.service.processes.report import Report
from agent.service.processes.share import Share, Unkeyed
from agent.service.session import Session
from agent.service.worker.suspicion import Suspicion
from models.errors import UserError
from models.inference import Classifier

log = logging.getLogger(__name__)

STOP_WITHIN = 12.0  # seconds, whatever the broker does
_RETRY = 1.0
_USUAL_RATE = 12_000.0

_Answer = TypeVar("_Answer")


class Member:
    """`run` blocks; everything else may be used from any thread."""

    def __init__(self, settings: Settings, classifier_for: Callable[[str], Classifier], share: Share) -> None:
        self._settings, self._classifier_for, self._share = settings, classifier_for, share
        self._health, self._meters, self._suspicion = Health(), Meters(), Suspicion()
        self._session: Session | None = None
        self._error: BaseException | None = None

    def run(self, stopping: threading.Event) -> None:
        """Until `stopping` is set. Raises UserError for what no retry will mend."""
        (main := threading.Thread(target=self._live, args=[stopping], name="member", daemon=True)).start()
        try:
            stopping.wait()
        finally:
            stopping.set()
            self._health.report("stopping", "stopping")
            # Without a session there is nothing to save, and it may be waiting for a broker that is away.
            main.join(STOP_WITHIN if self._session else 0)
        if self._error:
            raise self._error

    def report(self) -> Report:
        session = self._session
        return Report(
            troubles=self._health.troubles,
            stalled=self._health.stalled(self._settings.worker.stall_timeout),
            partitions=self.partitions(),
            lag=session.probe.lag() if session else {},
            unreadable=frozenset(session.watch.roster.unreadable if session else ()),
            meters=self._meters.collect(),
            topic_partitions=session.reader.topic_partitions if session else 0,
            member_id=session.reader.member_id if session else None,
            unkeyed_at=self._share.unkeyed_at,
        )

    def partitions(self) -> frozenset[int]:
        return session.watch.roster.partitions if (session := self._session) else frozenset()

    def verdicts(self) -> dict[str, Verdict]:
        return session.watch.verdicts.copy() if (session := self._session) else {}

    def ask(self, question: Callable[..., _Answer], *arguments: Any) -> list[_Answer]:
        """The answer of a method of `Watch` that is for any thread, if there is a session."""
        return [question(session.watch, *arguments)] if (session := self._session) else []

    def _live(self, stopping: threading.Event) -> None:
        try:
            self._load_models()
            while not stopping.is_set():
                self._run_session(stopping)
                stopping.wait(_RETRY)
        except BaseException as error:
            self._error = error
        finally:
            stopping.set()

    def _load_models(self) -> None:
        for name in self._settings.models:
            classifier = self._classifier_for(name)
            classifier.form_opinion  # noqa: B018 (compiles it)
            log.info("loaded the model %s for %s", name, classifier.device)
        _rehearse_look()
        gc.freeze()  # or each full collection would walk every imported module, and stop the worker meanwhile
        self._health.clear("models")

    def _run_session(self, stopping: threading.Event) -> None:
        try:
            session = Session(
                self._settings, self._classifier_for, self._suspicion, self._health, self._meters, self._share
            )
        except (BrokerError, KafkaError) as error:
            self._health.report("broker", f"Kafka at {self._settings.kafka.bootstrap} does not answer, or refuses")
            log.warning("%s; trying again", error)
            return
        session.watch.verdicts = self.verdicts()  # so that open faults do not vanish from the metrics meanwhile
        self._share.muster()
        self._session = session
        session.run(stopping)
        self._health.forget_loops()
        self._health.report("group", "recovering from an error")
        for thread, failure in session.errors.items():
            self._recover(thread, failure, session.worker.uncommitted)

    def _recover(self, thread: str, error: BaseException, taken: dict[int, int]) -> None:
        """All state is in Kafka, so the next session loses nothing. Raises where that would fail in the same way."""
        if isinstance(error, AuthorizationError):
            raise UserError(f"Kafka refuses this agent's credentials the access that it needs: {error}")
        if isinstance(error, Unkeyed):
            raise error
        if thread == "worker" and not isinstance(error, KafkaError):
            if not self._suspicion.extend(taken):
                raise error
        elif isinstance(error, UserError):
            raise error
        self._meters.recoveries.inc()
        log.error("the %s raised; going back to the checkpoints", thread, exc_info=error)


def _rehearse_look() -> None:
    """So that the first frames do not wait for what measuring imports and compiles when it is first used."""
    noise = np.random.default_rng(0).standard_normal(look_length(rate=_USUAL_RATE, rpm=None), np.float32)
    measure(Look(noise, _USUAL_RATE, "g", age=0.0, speeds=None), Machine())

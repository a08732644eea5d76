"""A process for each core, each a member of the consumer group, kept running and spoken for as one."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from operator import attrgetter
from typing import Any, TypeVar

from kafka.admin import MemberToRemove
from prometheus_client import Metric

from agent.config.settings import Settings
from agent.core.voting import QueuedClassifier
from agent.diagnosis.verdict import Verdict
from agent.service.metrics import Meters
from agent.service.processes.child import Orders
from agent.service.processes.gpu import gpu_classifiers
from agent.service.processes.group import for_process, remove_members, survey
from agent.service.processes.link import Gone
from agent.service.processes.member import STOP_WITHIN
from agent.service.processes.process import Process
from agent.service.processes.report import Report, join_meters, join_reports, lasting
from models.file import load_model

log = logging.getLogger(__name__)

ALONE_FOR = 3600.0  # seconds after the latest frame without a key
_CHECK = 2.0  # seconds between looks at the processes
_ANSWER_WITHIN = 4.0  # seconds, for a page
_MUSTER = 5.0  # seconds for which a process waits for the others before it joins the group
_RESPITE = 1.0  # seconds before a process is replaced, so that one which dies at once does not take a core
_UNSETTLED = {"models", "group", "state"}  # troubles during which a sensor may be between two processes

_Answer = TypeVar("_Answer")


class Team:
    """Used as a `Member` is. `run` blocks; everything else may be used from any thread."""

    def __init__(self, settings: Settings, *, cores: int) -> None:
        self._settings, self._cores = settings, cores
        self._meters = Meters()
        self._gpu: dict[str, QueuedClassifier] = {}
        self._changed = threading.Condition()  # guards what follows
        self._processes: list[Process] = []
        self._mustered: set[Process] = set()
        self._sensors: dict[Process, int] = {}
        self._retired: list[Metric] = []  # what former processes counted
        self._troubles = {"models": "loading models", "broker": "connecting to Kafka"}
        self._shown: dict[str, Verdict] = {}
        self._topic_partitions, self._embedded = 0, False
        self._unkeyed_at = 0.0
        self._wake = threading.Event()
        self._error: BaseException | None = None

    def run(self, stopping: threading.Event) -> None:
        """Until `stopping` is set. Raises UserError for what no retry will mend."""
        # A daemon, since it may be waiting for a broker that is away.
        threading.Thread(target=self._supervise, args=[stopping], name="supervisor", daemon=True).start()
        try:
            stopping.wait()
        finally:
            with self._changed:
                stopping.set()
                self._troubles = {"stopping": "stopping"}
            _end(self._processes)
        if self._error:
            raise self._error

    def report(self) -> Report:
        _wait_for([process.refresh_report() for process in self._processes])
        with self._changed:
            own = Report(troubles=self._troubles, meters=self._meters.collect() + self._retired)
            return join_reports([own, *(process.report for process in self._processes)])

    def partitions(self) -> frozenset[int]:
        return frozenset().union(*(process.report.partitions for process in self._processes))

    def verdicts(self) -> dict[str, Verdict]:
        """A sensor stays while it passes from one process to another, so that its fault does not seem to clear."""
        processes = self._processes
        _wait_for([process.refresh_verdicts() for process in processes])
        # A frozen process's sensors are taken over, and it still holds their old verdicts.
        found = _join_verdicts(process.verdicts for process in sorted(processes, key=attrgetter("answers")))
        if self._shown.keys() - found.keys() and not self._is_settled(processes):
            found = self._shown | found
        self._shown = found
        return found.copy()

    def ask(self, question: Callable[..., _Answer], *arguments: Any) -> list[_Answer]:
        """The answer of each process to a method of `Watch` that is for any thread. A frozen one is left out."""
        asked: list[Future[list[_Answer]]] = [one.ask(question, *arguments) for one in self._processes if one.answers]
        answers, deadline = [], time.monotonic() + _ANSWER_WITHIN
        for answer in asked:
            with suppress(Gone, TimeoutError):
                answers += answer.result(deadline - time.monotonic())
        return answers

    def _is_settled(self, processes: list[Process]) -> bool:
        """Whether every process has taken up its sensors, and has shown them all."""
        if self.report().troubles.keys() & _UNSETTLED:
            return False
        shown = [len(process.verdicts) for process in processes]
        _wait_for([process.refresh_verdicts() for process in processes])
        return processes is self._processes and shown == [len(process.verdicts) for process in processes]

    def _supervise(self, stopping: threading.Event) -> None:
        try:
            for name in self._settings.models:
                load_model(name)  # a bad one is told at once, and not after the wait for a broker
            self._gpu = gpu_classifiers(self._settings, threads=self._cores)
            self._topic_partitions, self._embedded = survey(self._settings.kafka)
            while not stopping.is_set():
                self._check(stopping)
                self._wake.wait(_CHECK)
                self._wake.clear()
        except BaseException as error:
            self._error = error
        finally:
            stopping.set()

    def _check(self, stopping: threading.Event) -> None:
        _wait_for([process.refresh_report() for process in self._processes])
        ended = [process for process in self._processes if process.ended.is_set()]
        for process in self._processes:
            if process.failure:
                raise process.failure
            if process.is_frozen and not process.ended.is_set():
                log.error("process %d has not answered for worker.stall_timeout, and is killed", process.child.pid)
                process.child.kill()
            self._unkeyed_at = max(self._unkeyed_at, process.report.unkeyed_at)
        counts = [process.report.topic_partitions for process in self._processes]
        self._topic_partitions = max(counts, default=0) or self._topic_partitions

        wanted, reason = self._wanted()
        if wanted != len(self._processes):
            self._regroup(wanted, reason, stopping)
        elif ended and not stopping.wait(_RESPITE):
            self._replace(ended, stopping)

    def _wanted(self) -> tuple[int, str | None]:
        """How many processes, and why if that is fewer than the cores."""
        topic, partitions = self._settings.kafka.frames_topic, self._topic_partitions
        if self._embedded:  # it fails a member that asks for its partitions after the group's leader has
            return 1, "the embedded broker cannot deal partitions out to several"
        if time.time() < self._unkeyed_at + ALONE_FOR:
            return 1, "frames without their sensor's id as the key can only be put back in order by one process"
        if 0 < partitions < self._cores:
            return partitions, f"each needs a partition, and {topic} has {partitions}. Give it {self._cores} or more"
        return self._cores if partitions else 1, None

    def _regroup(self, wanted: int, reason: str | None, stopping: threading.Event) -> None:
        """All processes start anew, since each must know whether it is alone and how many threads it has."""
        if reason:
            level = logging.INFO if self._embedded else logging.WARNING
            log.log(level, "running %d of %d possible processes: %s", wanted, self._cores, reason)
        elif wanted > 1:
            log.info("running %d processes, one for each core", wanted)
        former = self._processes
        _end(former)
        if members := [_static_member(process) for process in former[wanted:] if _instance_id(process)]:
            remove_members(self._settings.kafka, members)
        with self._changed:
            if not stopping.is_set():
                self._retire(former)
                self._processes = [self._start(self._orders(number, wanted)) for number in range(wanted)]
                self._troubles = {}

    def _replace(self, ended: list[Process], stopping: threading.Event) -> None:
        """Its sensors are in Kafka. A static member's successor takes its place in the group, with no rebalance."""
        for process in ended:
            if (status := process.child.returncode) > 0 and not process.started:
                raise RuntimeError(f"process {process.child.pid} could not start, and ended with status {status}")
            log.error("process %d has ended (status %d); starting another", process.child.pid, status)
            self._meters.recoveries.inc()
        with self._changed:
            if not stopping.is_set():
                self._retire(ended)
                self._processes = [self._start(one.orders) if one in ended else one for one in self._processes]
        dynamic = [process.report.member_id for process in ended if not _instance_id(process)]
        if members := [MemberToRemove(member_id=member) for member in dynamic if member]:
            remove_members(self._settings.kafka, members)

    def _retire(self, processes: list[Process]) -> None:
        counted = [meter for process in processes for meter in lasting(process.report.meters)]
        self._retired = join_meters(self._retired + counted)
        self._mustered.difference_update(processes)
        self._sensors = {process: held for process, held in self._sensors.items() if process not in processes}

    def _orders(self, number: int, processes: int) -> Orders:
        worker = self._settings.worker.model_copy(update={"threads": self._cores // processes})
        own = {"kafka": for_process(self._settings.kafka, number), "worker": worker}
        return Orders(self._settings.model_copy(update=own), processes, frozenset(self._gpu), _log_levels())

    def _start(self, orders: Orders) -> Process:
        return Process(orders, gpu=self._gpu, room=self._room, muster=self._muster, on_end=self._wake.set)

    def _muster(self, process: Process) -> None:
        """Joining together takes one rebalance, and no process reads checkpoints that will be another's."""
        with self._changed:
            self._mustered.add(process)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._mustered.issuperset(self._processes), _MUSTER)

    def _room(self, process: Process, held: int, wanted: int) -> int:
        """`worker.max_sensors` is for all processes together. What is granted counts until the process says more."""
        with self._changed:
            working = [one for one in self._sensors if one.answers and not one.ended.is_set()]
            others = sum(self._sensors[one] for one in working if one is not process)
            free = max(self._settings.worker.max_sensors - others - held, 0)
            self._sensors[process] = held + min(wanted, free)
            return self._sensors[process]


def _wait_for(answers: Iterable[Callable[[], object]]) -> None:
    for wait in answers:
        wait()


def _end(processes: list[Process]) -> None:
    for process in processes:
        process.stop()
    deadline = time.monotonic() + STOP_WITHIN + 1
    for process in processes:
        if not process.ended.wait(deadline - time.monotonic()):
            process.child.kill()
            process.ended.wait()


def _join_verdicts(shares: Iterable[dict[str, Verdict]]) -> dict[str, Verdict]:
    """When partitions are added, a sensor's former process shows it until it is overdue there."""
    joined: dict[str, Verdict] = {}
    for share in shares:
        heard = {sensor: joined[sensor] for sensor in share.keys() & joined.keys() if share[sensor].state == "silent"}
        joined |= share | heard
    return joined


def _instance_id(process: Process) -> str | None:
    return process.orders.settings.kafka.client.get("group_instance_id")


def _static_member(process: Process) -> MemberToRemove:
    return MemberToRemove(group_instance_id=_instance_id(process))


def _log_levels() -> dict[str, int]:
    loggers = [logging.root, *logging.root.manager.loggerDict.copy().values()]
    return {logger.name: logger.level for logger in loggers if isinstance(logger, logging.Logger) and logger.level}

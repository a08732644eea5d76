"""Ways of judging a record or a life: the core, as `diagnose` and `run` use it, or a peer."""

import hashlib
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from agent.core.fleet import Measure
from agent.diagnosis.look import Look
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features, measure
from agent.diagnosis.parameters import DEFAULTS, Parameters
from agent.diagnosis.verdict import Status
from agent.recordings.recording import Recording
from bearingwatch.evaluation.rigs.data import Life, rig_of
from bearingwatch.offline.diagnoser import Diagnoser, Result
from models.errors import UserError


def remembering_measure() -> Measure:
    """Measuring is pure and takes most of the time, so a look is measured once for all the parameters tried on it."""
    known: dict[bytes, Features] = {}

    def remembering(look: Look, machine: Machine) -> Features:
        key = hashlib.sha256(pickle.dumps((look, machine))).digest()
        if key not in known:
            known[key] = measure(look, machine)
        return known[key]

    return remembering


@dataclass(frozen=True)
class Core:
    """Judges each rig with its own model and parameters, or else with no classifier and the defaults."""

    models: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Parameters] = field(default_factory=dict)
    measure: Measure = field(default_factory=remembering_measure)

    def record(self, recording: Recording) -> Status:
        return _status(next(self._diagnoser(rig_of(recording), Machine().learn).each([recording])))

    def life(self, life: Life) -> list[Status]:
        return [_status(result) for result in self._diagnoser(life.rig, life.learn).history(life.bursts)]

    def _diagnoser(self, rig: str, learn: float) -> Diagnoser:
        parameters = self.parameters.get(rig, DEFAULTS)
        return Diagnoser(model=self.models.get(rig), learn=learn, parameters=parameters, measure=self.measure)


@dataclass(frozen=True)
class Peer:
    """Has no memory, and so judges each burst of a life alone."""

    rule: Callable[[Recording], Status]

    def record(self, recording: Recording) -> Status:
        try:
            return self.rule(recording)
        except UserError:
            return Status()

    def life(self, life: Life) -> list[Status]:
        return [self.record(burst) for burst in life.bursts]


def _status(result: Result | UserError) -> Status:
    """A recording that the core refuses is `unknown`."""
    if isinstance(result, UserError):
        return Status()
    return Status(result.verdict.state, result.verdict.fault, result.verdict.severity)

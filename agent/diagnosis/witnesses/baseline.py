"""The baseline as a witness: whether the sensor's signal has risen above its own history."""

import math
from dataclasses import dataclass, field

import numpy as np

from agent.diagnosis.measure import Features
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.levels import BANDS
from agent.diagnosis.signals.tones import speed_ratio
from agent.diagnosis.verdict import BaselineEvidence, Part
from agent.diagnosis.witnesses.norm import Norm, features

FEWEST_LOOKS = 10

_SAME_SPEED = 0.05
_MOST_NORMS = 12
_TO_RAISE, _TO_CLEAR, _MOST_RELAPSES = 3, 10, 8  # looks
_WAIT, _LONGEST_WAIT = 0.01, 60.0  # how long a change must last: as a share of the learning time, and in seconds


@dataclass
class Streak:
    """Counts up while something holds and down while it does not, so one stray look neither makes nor breaks it."""

    looks: int = 0
    since: float = 0.0

    def lasts(self, holds: bool, *, now: float, wait: float) -> bool:
        if holds and not self.looks:
            self.since = now
        self.looks = min(self.looks + 1, _TO_RAISE) if holds else max(self.looks - 1, 0)
        return self.looks == _TO_RAISE and now - self.since >= wait


@dataclass
class BaselineWitness:
    """A norm is frozen once it is learnt, so no decline is slow enough to be absorbed."""

    alarmed: bool = False
    evidence: BaselineEvidence = field(default_factory=BaselineEvidence)
    risen_line: Part | None = None
    risen_looks: int = 0
    level_rise_db: float | None = None
    norms: list[Norm] = field(default_factory=list)
    tones: dict[str, np.ndarray] = field(default_factory=dict)  # the first heard, by kind of look
    running: float = 0.0  # seconds
    age: float | None = None  # at the latest look, unless the machine has stopped since
    high: Streak = field(default_factory=Streak)
    raised: Streak = field(default_factory=Streak)
    calm_looks: int = 0
    relapses: int = 0

    @property
    def learnt(self) -> list[Norm]:
        return [norm for norm in self.norms if norm.learnt]

    @property
    def suspect(self) -> Part | None:
        """The part whose line has stayed above its own history while the alarm is up."""
        return self.risen_line if self.alarmed and self.risen_looks >= _TO_RAISE else None

    def pause(self) -> None:
        self.age = None

    def see(
        self, look: Features, *, learn: float, lines: dict[Part, float], disputed: bool, limits: Parameters
    ) -> None:
        """Take in a look of the running machine, with the recent strengths of its `lines`, if they can be measured."""
        assert look.vibration
        step = look.seconds if self.age is None else look.age - self.age
        self.running, self.age = self.running + step, look.age
        kind, speed = self._regime(look)
        row, norm = features(look), self._norm_for(kind, speed, since=self.running - look.seconds)
        progress = min((self.running - norm.since) / learn, norm.looks / FEWEST_LOOKS, 1.0)
        norm.learnt |= progress == 1
        if norm.learnt:
            found = norm.compare(row, speed=speed, lines=lines, disputed=disputed, limits=limits)
            width = look.vibration.rate / 2 / BANDS
            self.evidence = BaselineEvidence(1.0, found.rise_db, (found.band * width, (found.band + 1) * width))
            self.risen_looks = self.risen_looks + 1 if found.line == self.risen_line else 1
            self.risen_line, self.level_rise_db = found.line, found.level_rise_db
            high, raised, calm = found.high, found.raised, found.calm
        else:
            self.evidence, self.risen_line, self.level_rise_db = BaselineEvidence(progress), None, None
            (high, calm), raised = self._learn(row, norm, seconds=step), False

        wait = min(_WAIT * learn, _LONGEST_WAIT)
        high, raised = (
            self.high.lasts(high, now=self.running, wait=wait),
            self.raised.lasts(raised, now=self.running, wait=wait),
        )
        self.calm_looks = self.calm_looks + 1 if calm else 0
        if high or (raised and self.risen_line):
            self.alarmed = True
        elif self.alarmed and self.calm_looks >= _TO_CLEAR * 2**self.relapses:
            self.alarmed, self.relapses = False, min(self.relapses + 1, _MOST_RELAPSES)

    def forget_lines(self) -> None:
        for norm in self.norms:
            norm.forget_lines()

    def _learn(self, row: np.ndarray, norm: Norm, *, seconds: float) -> tuple[bool, bool]:
        """Learn a look unless something is already amiss. Returns whether it is high, and whether it is calm."""
        alike = [other for other in self.norms if other.kind == norm.kind and other.looks >= FEWEST_LOOKS]
        known = _nearest(alike, norm.speed)
        if known and known.is_far_exceeded(row, speed=norm.speed):
            return True, False
        if self.alarmed and any(other.learnt for other in alike):
            return False, False  # what was found at one speed is neither normal at another, nor cleared there
        norm.learn(row, seconds=seconds)
        return False, True

    def _regime(self, look: Features) -> tuple[str, float]:
        """The kind of look, and its speed: as stated, or else as its tones show it."""
        assert look.vibration
        if look.rpm is not None:
            return look.vibration.kind, look.rpm
        kind, tones = f"{look.vibration.kind}, speed unstated", look.vibration.tones_hz
        if not len(self.tones.get(kind, ())):
            self.tones[kind] = tones
        return kind, speed_ratio(tones, reference=self.tones[kind])

    def _norm_for(self, kind: str, speed: float, *, since: float) -> Norm:
        norm = _nearest([norm for norm in self.norms if norm.kind == kind], speed)
        if norm is None or abs(math.log(speed / norm.speed)) > _SAME_SPEED:
            if len(self.norms) == _MOST_NORMS:
                del self.norms[min(range(_MOST_NORMS), key=lambda index: self.norms[index].looks)]
            self.norms.append(norm := Norm(kind, speed, since))
            self.tones = {other.kind: self.tones[other.kind] for other in self.norms if other.kind in self.tones}
        return norm


def _nearest(norms: list[Norm], speed: float) -> Norm | None:
    return min(norms, key=lambda norm: abs(math.log(speed / norm.speed)), default=None)

"""The baseline as a witness: whether the sensor's signal has risen above its own history."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agent.diagnosis.history.baseline import IMPULSIVENESS, LEVEL, LOW, Baseline, Resolution, resolution_of
from agent.diagnosis.history.speed import same_speed
from agent.diagnosis.measure import Features
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Alarm
from agent.diagnosis.signals.levels import BANDS
from agent.diagnosis.verdict import BaselineEvidence

_MOST_BASELINES = 12


class Others(NamedTuple):
    """What the other witnesses make of the same look."""

    alarmed: bool
    suspect: bool
    row_risen: bool


@dataclass
class BaselineWitness:
    """There is a baseline for each speed and resolution that the sensor has shown."""

    alarm: Alarm = field(default_factory=Alarm.quiet)
    evidence: BaselineEvidence = field(default_factory=BaselineEvidence)
    level_rise_db: float | None = None
    baselines: list[Baseline] = field(default_factory=list)
    running: float = 0.0  # seconds
    age: float | None = None  # at the latest look, unless the machine has stopped since

    def vouches(self, parameters: Parameters) -> bool:
        """A baseline that is full of impacts may be of damage that was there from the start."""
        return any(one.learnt and one.usual[IMPULSIVENESS] < parameters.impacts_db for one in self.baselines)

    def running_db(self, *, speed: float, only_sound: bool, parameters: Parameters) -> float | None:
        """The level at which the machine runs at that speed, if more than one look has shown it."""
        levels = [
            float(one.usual[LEVEL])
            for one in self.baselines
            if one.looks >= 2 and same_speed(one.speed, speed, parameters) and (one.sound or not only_sound)
        ]
        return max(levels, default=None)

    def pause(self) -> None:
        self.age = None

    def forget_unsound(self) -> None:
        """After a repair, what was learnt of the damaged machine is no measure of it."""
        self.baselines = [one for one in self.baselines if one.sound]

    def see(
        self,
        look: Features,
        levels: np.ndarray,
        *,
        speed: float,
        learn: float,
        others: Others,
        parameters: Parameters,
    ) -> None:
        """Take in a look of the running machine, whose `levels` are at the gain of its history."""
        assert look.vibration
        step = look.seconds if self.age is None else look.age - self.age
        self.running, self.age = self.running + step, look.age
        resolution = resolution_of(look.vibration)
        comparable = [
            one for one in self.baselines if one.resolution == resolution and not one.is_idle_beside(levels, parameters)
        ]
        baseline = self._baseline_for(comparable, levels, resolution, speed, self.running - look.seconds, parameters)
        progress = min((self.running - baseline.since) / learn, baseline.looks / parameters.fewest_looks, 1.0)
        if progress == 1 and not baseline.learnt:
            baseline.freeze()

        if baseline.learnt:
            found = baseline.compare(levels, speed=speed, parameters=parameters)
            width = look.vibration.rate / 2 / BANDS
            self.evidence = BaselineEvidence(1.0, found.rise_db, (found.band * width, (found.band + 1) * width))
            self.level_rise_db = found.level_rise_db
            high, calm = found.high or (found.raised and others.row_risen), found.calm
        else:
            self.evidence, self.level_rise_db = BaselineEvidence(progress), None
            high, calm = self._while_learning(comparable, levels, speed, parameters)
            if calm:
                baseline.learn(levels, seconds=step)
                baseline.sound &= not others.alarmed

        wait = min(learn / 100, parameters.longest_wait)
        looks = parameters.baseline_looks
        wait *= 10 if self.alarm.on else 1
        calm &= not others.suspect  # an open alarm never falls back to a suspicion
        self.alarm.observe(high=high, calm=calm, to_raise=looks, to_clear=looks, now=self.running, wait=wait)

    def _while_learning(
        self, comparable: list[Baseline], levels: np.ndarray, speed: float, parameters: Parameters
    ) -> tuple[bool, bool]:
        """Whether the look is high, and whether it is calm enough to be learnt."""
        known = [one for one in comparable if one.looks >= parameters.fewest_looks]
        if not known:
            return False, not self.alarm.on or not any(one.learnt for one in self.baselines)
        nearest = min(known, key=lambda one: abs(math.log(speed / one.speed)))
        if nearest.is_far_exceeded(levels, speed=speed, parameters=parameters):
            return True, False
        # What was found at one speed is neither normal at another, nor cleared there.
        return False, not (self.alarm.on and any(one.learnt for one in known))

    def _baseline_for(
        self,
        comparable: list[Baseline],
        levels: np.ndarray,
        resolution: Resolution,
        speed: float,
        since: float,
        parameters: Parameters,
    ) -> Baseline:
        if alike := [one for one in comparable if same_speed(one.speed, speed, parameters)]:
            # Those of rest and of running differ in their low end by far more than two speeds do.
            return min(
                alike, key=lambda one: abs(math.log(speed / one.speed)) + abs(levels[LOW] - one.usual[LOW]) / 200
            )
        if len(self.baselines) == _MOST_BASELINES:
            least_seen = min(self.baselines, key=lambda one: one.looks)
            self.baselines = [one for one in self.baselines if one is not least_seen]
        self.baselines.append(Baseline(resolution, speed, since, usual=levels.astype(np.float32)))
        return self.baselines[-1]

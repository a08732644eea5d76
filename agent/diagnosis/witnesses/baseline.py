"""The baseline as a witness: whether the sensor's signal has risen above its own history."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agent.diagnosis.history.baseline import IMPULSIVENESS, LEVEL, LOW, Baseline, Resolution, resolution_of
from agent.diagnosis.history.speed import same_speed
from agent.diagnosis.kernels.vectors import TINY
from agent.diagnosis.measure import Features
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Alarm
from agent.diagnosis.signals.levels import BANDS
from agent.diagnosis.verdict import BaselineEvidence
from agent.diagnosis.witnesses.activity import Falls, loudest_hiss_g

_MOST_BASELINES = 12


class Others(NamedTuple):
    """What the other witnesses make of the same look."""

    alarmed: bool
    suspect: bool
    row_risen: bool
    dismissed: bool = False  # its levels are within those that an operator has called normal


class Rises(NamedTuple):
    """Of a look over its baseline. Each is null until enough looks have been learnt."""

    velocity_db: float | None
    noise_db: float | None  # of the band that rose most, if the rise is one to raise an alarm for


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

    def falls(self, levels: np.ndarray, resolution: Resolution, *, speed: float, parameters: Parameters) -> Falls:
        """From the baselines of that speed which more than one look has shown."""
        alike = [one for one in self._at(resolution) if one.looks >= 2 and same_speed(one.speed, speed, parameters)]
        falls = [(float(one.usual[LEVEL] - levels[LEVEL]), one.sound) for one in alike]
        from_sound_db = max((db for db, sound in falls if sound), default=0.0)
        return Falls(from_sound_db, max((db for db, _ in falls), default=0.0))

    def pause(self) -> None:
        self.age = None

    def dismiss(self) -> None:
        self.alarm = Alarm.quiet()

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
    ) -> Rises:
        """Take in a look of the running machine, whose `levels` are at the gain of its history."""
        assert look.vibration
        step = look.seconds if self.age is None else look.age - self.age
        self.running, self.age = self.running + step, look.age
        resolution = resolution_of(look.vibration)
        gain_db = look.vibration.bands.level_db - float(levels[LEVEL])
        loudest_idle_db = None
        if look.levels and look.levels.unit == "g":
            loudest_idle_db = 20 * math.log10(loudest_hiss_g(look.vibration.rate, parameters)) - gain_db
        comparable = [
            one
            for one in self._at(resolution)
            if not one.is_idle_beside(levels, loudest_idle_db=loudest_idle_db, parameters=parameters)
            and one.usual[LEVEL] - levels[LEVEL] < parameters.fall_db  # else it could hide any damage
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
            high = found.high or (found.raised and others.row_risen)
            weak_row = others.row_risen and not others.alarmed  # a strong one's trace outlasts a repair
            calm = found.calm and not weak_row
        else:
            self.evidence, self.level_rise_db = BaselineEvidence(progress), None
            high, calm = self._while_learning(comparable, levels, speed, parameters)
        if others.dismissed:
            high, calm = False, True
        if calm and not baseline.learnt:
            baseline.learn(levels, seconds=step)
            baseline.sound &= not others.alarmed

        looks = parameters.baseline_looks
        wait = min(learn * parameters.share_of_learning, parameters.longest_wait)
        if self.alarm.on:
            wait *= parameters.slower_to_clear
        calm &= not others.suspect  # an open alarm never falls back to a suspicion
        self.alarm.observe(high=high, calm=calm, to_raise=looks, to_clear=looks, now=self.running, wait=wait)
        velocity_db = 20 * math.log10(look.vibration.velocity.rms + TINY) - gain_db
        return self._rises(baseline, levels, velocity_db, high=high, parameters=parameters)

    def _rises(
        self, baseline: Baseline, levels: np.ndarray, velocity_db: float, *, high: bool, parameters: Parameters
    ) -> Rises:
        """Also learns the velocity, which no alarm rests on."""
        known = baseline.velocity_looks >= parameters.fewest_looks
        rise_db = velocity_db - baseline.velocity_db
        if not known or (not baseline.learnt and rise_db < parameters.far_db - parameters.condition_margin_db):
            baseline.learn_velocity(velocity_db, parameters)
        noise_db = None
        if (high or self.alarm.on) and baseline.looks >= parameters.fewest_looks:
            noise_db = float((levels - baseline.usual)[1:BANDS].max())  # the shaft's tones spill into the lowest
        return Rises(rise_db if known else None, noise_db)

    def _at(self, resolution: Resolution) -> list[Baseline]:
        return [one for one in self.baselines if one.resolution == resolution]

    def _while_learning(
        self, comparable: list[Baseline], levels: np.ndarray, speed: float, parameters: Parameters
    ) -> tuple[bool, bool]:
        """Whether the look is high, and whether it is calm enough to be learnt."""
        known = [one for one in comparable if one.looks >= parameters.fewest_looks]
        if not known:  # only a signal under all that was learnt shows that an alarm's cause has gone
            quieter = all(one.usual[LEVEL] > levels[LEVEL] for one in self.baselines if one.learnt)
            return False, quieter or not self.alarm.on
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

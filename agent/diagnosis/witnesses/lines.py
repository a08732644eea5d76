"""The envelope spectrum as a witness: whether a sign of damage stands in it, look after look."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.diagnosis.history.dismissal import Dismissal
from agent.diagnosis.history.known_rows import KnownRows
from agent.diagnosis.lines.average import Average, add_look, sum_up
from agent.diagnosis.lines.evidence import gather_evidence
from agent.diagnosis.lines.fits import Fit, best_fit, weight
from agent.diagnosis.lines.reading import Candidate, read_rows
from agent.diagnosis.lines.scene import Scene
from agent.diagnosis.lines.shaft import find_shaft
from agent.diagnosis.lines.signs import Sign, impact_signs, row_sign
from agent.diagnosis.look import full_seconds
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Alarm, Persistent
from agent.diagnosis.verdict import LinesEvidence, Part


@dataclass
class LinesWitness:
    """`sign` and `evidence` are those of the latest look that showed a sign, while the alarm or the suspicion lasts."""

    alarm: Alarm = field(default_factory=Alarm.quiet)
    suspect: Alarm = field(default_factory=Alarm.quiet)
    part: Persistent[Part | None] = field(default_factory=lambda: Persistent.of(None))
    sign: Sign | None = None
    evidence: LinesEvidence | None = None
    average: Average | None = None
    known: KnownRows = field(default_factory=KnownRows)
    always_suspect: bool | None = None  # whether it was, with no alarm, when the learning ended; null until then

    @property
    def vouches(self) -> bool:
        return self.evidence is not None and not self.evidence.abstained and not self.suspect.state.pending

    @property
    def forbids_clearing(self) -> bool:
        """An open alarm never falls back to a suspicion, unless the sensor has never been without one."""
        return self.suspect.state.pending and not self.always_suspect

    def see(
        self,
        look: Features,
        machine: Machine,
        *,
        speed: float,
        running: float,
        learnt: bool,
        may_clear: bool,
        dismissal: Dismissal,
        parameters: Parameters,
    ) -> Sign | None:
        """Take in a look, after `running` seconds. Returns the sign of a row that has risen over its history."""
        learnt &= self.known.looks >= parameters.fewest_looks
        fits = [self._fit(scene, speed=speed, learnt=learnt) for scene in self._add_up(look, machine, parameters)]
        dismissal.note_signs([sign for fit in fits for sign in fit.signs], speed=speed, parameters=parameters)
        if dismissal.normal:
            fits = self._beyond(dismissal, fits, speed=speed, learnt=learnt)
        scene, reading, signs = best_fit(fits)
        if not learnt:
            self.known.note(reading, speed=speed, shaft_hz=scene.shaft_hz, parameters=parameters)
        elif self.always_suspect is None:
            self.always_suspect = self.suspect.on and not self.alarm.on

        sign = max(signs, key=weight, default=None)
        suspect = sign is not None and sign.margin_db > -parameters.suspect_db
        self._persist(sign if suspect else None, scene, running=running, may_clear=may_clear)
        if self._replaces_evidence(sign if suspect else None):
            self.sign, self.evidence = sign, gather_evidence(reading, sign, scene)
        return max((one for one in signs if (one.rise_db or 0) > 0), key=weight, default=None)

    def pause(self, age: float) -> None:
        """A sign has not lasted for the time that the machine stood, so a stop and a start are not two of a kind."""
        if not self.alarm.on:
            self.alarm.state.since = age

    def dismiss(self) -> None:
        self.alarm, self.suspect, self.sign = Alarm.quiet(), Alarm.quiet(), None
        self.part.set(None)

    def name_risen(self, sign: Sign | None, parameters: Parameters) -> None:
        """While another witness is alarmed, a row too weak to raise an alarm may still name the part."""
        if sign and sign.part and not self.part.value:
            self.part.observe(sign.part, needed=parameters.baseline_looks)

    def conclude(self, parameters: Parameters) -> None:
        """A recording too short for persistence is judged on what there is."""
        short = self.average is not None and self.average.looks < parameters.averaged_looks
        if self.sign and self.sign.margin_db >= 0 and (short or self.alarm.on):
            self.alarm.state.set(True)
            self.part.set(self.sign.part or self.part.value)
        self.suspect.state.set(self.suspect.on or self.suspect.state.pending)

    def _replaces_evidence(self, sign: Sign | None) -> bool:
        """What raised an alarm or a suspicion stays on show, since a line may come and go."""
        if self.alarm.on:
            return sign is not None and (sign.margin_db >= 0 or sign.kind == "row")
        return sign is not None or not self.suspect.on

    def _add_up(self, look: Features, machine: Machine, parameters: Parameters) -> list[Scene]:
        """A scene for each of the sensor's bearings."""
        vibration, rpm = look.vibration, look.running_rpm
        assert vibration
        shaft = find_shaft(vibration, rpm=rpm, rpm_range=machine.rpm, parameters=parameters)
        precise = shaft and shaft.found and shaft.hz * vibration.envelope.seconds >= parameters.resolving_turns
        shaft_hz = shaft.hz if shaft and precise else None
        self.average = add_look(self.average, vibration.envelope, rpm=rpm, shaft_hz=shaft_hz, parameters=parameters)
        envelope = sum_up(self.average, vibration.envelope, full_seconds=full_seconds(rpm), parameters=parameters)
        bearings = machine.bearings or (None,)
        return [Scene(look, vibration, envelope, self.average.looks, shaft, one, parameters) for one in bearings]

    def _fit(self, scene: Scene, *, speed: float, learnt: bool) -> Fit:
        reading = read_rows(scene)
        signs = self._row_signs(reading.candidates, scene, speed=speed, learnt=learnt)
        signs += [sign for sign in impact_signs(reading, scene) if not (learnt and self._is_habit(sign, scene, speed))]
        return Fit(scene, reading, signs)

    def _beyond(self, dismissal: Dismissal, fits: list[Fit], *, speed: float, learnt: bool) -> list[Fit]:
        """Without what was dismissed, unless the vibration has grown and nothing new accounts for that."""
        fresh, parameters = [], fits[0].scene.parameters
        for scene, reading, signs in fits:
            rows = [
                one
                for one in reading.candidates
                if not dismissal.covers_row(one.row, speed=speed, parameters=parameters)
            ]
            impacts = [sign for sign in signs if sign.kind != "row" and not dismissal.covers_impacts(sign, parameters)]
            fresh.append(Fit(scene, reading, self._row_signs(rows, scene, speed=speed, learnt=learnt) + impacts))
        new = [sign for fit in fresh for sign in fit.signs]
        if dismissal.stands or any(sign.margin_db >= 0 for sign in new):
            return fresh
        if any(sign.part and sign.margin_db > -parameters.suspect_db for sign in new):  # the growth may be either's
            return [
                fit._replace(signs=[sign if sign in new else replace(sign, part=None) for sign in fit.signs])
                for fit in fits
            ]
        return fits

    def _row_signs(self, candidates: Sequence[Candidate], scene: Scene, *, speed: float, learnt: bool) -> list[Sign]:
        known, parameters = self.known, scene.parameters
        moving = [
            candidate
            for candidate in candidates
            if not known.is_fixed(candidate.row, speed=speed, shaft_hz=scene.shaft_hz, parameters=parameters)
        ]
        signs = []
        for candidate in moving:
            rise_db = known.rise_db(candidate.row, speed=speed, parameters=parameters) if learnt else None
            signs.append(row_sign(candidate, scene, rise_db=rise_db, strongest_db=moving[0].row.strength_db))
        return signs

    def _is_habit(self, sign: Sign, scene: Scene, speed: float) -> bool:
        """Impacts in step that fit no given bearing, and have not grown in all the time of learning, are a piston's."""
        if sign.kind != "in_step" or sign.row is None or scene.bearing:
            return False
        return self.known.rise_db(sign.row, speed=speed, parameters=scene.parameters) < scene.parameters.suspect_db

    def _persist(self, sign: Sign | None, scene: Scene, *, running: float, may_clear: bool) -> None:
        """`sign` is null unless it is at least suspect, so an open alarm never falls back to that."""
        parameters, now = scene.parameters, scene.look.age
        margin_db = sign.margin_db if sign else -math.inf
        part = sign.part if sign else None
        fits_given_bearing = bool(part and scene.bearing)
        to_raise = 1 if margin_db >= parameters.scatter_db else 2
        to_clear = parameters.looks_to_clear
        # A start or a change of speed can mimic a row, but hardly at a given bearing's rate. A sensor that has long
        # been quiet can afford to sit one out.
        wait = min(running * parameters.share_of_running, parameters.longest_wait)
        if fits_given_bearing or self.alarm.on:
            wait = 0.0
        # A row that has always stood just short of an alarm passes it now and then by chance.
        habitual = self.always_suspect and sign and sign.kind == "row" and not fits_given_bearing
        high = margin_db >= (parameters.suspect_db if habitual else 0)
        calm = sign is None and may_clear
        as_ever = bool(self.always_suspect) and margin_db < 0 and may_clear
        self.alarm.observe(high=high, calm=calm or as_ever, to_raise=to_raise, to_clear=to_clear, now=now, wait=wait)
        self.suspect.observe(high=sign is not None, calm=calm, to_raise=2, to_clear=to_clear, now=now, wait=wait)
        if part and margin_db >= 0 and self.alarm.on:
            to_name = 1 if fits_given_bearing else to_raise
            self.part.observe(part, needed=parameters.looks_to_rename if self.part.value else to_name)

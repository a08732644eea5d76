"""The envelope spectrum as a witness: whether a sign of damage stands in it, look after look."""

from dataclasses import dataclass, field, replace

from agent.diagnosis.history.known_rows import KnownRows
from agent.diagnosis.lines.average import Average, add_look, sum_up
from agent.diagnosis.lines.evidence import gather_evidence
from agent.diagnosis.lines.reading import Reading, read_rows
from agent.diagnosis.lines.shaft import find_shaft
from agent.diagnosis.lines.signs import Sign, impact_signs, row_sign
from agent.diagnosis.look import full_seconds
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Alarm, Persistent
from agent.diagnosis.signals.envelope import Envelope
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

    @property
    def vouches(self) -> bool:
        return self.evidence is not None and not self.evidence.abstained and not self.suspect.state.pending

    def see(
        self,
        look: Features,
        machine: Machine,
        *,
        speed: float,
        running: float,
        learnt: bool,
        may_clear: bool,
        parameters: Parameters,
    ) -> Sign | None:
        """Take in a look, after `running` seconds. Returns the sign of a row that has risen over its history."""
        assert look.vibration
        rpm = look.rpm if look.rpm and look.rpm >= 1 else None
        self.average = add_look(self.average, look.vibration.envelope, rpm=rpm, parameters=parameters)
        envelope = sum_up(self.average, look.vibration.envelope, full_seconds=full_seconds(rpm), parameters=parameters)
        shaft = find_shaft(look.vibration, rpm=rpm, rpm_range=machine.rpm, parameters=parameters)
        reading = read_rows(
            envelope, look.vibration, shaft=shaft, bearing=machine.bearing, swing=look.rpm_swing, parameters=parameters
        )
        learnt &= self.known.looks >= parameters.fewest_looks
        signs = self._signs(look, machine, reading, envelope, speed=speed, learnt=learnt, parameters=parameters)
        sign = max(signs, key=_weight, default=None)
        if not learnt:
            self.known.note(reading.rows, speed=speed, shaft_hz=shaft.hz if shaft else 0.0, parameters=parameters)

        suspect = sign is not None and sign.margin_db > -parameters.suspect_db
        self._persist(sign if suspect else None, machine, look.age, running, may_clear, parameters)
        if suspect or not (self.alarm.on or self.suspect.on):
            self.sign = sign
            self.evidence = gather_evidence(
                look, machine, reading, sign, looks=self.average.looks, parameters=parameters
            )
        return max((one for one in signs if (one.rise_db or 0) > 0), key=_weight, default=None)

    def name_risen(self, sign: Sign | None, parameters: Parameters) -> None:
        """While another witness is alarmed, a row too weak to raise an alarm may still name the part."""
        if sign and sign.part and not self.part.value:
            self.part.observe(sign.part, needed=parameters.baseline_looks)

    def conclude(self) -> None:
        if self.sign and self.sign.margin_db >= 0:
            self.alarm.state.set(True)
            self.part.set(self.sign.part or self.part.value)
        self.suspect.state.set(self.suspect.on or self.suspect.state.pending)

    def _signs(
        self,
        look: Features,
        machine: Machine,
        reading: Reading,
        envelope: Envelope,
        *,
        speed: float,
        learnt: bool,
        parameters: Parameters,
    ) -> list[Sign]:
        assert look.vibration
        shaft, bearing = reading.shaft, machine.bearing
        signs: list[Sign] = []
        for candidate in reading.candidates:
            if self.known.is_fixed(
                candidate.row, speed=speed, shaft_hz=shaft.hz if shaft else 0, parameters=parameters
            ):
                continue
            rise_db = self.known.rise_db(candidate.row, speed=speed, parameters=parameters) if learnt else None
            sign = row_sign(
                candidate, look.vibration, shaft=shaft, bearing=bearing, rise_db=rise_db, parameters=parameters
            )
            # A row much weaker than another may be a mere side effect of it, such as a sound race struck by debris.
            strongest_db = signs[0].row.strength_db if signs and signs[0].row else 0
            overshadowed = candidate.row.strength_db < strongest_db - (parameters.lead_db if bearing else 0)
            signs.append(replace(sign, part=None) if overshadowed else sign)
        return signs + impact_signs(look, reading, envelope, bearing=bearing, parameters=parameters)

    def _persist(
        self, sign: Sign | None, machine: Machine, now: float, running: float, may_clear: bool, parameters: Parameters
    ) -> None:
        """`sign` is null unless it is at least suspect, so an open alarm never falls back to that."""
        high = sign is not None and sign.margin_db >= 0
        plain = sign is not None and sign.margin_db >= parameters.scatter_db
        # A start or a change of speed can mimic a row, but hardly at a given bearing's rate. A sensor that has long
        # been quiet can afford to sit one out.
        fits = sign is not None and sign.part is not None and machine.bearing is not None
        wait = 0.0 if fits or self.alarm.on else min(running / 20, parameters.longest_wait)
        calm = sign is None and may_clear
        to_clear = parameters.looks_to_clear
        self.alarm.observe(high=high, calm=calm, to_raise=1 if plain else 2, to_clear=to_clear, now=now, wait=wait)
        self.suspect.observe(high=sign is not None, calm=calm, to_raise=2, to_clear=to_clear, now=now, wait=wait)
        if sign and sign.part and high and self.alarm.on:
            self.part.observe(sign.part, needed=3 if self.part.value else 1 if plain or fits else 2)


def _weight(sign: Sign) -> tuple[bool, float]:
    """Of those that raise an alarm, one that names a part comes first."""
    return sign.margin_db >= 0 and sign.part is not None, sign.margin_db

"""What an operator has called normal for a sensor, and whether a look shows more than that.

While anything is amiss, its symptoms are noted. Dismissing makes them normal: the witnesses then pass over those rows,
impacts and findings, but no others, for as long as the vibration does not grow. The baselines are left as they were.
"""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from agent.diagnosis.history.baseline import Resolution
from agent.diagnosis.history.ceiling import Ceiling
from agent.diagnosis.history.known_rows import KnownRow, KnownRows
from agent.diagnosis.history.speed import same_speed
from agent.diagnosis.lines.rows import Row
from agent.diagnosis.lines.signs import Kind, Sign
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.persistence import Alarm
from agent.diagnosis.witnesses.classifier import Finding

_MOST_CEILINGS = 12
_SETTLED = 3  # times the looks that are averaged: a running mean is then within 5% of its end


@dataclass
class Symptoms:
    """Rows and impacts are each at the most that they reached."""

    rows: KnownRows = field(default_factory=KnownRows)
    impacts: dict[Kind, float] = field(default_factory=dict)  # the margin of each sign that is no row
    findings: list[Finding] = field(default_factory=list)
    ceilings: list[Ceiling] = field(default_factory=list)

    def note_signs(self, signs: list[Sign], *, speed: float, parameters: Parameters) -> None:
        self.rows.looks += 1
        for sign in signs:
            if sign.kind == "row" and sign.row:
                self.rows.add([KnownRow(sign.row.hz, speed, 0.0, sign.row.strength_db)], parameters)
            else:
                self._note_impacts(sign.kind, sign.margin_db)

    def note_finding(self, finding: Finding | None) -> None:
        if finding and finding not in ("healthy", *self.findings):
            self.findings.append(finding)

    def note_levels(
        self, levels: np.ndarray, resolution: Resolution, *, speed: float, now: float, parameters: Parameters
    ) -> None:
        if ceiling := self.at(resolution, speed, parameters):
            ceiling.note(levels, now=now)
        else:
            self._add_ceiling(Ceiling.of(levels, resolution, speed=speed, now=now))

    def at(self, resolution: Resolution, speed: float, parameters: Parameters) -> Ceiling | None:
        ceiling = self.nearest(resolution, speed)
        return ceiling if ceiling and same_speed(ceiling.speed, speed, parameters) else None

    def nearest(self, resolution: Resolution, speed: float) -> Ceiling | None:
        comparable = (ceiling for ceiling in self.ceilings if ceiling.resolution == resolution)
        return min(comparable, key=lambda ceiling: abs(math.log(speed / ceiling.speed)), default=None)

    def absorb(self, other: "Symptoms", parameters: Parameters) -> None:
        self.rows.add(other.rows.rows, parameters)
        self.rows.looks = other.rows.looks
        for kind, margin_db in other.impacts.items():
            self._note_impacts(kind, margin_db)
        for finding in other.findings:
            self.note_finding(finding)
        for ceiling in other.ceilings:
            twin = self.at(ceiling.resolution, ceiling.speed, parameters)
            (twin or ceiling).fix(at_least=ceiling.levels)
            if twin is None:
                self._add_ceiling(ceiling)

    def _add_ceiling(self, ceiling: Ceiling) -> None:
        self.ceilings = [*self.ceilings, ceiling][-_MOST_CEILINGS:]

    def _note_impacts(self, kind: Kind, margin_db: float) -> None:
        self.impacts[kind] = max(self.impacts.get(kind, margin_db), margin_db)


@dataclass
class Dismissal:
    shown: Symptoms = field(default_factory=Symptoms)  # since the latest look with nothing amiss
    normal: Symptoms | None = None  # until something is dismissed, null
    grown: Alarm = field(default_factory=Alarm.quiet)  # the vibration, beyond what was called normal
    doubt: Alarm = field(default_factory=Alarm.quiet)  # from the first look that says so
    of_bearing: bool = False  # the lines or the classifier were alarmed
    critical: bool = False  # the alarm was, when it was last dismissed

    @property
    def stands(self) -> bool:
        return self.normal is not None and not self.grown.on

    @property
    def awaits_look(self) -> bool:
        """Whether the alarm was dismissed before any look of it was noted, as just after an upgrade."""
        return self.normal is not None and not self.normal.ceilings

    @property
    def findings(self) -> list[Finding]:
        """Those of the classifier that raise no alarm."""
        return self.normal.findings if self.normal and self.stands else []

    def dismiss(self, *, of_bearing: bool, critical: bool, parameters: Parameters) -> None:
        self.normal = self.normal or Symptoms()
        self.normal.absorb(self.shown, parameters)
        self.shown, self.grown, self.doubt = Symptoms(), Alarm.quiet(), Alarm.quiet()
        self.of_bearing |= of_bearing
        self.critical = critical

    def see(
        self,
        levels: np.ndarray,
        resolution: Resolution,
        *,
        speed: float,
        now: float,
        critical: bool,
        parameters: Parameters,
    ) -> bool:
        """Take in a look of the running machine. Returns whether its levels are within what was called normal.

        It is `critical` if the alarm would be by now, had it been left open.
        """
        self.shown.note_levels(levels, resolution, speed=speed, now=now, parameters=parameters)
        if self.normal is None:
            return False
        ceiling = self.normal.nearest(resolution, speed)
        excess_db = ceiling.excess_db(levels, speed=speed, parameters=parameters) if ceiling else -math.inf
        newly_critical = critical and not self.critical
        if newly_critical:  # so half the growth will do
            excess_db += parameters.regrowth_db / 2
        if excess_db <= 0 and not self.grown.on and not self.normal.at(resolution, speed, parameters):
            # The alarm never saw this speed.
            self.normal.note_levels(levels, resolution, speed=speed, now=now, parameters=parameters)
        self._persist(
            excess_db, urgent=newly_critical or excess_db > parameters.plain_rise_db, now=now, parameters=parameters
        )
        return excess_db < -parameters.rise_db if self.grown.on else excess_db <= 0

    def note_signs(self, signs: list[Sign], *, speed: float, parameters: Parameters) -> None:
        """A young row goes on rising as the spectra add up, with no growth of its cause: normal follows it that far."""
        self.shown.note_signs(signs, speed=speed, parameters=parameters)
        if self.normal and self.normal.rows.looks < _SETTLED * parameters.averaged_looks:
            reached_db = partial(self.normal.rows.reached_db, speed=speed, parameters=parameters)
            known = [sign for sign in signs if sign.kind == "row" and sign.row and reached_db(sign.row)]
            self.normal.note_signs(known, speed=speed, parameters=parameters)

    def covers_row(self, row: Row, *, speed: float, parameters: Parameters) -> bool:
        """Every second line of a row can pass for a row of its own."""
        if self.normal is None:
            return False
        rows = row, row._replace(hz=row.hz / 2)
        reached = (self.normal.rows.reached_db(one, speed=speed, parameters=parameters) for one in rows)
        return any(db is not None and row.strength_db < db + parameters.growth_db for db in reached)

    def covers_impacts(self, sign: Sign, parameters: Parameters) -> bool:
        """A mere suspicion goes by many names from look to look, so any that was dismissed stands for all."""
        if self.normal is None or not self.normal.impacts:
            return False
        reached_db = self.normal.impacts.get(sign.kind, -math.inf)
        return sign.margin_db < max(reached_db + parameters.growth_db, 0.0)

    def _persist(self, excess_db: float, *, urgent: bool, now: float, parameters: Parameters) -> None:
        looks, high, calm = parameters.baseline_looks, excess_db > 0, excess_db < -parameters.rise_db
        wait = min(now * parameters.share_of_running, parameters.longest_wait)
        to_raise = 2 if urgent else looks  # one look may be a knock, however loud
        self.grown.observe(high=high, calm=calm, to_raise=to_raise, to_clear=looks, now=now, wait=wait)
        self.doubt.observe(high=high, calm=not (high or self.grown.on), to_raise=1, to_clear=looks, now=now, wait=0.0)

"""The rows of lines that a sensor showed while its baseline was learnt."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from agent.diagnosis.history.speed import same_speed
from agent.diagnosis.lines.reading import Reading
from agent.diagnosis.lines.rows import Row
from agent.diagnosis.parameters import Parameters

_MOST = 48
_NOTED = 3  # of each look, the strongest


class KnownRow(NamedTuple):
    hz: float
    speed: float  # as the `Speedometer` gave it
    shaft_hz: float  # or 0, if it was not known
    strength_db: float  # the most that it reached


@dataclass
class KnownRows:
    rows: list[KnownRow] = field(default_factory=list)
    looks: int = 0

    def note(self, reading: Reading, *, speed: float, shaft_hz: float, parameters: Parameters) -> None:
        """A row that may be damage is noted even if explained ones are stronger, or it would later seem new."""
        self.looks += 1
        suspect_if_new_db = parameters.visible_db + parameters.growth_db - parameters.suspect_db
        suspects = [one.row for one in reading.candidates if one.row.strength_db > suspect_if_new_db]
        noted = dict.fromkeys(list(reading.rows)[:_NOTED] + suspects[:_NOTED])
        self.add([KnownRow(row.hz, speed, shaft_hz, row.strength_db) for row in noted], parameters)

    def add(self, rows: list[KnownRow], parameters: Parameters) -> None:
        """Each takes the place of its weaker self."""
        for row in rows:
            following = self._following(row.hz, row.speed, parameters)
            twins = [known for known in following if same_speed(known.speed, row.speed, parameters)]
            if all(known.strength_db < row.strength_db for known in twins):
                self.rows = [known for known in self.rows if known not in twins]
                self.rows.append(row)
        self.rows = sorted(self.rows, key=lambda known: -known.strength_db)[:_MOST]

    def rise_db(self, row: Row, *, speed: float, parameters: Parameters) -> float:
        """Over the most that it reached. A row that is new has risen from where it could not be seen."""
        reached_db = self.reached_db(row, speed=speed, parameters=parameters)
        return row.strength_db - (parameters.visible_db if reached_db is None else reached_db)

    def reached_db(self, row: Row, *, speed: float, parameters: Parameters) -> float | None:
        """Null for a row that is new."""
        return max((known.strength_db for known in self._following(row.hz, speed, parameters)), default=None)

    def is_fixed(self, row: Row, *, speed: float, shaft_hz: float, parameters: Parameters) -> bool:
        """Whether it stood at the same frequency, about as strong, at another speed. A bearing's follows the shaft."""
        return any(
            math.isclose(known.hz, row.hz, rel_tol=parameters.slip / 4)
            and not same_speed(known.speed, speed, parameters)
            and not (shaft_hz and known.shaft_hz and same_speed(known.shaft_hz, shaft_hz, parameters))
            and known.strength_db > row.strength_db - parameters.growth_db
            for known in self.rows
        )

    def _following(self, row_hz: float, speed: float, parameters: Parameters) -> list[KnownRow]:
        """Those at the same order of the shaft, or at the same frequency."""
        return [
            known
            for known in self.rows
            if any(
                math.isclose(hz, row_hz, rel_tol=parameters.slip) for hz in (known.hz, known.hz * speed / known.speed)
            )
        ]

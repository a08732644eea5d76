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
        for row in dict.fromkeys(list(reading.rows)[:_NOTED] + suspects[:_NOTED]):
            twins = [
                known for known in self._following(row, speed, parameters) if same_speed(known.speed, speed, parameters)
            ]
            if all(known.strength_db < row.strength_db for known in twins):
                self.rows = [known for known in self.rows if known not in twins]
                self.rows.append(KnownRow(row.hz, speed, shaft_hz, row.strength_db))
        self.rows = sorted(self.rows, key=lambda known: -known.strength_db)[:_MOST]

    def rise_db(self, row: Row, *, speed: float, parameters: Parameters) -> float:
        """Over the most that it reached. A row that is new has risen from where it could not be seen."""
        reached = [known.strength_db for known in self._following(row, speed, parameters)]
        return row.strength_db - max(reached, default=parameters.visible_db)

    def is_fixed(self, row: Row, *, speed: float, shaft_hz: float, parameters: Parameters) -> bool:
        """Whether it stood at the same frequency, about as strong, at another speed. A bearing's follows the shaft."""
        return any(
            math.isclose(known.hz, row.hz, rel_tol=parameters.slip / 4)
            and not same_speed(known.speed, speed, parameters)
            and not (shaft_hz and known.shaft_hz and same_speed(known.shaft_hz, shaft_hz, parameters))
            and known.strength_db > row.strength_db - parameters.growth_db
            for known in self.rows
        )

    def _following(self, row: Row, speed: float, parameters: Parameters) -> list[KnownRow]:
        """Those at the same order of the shaft, or at the same frequency."""
        return [
            known
            for known in self.rows
            if any(
                math.isclose(hz, row.hz, rel_tol=parameters.slip) for hz in (known.hz, known.hz * speed / known.speed)
            )
        ]

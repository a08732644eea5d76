"""Between what was dismissed at an axis, with what would be, and its stored structs."""

import msgspec
import numpy as np

from agent.diagnosis.history.baseline import COLUMNS, Resolution
from agent.diagnosis.history.ceiling import Ceiling
from agent.diagnosis.history.dismissal import Dismissal, Symptoms
from agent.diagnosis.history.known_rows import KnownRow, KnownRows
from agent.diagnosis.persistence import Alarm
from agent.state.diagnosis import structs
from agent.state.schema import load_table, store_table


def store_dismissal(dismissal: Dismissal) -> structs.Dismissal | None:
    """Null for the many axes that have nothing amiss and nothing dismissed."""
    if dismissal.normal is None and not dismissal.shown.ceilings:
        return None
    return structs.Dismissal(
        shown=_store_symptoms(dismissal.shown),
        normal=_store_symptoms(dismissal.normal) if dismissal.normal else None,
        grown=msgspec.convert(dismissal.grown, structs.Alarm, from_attributes=True),
        doubt=msgspec.convert(dismissal.doubt, structs.Alarm, from_attributes=True),
        of_bearing=dismissal.of_bearing,
        critical=dismissal.critical,
    )


def load_dismissal(stored: structs.Dismissal | None) -> Dismissal:
    if stored is None:
        return Dismissal()
    return Dismissal(
        shown=_load_symptoms(stored.shown),
        normal=_load_symptoms(stored.normal) if stored.normal else None,
        grown=msgspec.convert(stored.grown, Alarm, from_attributes=True),
        doubt=msgspec.convert(stored.doubt, Alarm, from_attributes=True),
        of_bearing=stored.of_bearing,
        critical=stored.critical,
    )


def _store_symptoms(symptoms: Symptoms) -> structs.Symptoms:
    ceilings = tuple(
        structs.Ceiling(*one.resolution, one.speed, store_table(one.looks, "float16", COLUMNS), tuple(one.times))
        for one in symptoms.ceilings
    )
    rows = store_table(np.array(symptoms.rows.rows), "float64", KnownRow._fields)
    return structs.Symptoms(rows, symptoms.rows.looks, dict(symptoms.impacts), tuple(symptoms.findings), ceilings)


def _load_symptoms(stored: structs.Symptoms) -> Symptoms:
    ceilings = [
        Ceiling(Resolution(one.rate, one.segment), one.speed, load_table(one.looks, COLUMNS), list(one.times))
        for one in stored.ceilings
    ]
    rows = [KnownRow(*row) for row in load_table(stored.rows, KnownRow._fields).tolist()]
    return Symptoms(KnownRows(rows, stored.looks), dict(stored.impacts), list(stored.findings), ceilings)

"""Between a live alarm's course and its stored structs."""

import numpy as np

from agent.diagnosis.history.baseline import COLUMNS, Resolution
from agent.diagnosis.outlook.course import Course, Height, Point, Reference
from agent.diagnosis.verdict import Outlook
from agent.diagnosis.witnesses.outlook import OutlookWitness
from agent.state.diagnosis import structs
from agent.state.schema import load_table, store_table


def store_outlook(witness: OutlookWitness) -> structs.Outlook:
    course, outlook = witness.course, witness.outlook
    return structs.Outlook(
        trend=outlook.trend,
        doubling_hours=outlook.doubling_hours,
        hours=outlook.hours,
        references=tuple(map(_store_reference, course.references)),
        latest=tuple((height.db, height.shared_db) for height in course.latest),
        points=store_table(np.array(course.points), "float64", Point._fields),
        seconds=course.seconds,
        age=course.age,
        running=course.running,
        grown_at=witness.grown_at,
        grown_to_db=witness.grown_to_db,
        looks_since=witness.looks_since,
        dismissed=witness.dismissed,
    )


def load_outlook(stored: structs.Outlook | None) -> OutlookWitness:
    if stored is None:
        return OutlookWitness()
    course = Course(
        references=list(map(_load_reference, stored.references)),
        latest=[Height(*height) for height in stored.latest],
        points=[Point(*row) for row in load_table(stored.points, Point._fields).tolist()],
        seconds=stored.seconds,
        age=stored.age,
        running=stored.running,
    )
    outlook = Outlook(stored.trend, stored.doubling_hours, stored.hours)
    return OutlookWitness(course, outlook, stored.grown_at, stored.grown_to_db, stored.looks_since, stored.dismissed)


def _store_reference(reference: Reference) -> structs.Reference:
    return structs.Reference(
        rate=reference.resolution.rate,
        segment=reference.resolution.segment,
        speed=reference.speed,
        levels=store_table(reference.levels[None], "float32", COLUMNS),
        db=reference.height.db,
        shared_db=reference.height.shared_db,
        settled=reference.settled,
    )


def _load_reference(stored: structs.Reference) -> Reference:
    return Reference(
        resolution=Resolution(stored.rate, stored.segment),
        speed=stored.speed,
        levels=load_table(stored.levels, COLUMNS)[0],
        height=Height(stored.db, stored.shared_db),
        settled=stored.settled,
    )

"""What the worker does about an operator's command."""

import logging
from dataclasses import replace

from kafka.consumer.fetcher import ConsumerRecord

from agent.core.events import Event, answer_event
from agent.core.evidence.sighting import Forgotten
from agent.core.fleet import Fleet
from agent.diagnosis.verdict import Status, Verdict
from agent.service.checkpoints.roster import Roster
from agent.service.operator.commands import read_command
from agent.service.worker import silence

log = logging.getLogger(__name__)


def obey(record: ConsumerRecord, *, group: str, fleet: Fleet, roster: Roster) -> list[Event]:
    """The events of the frames before the command, and then its own.

    It goes to every partition, and counts on the one where the sensor's frames are.
    """
    name, answer, _ = command = read_command(record)
    if not command.is_for(group):
        return []
    place = roster.places.get(name)
    if name in roster.unreadable and answer.kind != "dismissed":
        roster.discard_unreadable(name)
        if place is None and answer.kind == "forgotten":  # its latest event and its summary still stand
            fleet.sightings.news.append(Forgotten(name))
            fleet.counts["forgotten"] += 1
            return [answer_event(name, answer, previous=Status(), verdict=Verdict(*Status(), answer.reason))]
    if not (place and place.home == record.partition and roster.admit(name, record, keyed=True)):
        return []

    log.info("sensor %r is %s", name, answer.kind)
    events = fleet.collect(wait=True)
    event = fleet.answer(name, answer)
    if place.silent:
        event = replace(event, previous=event.previous._replace(state="silent"))
        if answer.kind == "dismissed":
            event = replace(event, verdict=silence.silenced(event.verdict))
        else:
            place.silent = False
    if answer.kind == "forgotten":
        roster.forget(name)
        fleet.counts["forgotten"] += 1
    return [*events, event]

"""The fleet as the status page lists it: a row for each machine, and for each sensor that has none, worst first.

Few of a large fleet's sensors change between two refreshes, so only their rows are made again.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from agent.config.sensors import SensorConfig
from agent.core.frames.rejected import Refusal
from agent.core.machines.plant import Plant, concern, machine_concern
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis.verdict import Severity, Verdict
from agent.pages import wording
from agent.pages.ranking import Place, natural, place, place_of
from agent.pages.wording import Refused, Standing, Unheard

_UNHEARD = Unheard("silent", None, None, "It is on the asset list, but no frame of it has come.")
_TROUBLES: set[Standing] = {"sensor_fault", "refused", "silent", "unheard", "suspect", "unknown", "stopped"}


class Key(NamedTuple):
    """What a row is called in the page's address."""

    kind: str  # `machine` or `sensor`
    name: str


@dataclass(frozen=True)
class Row:
    """`sensors` are worst first, and the first speaks for the row. `verdict` is null unless a machine was judged."""

    key: Key
    verdict: MachineVerdict | None
    sensors: list[Summary]
    standing: Standing
    severity: Severity | None
    headline: str
    reason: str
    filters: frozenset[Standing]  # that it is found under
    text: str  # that is searched
    order: tuple[Place, str, Key]


class Listing:
    """Driven by one thread at a time."""

    def __init__(self, config_for: Callable[[str], SensorConfig], listed: Collection[str]) -> None:
        self._config_for, self._listed = config_for, frozenset(listed)
        self._verdicts: Mapping[str, Verdict] = {}
        self._plant = Plant()
        self._refusals: Mapping[str, Refusal] = {}
        self._stale = set(listed)  # sensors whose rows are to be made again
        self._members: defaultdict[Key, dict[str, Summary]] = defaultdict(dict)
        self._keys: dict[str, Key] = {}  # of each sensor's row
        self._by_key: dict[Key, Row] = {}
        self.rows: list[Row] = []

    def update(self, verdicts: Mapping[str, Verdict], plant: Plant, refusals: Mapping[str, Refusal]) -> None:
        """They are kept, to compare the next with, and so must not be altered. What changes must be a new object."""
        known = {**plant.refusals, **refusals}  # this agent's own are the fresher
        refusals = {name: refusal for name, refusal in known.items() if not plant.has_outlived(name, refusal)}
        sensors, self._stale = self._stale, set()
        sensors |= _changed(self._verdicts, verdicts) | _changed(self._plant.sensors, plant.sensors)
        sensors |= _changed(self._refusals, refusals)
        keys = {Key("machine", name) for name in _changed(self._plant.machines, plant.machines)}
        self._verdicts, self._plant, self._refusals = verdicts, plant, refusals
        for sensor in sensors:
            if left := self._keys.pop(sensor, None):
                del self._members[left][sensor]
                keys.add(left)
            if summary := self._summary(sensor):
                key = self._keys[sensor] = Key("machine", summary.machine) if summary.machine else Key("sensor", sensor)
                self._members[key][sensor] = summary
                keys.add(key)
        if keys:
            self._remake(keys)

    def find(self, *, machine: str, sensor: str) -> Row | None:
        """The row that holds the sensor or, if none is named, the machine's."""
        key = self._keys.get(sensor) if sensor else Key("machine", machine)
        return self._by_key.get(key) if key else None

    def _summary(self, sensor: str) -> Summary | None:
        """The group's, with this agent's own verdict, which is the fresher. None for a sensor that has gone."""
        shared, refusal = self._plant.sensors.get(sensor), self._refusals.get(sensor)
        verdict = self._verdicts.get(sensor) or (shared.verdict if shared else None)
        if not (verdict or refusal or sensor in self._listed):
            return None
        verdict = verdict or _UNHEARD
        if refusal and (verdict.state == "silent" or refusal.persists):
            verdict = _refused(verdict, refusal)
        if shared:
            return replace(shared, verdict=verdict)
        return Summary(sensor, self._config_for(sensor).machine, verdict)

    def _remake(self, keys: set[Key]) -> None:
        remade = []
        for key in keys:
            if members := self._members[key]:
                verdict = self._plant.machines.get(key.name) if key.kind == "machine" else None
                remade.append(_row(key, verdict, list(members.values())))
                self._by_key[key] = remade[-1]
            else:
                del self._members[key]
                self._by_key.pop(key, None)
        kept = [row for row in self.rows if row.key not in keys]
        self.rows = sorted(kept + remade, key=lambda row: row.order)  # quick, since most are in order


def _changed(before: Mapping[str, object], now: Mapping[str, object]) -> set[str]:
    if now is before:
        return set()
    return {name for name, value in now.items() if before.get(name) is not value} | (before.keys() - now.keys())


def _refused(verdict: Verdict, refusal: Refusal) -> Verdict:
    count = f"{refusal.frames:,} in a row, the latest" if refusal.frames > 1 else "One came"
    reason = f"Its frames arrive, but are refused: {refusal.why}. {count} at {wording.moment(refusal.time)}."
    return replace(Refused(**vars(verdict)), state="silent", reason=reason)


def _row(key: Key, machine: MachineVerdict | None, sensors: list[Summary]) -> Row:
    if len(sensors) > 1:
        sensors.sort(key=lambda one: (place_of(one.sensor, one.verdict, machine), natural(one.sensor)))
    first = sensors[0].verdict
    standing, headline = wording.standing(first), wording.headline(first)
    severity, reason, rank = first.severity, first.reason, concern(first)
    if machine and machine.severity:
        severity, reason, rank = machine.severity, machine.reason, machine_concern(machine, sensors)
        if machine.damaged_at != (sensors[0].sensor,) or machine.severity != first.severity:
            standing, headline = machine.state, wording.machine_headline(machine)
    elif len(sensors) > 1:
        reason = f"{sensors[0].sensor}: {reason}"

    filters = {standing, *_TROUBLES.intersection(wording.state_of(one.verdict) for one in sensors)}
    conditions = set(filter(None, (wording.condition(one.verdict) for one in sensors)))
    if conditions:
        filters.add("condition")
    words = [key.name, *(one.sensor for one in sensors), headline, severity or "", *conditions]
    text = " ".join(words + [wording.STATES[name] for name in filters]).casefold()
    order = place(standing, rank), natural(key.name), key
    return Row(key, machine, sensors, standing, severity, headline, reason, frozenset(filters), text, order)

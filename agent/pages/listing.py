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

_STRAY_FRAMES = 2  # so many may be refused in a row before a working sensor is listed for it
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


class _Known(NamedTuple):
    """What is known of a sensor: by this agent, by the group, and of its refused frames."""

    verdict: Verdict | None
    summary: Summary | None
    refusal: Refusal | None


class Listing:
    """Driven by one thread at a time."""

    def __init__(self, config_for: Callable[[str], SensorConfig], listed: Collection[str]) -> None:
        self._config_for, self._listed = config_for, frozenset(listed)
        self._known: dict[str, _Known] = {}
        self._members: defaultdict[Key, dict[str, Summary]] = defaultdict(dict)
        self._keys: dict[str, Key] = {}  # of each sensor's row
        self._by_key: dict[Key, Row] = {}
        self.rows: list[Row] = []

    def update(self, verdicts: Mapping[str, Verdict], plant: Plant, refusals: Mapping[str, Refusal]) -> None:
        summaries = plant.sensors
        refusals = {name: refusal for name, refusal in refusals.items() if not _heard_since(name, refusal, plant)}
        names = self._listed.union(verdicts, summaries, refusals)
        changed = {self._remove(name) for name in self._known.keys() - names}
        for name in names:
            verdict, summary, refusal = verdicts.get(name), summaries.get(name), refusals.get(name)
            before = self._known.get(name)
            if before and before.verdict is verdict and before.summary is summary and before.refusal == refusal:
                continue
            if before:
                changed.add(self._remove(name))
            changed.add(self._add(name, _Known(verdict, summary, refusal)))
        for name, machine in plant.machines.items():
            row = self._by_key.get(Key("machine", name))
            if row and row.verdict is not machine:
                changed.add(row.key)
        changed |= {row.key for row in self.rows if row.verdict and row.key.name not in plant.machines}
        if changed:
            self._remake(changed, plant.machines)

    def find(self, *, machine: str, sensor: str) -> Row | None:
        """The row that holds the sensor or, if none is named, the machine's."""
        key = self._keys.get(sensor) if sensor else Key("machine", machine)
        return self._by_key.get(key) if key else None

    def _add(self, name: str, known: _Known) -> Key:
        verdict = _verdict(known)
        if known.summary:
            summary = replace(known.summary, verdict=verdict)
        else:
            summary = Summary(name, self._config_for(name).machine, verdict)
        key = Key("machine", summary.machine) if summary.machine else Key("sensor", name)
        self._known[name], self._keys[name], self._members[key][name] = known, key, summary
        return key

    def _remove(self, name: str) -> Key:
        key = self._keys.pop(name)
        del self._known[name], self._members[key][name]
        return key

    def _remake(self, keys: set[Key], machines: Mapping[str, MachineVerdict]) -> None:
        remade = []
        for key in keys:
            if members := self._members[key]:
                verdict = machines.get(key.name) if key.kind == "machine" else None
                remade.append(_row(key, verdict, list(members.values())))
                self._by_key[key] = remade[-1]
            else:
                del self._members[key]
                self._by_key.pop(key, None)
        kept = [row for row in self.rows if row.key not in keys]
        self.rows = sorted(kept + remade, key=lambda row: row.order)  # quick, since most are in order


def _heard_since(sensor: str, refusal: Refusal, plant: Plant) -> bool:
    """Mended frames may go to another partition, and so to a process that knows of no refusal."""
    return plant.written_at.get(sensor, 0.0) > refusal.time and plant.sensors[sensor].verdict.state != "silent"


def _verdict(known: _Known) -> Verdict:
    """This agent's own is the fresher."""
    verdict = known.verdict or (known.summary.verdict if known.summary else _UNHEARD)
    refusal = known.refusal
    if refusal and (verdict.state == "silent" or refusal.frames > _STRAY_FRAMES):
        count = f"{refusal.frames:,} in a row, the latest" if refusal.frames > 1 else "One came"
        reason = f"Its frames arrive, but are refused: {refusal.why}. {count} at {wording.moment(refusal.time)}."
        return replace(Refused(**vars(verdict)), state="silent", reason=reason)
    return verdict


def _row(key: Key, machine: MachineVerdict | None, sensors: list[Summary]) -> Row:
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

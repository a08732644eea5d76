"""The whole plant in brief, for `status` and the weekly report: what is wrong, since when, and what was said of it."""

from dataclasses import dataclass

from agent.config.settings import Settings
from agent.core.answers import Answer
from agent.core.machines.plant import Plant
from agent.core.machines.summary import Summary
from agent.diagnosis.verdict import Outlook
from agent.pages import wording
from agent.pages.listing import Listing, Row

_FRESH = 600.0  # seconds


@dataclass(frozen=True)
class Item:
    """A machine, or a sensor that has none."""

    row: Row
    updated: float | None  # the wall time at which an agent last told of any of its sensors

    @property
    def name(self) -> str:
        return self.row.key.name

    @property
    def worst(self) -> Summary:
        return self.row.sensors[0]

    @property
    def since(self) -> float | None:
        """When its alarm was raised or, without one, since when it has been as it is listed."""
        if self.row.verdict and self.row.verdict.severity:
            return self.row.verdict.since
        fell_silent = self.worst.verdict.state == "silent" and not self.worst.verdict.severity
        return self.worst.time if fell_silent else self.worst.since

    @property
    def outlook(self) -> Outlook | None:
        return self.worst.verdict.outlook if self.row.severity and wording.is_watched(self.worst.verdict) else None

    @property
    def answer(self) -> Answer | None:
        """The latest for any of its sensors."""
        answers = (one.answer for one in self.row.sensors if one.answer)
        return max(answers, key=lambda answer: answer.time, default=None)

    def others(self) -> list[tuple[str, str]]:
        """Each further sensor of which there is something to say, and that."""
        machine, said = self.row.verdict, []
        for one in self.row.sensors[1:]:
            role = wording.role(one.sensor, machine) if machine else None
            if role or wording.standing(one.verdict) not in ("healthy", "stopped"):
                said.append((one.sensor, role or wording.headline(one.verdict)))
        return said


@dataclass(frozen=True)
class Overview:
    group: str
    now: float
    items: list[Item]  # worst first
    written_at: dict[str, float]  # for each sensor that has been heard, or refused

    @property
    def updated(self) -> float | None:
        return max(self.written_at.values(), default=None)

    @property
    def age(self) -> str:
        """A sentence on how old all this is, since it can be read when no agent has run for weeks."""
        if (updated := self.updated) is None:
            return f"No agent of the group {self.group} has told of any sensor."
        seconds = self.now - updated
        text = f"The latest news is of {wording.moment(updated)}, {wording.duration(seconds / 3600)} ago."
        return text if seconds < _FRESH else f"{text} Since then no sensor has sent, or no agent has run."


def make_overview(settings: Settings, plant: Plant, *, now: float) -> Overview:
    listing = Listing(settings.config_for, settings.listed)
    listing.update({}, plant, {})
    written_at = plant.written_at.copy()
    for sensor, refusal in plant.refusals.items():
        written_at[sensor] = max(refusal.time, written_at.get(sensor, 0.0))
    items = []
    for row in listing.rows:
        times = [written_at[one.sensor] for one in row.sensors if one.sensor in written_at]
        items.append(Item(row, max(times, default=None)))
    return Overview(settings.kafka.group, now, items, written_at)

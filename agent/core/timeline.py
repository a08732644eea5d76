"""When things happened to a sensor, in stream time. Its machine tells by this where damage came first."""

from dataclasses import dataclass

from agent.diagnosis.verdict import Condition, Status


@dataclass
class Timeline:
    looked_at: float | None = None
    quiet_at: float | None = None  # the latest look of the running machine with no sign of damage
    since: float | None = None  # when the open alarm was raised, else the condition, else when the state last changed

    def note_look(self, time: float, *, quiet: bool) -> None:
        """When the sensor's clock is set back, what came before is moved back with it."""
        if self.looked_at is not None and (set_back := self.looked_at - time) > 0:
            self.since = self.since and self.since - set_back
            self.quiet_at = self.quiet_at and self.quiet_at - set_back
        self.looked_at = time
        if quiet:
            self.quiet_at = time

    def note_change(
        self, time: float, *, before: Status, after: Status, was: Condition | None, now: Condition | None
    ) -> None:
        """An alarm that gets worse, or whose machine stops, is still the same alarm; and likewise a condition."""
        if before.severity or after.severity:
            changed = not (before.severity and after.severity)
        else:
            changed = was != now if was or now else before != after
        if changed:
            self.since = time

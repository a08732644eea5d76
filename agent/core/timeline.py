"""When things happened to a sensor, in stream time. Its machine tells by this where damage came first."""

from dataclasses import dataclass

from agent.diagnosis.verdict import Status


@dataclass
class Timeline:
    looked_at: float | None = None
    quiet_at: float | None = None  # the latest look of the running machine with no sign of damage
    since: float | None = None  # when the open alarm was raised or, without one, when the state last changed

    def note_look(self, time: float, *, quiet: bool) -> None:
        self.looked_at = time
        if quiet:
            self.quiet_at = time

    def note_change(self, time: float, *, before: Status, after: Status) -> None:
        """An alarm that gets worse, or whose machine stops, is still the same alarm."""
        if not (before.severity and after.severity):
            self.since = time

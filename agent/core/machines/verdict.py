"""What bearingwatch says about a machine. These fields are public: events and `status --json` carry them."""

from dataclasses import dataclass

from agent.diagnosis.verdict import Condition, Part, RowEvidence, Severity, State


@dataclass(frozen=True)
class Damage:
    """One damaged bearing: that under `sensor`. `heard_at` are the other sensors whose alarms it accounts for."""

    sensor: str
    fault: Part | None
    severity: Severity
    bearing: str | None
    reason: str
    heard_at: tuple[str, ...] = ()


@dataclass(frozen=True)
class Leftover:
    """The alarm at `sensor` was put down to the bearing under `source`, whose own alarm ended.

    `severity`, `rise_db` and `row` are what the sensor showed then.
    """

    sensor: str
    source: str
    ended: float  # or when the alarm at `sensor` was last seen fading
    severity: Severity | None = None
    rise_db: float | None = None
    row: RowEvidence | None = None


@dataclass(frozen=True)
class MachineVerdict:
    """`damaged_at` lists the sensors at damaged bearings, and `candidates` those among which it cannot tell.

    While it is `waiting_for` some sensors' next looks, it blames no further bearing.
    """

    name: str
    state: State = "unknown"
    severity: Severity | None = None
    reason: str = "None of its sensors has been heard yet."
    damaged_at: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    damage: tuple[Damage, ...] = ()
    waiting_for: tuple[str, ...] = ()
    leftovers: tuple[Leftover, ...] = ()
    condition: Condition | None = None  # that of the sensor which is furthest past its limit
    since: float | None = None  # stream time at which its alarm began or, without one, its state

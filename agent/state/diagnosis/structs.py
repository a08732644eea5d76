"""The stored fields of a diagnosis. They use no live class, so that changing one cannot change what is stored.

Words such as states and parts are stored as they are spelt here, never by their place in a list.
"""

from typing import Generic, Literal, TypeVar

from agent.state.schema import Stored, StoredArray, StoredTable

State = Literal["healthy", "suspect", "anomalous", "fault", "stopped", "sensor_fault", "silent", "unknown"]
Part = Literal["inner_race", "outer_race", "ball", "cage"]
Finding = Literal["healthy", "anomalous", "inner_race", "outer_race", "ball", "cage"]
Zone = Literal["A", "B", "C", "D"]
Condition = Literal["unbalance", "misalignment", "looseness", "friction"]
Quantity = Literal["velocity", "acceleration"]
Cause = Literal["unbalance", "misalignment", "looseness", "friction", "unclear"]
Flaw = Literal["flat", "stuck", "saturated", "garbled", "still"]
SignKind = Literal["row", "echo", "sway", "violence", "impacts", "in_step"]
Value = TypeVar("Value")

LEVEL_COLUMNS = (*(f"band_{number}_db" for number in range(16)), "low_db", "level_db", "impulsiveness_db")
TREND_COLUMNS = ("rms", "kurtosis", "velocity_mm_s", "rise_db", "line_db")
KNOWN_ROW_COLUMNS = ("hz", "speed", "shaft_hz", "strength_db")


class Persistent(Stored, Generic[Value], frozen=True):
    value: Value
    candidate: Value
    count: int
    since: float


class Alarm(Stored, frozen=True):
    state: Persistent[bool]
    relapses: int


class Status(Stored, frozen=True):
    state: State
    fault: Part | None
    severity: Literal["warning", "critical"] | None


class Levels(Stored, frozen=True):
    unit: Literal["g", "raw"]
    rms: float
    peak: float
    crest_factor: float
    kurtosis: float
    rms_g: float | None
    peak_g: float | None
    velocity_mm_s: float | None
    iso_zone: Zone | None
    lasting_zone: Zone | None


class Activity(Stored, frozen=True):
    motion: Literal["running", "unclear", "still", "no_speed", "quiet", "fallen"]
    flaw: Persistent[Flaw | None]


class ClassifierEvidence(Stored, frozen=True):
    model: str
    label: str
    confidence: float
    familiar: bool


class Classifier(Stored, frozen=True):
    finding: Persistent[Finding | None]
    label: str
    evidence: ClassifierEvidence | None
    heard: int
    familiar_share: float
    inherited: bool


class DefectLine(Stored, frozen=True):
    part: Part
    expected_hz: float
    found_hz: float | None
    strength_db: float
    harmonics: int
    sidebands: int
    echo: bool
    interference: Literal["mains", "shaft", "drive", "slower_row"] | None


class RowEvidence(Stored, frozen=True):
    hz: float
    order: float | None
    strength_db: float
    rise_db: float | None
    part: Part | None


class LinesEvidence(Stored, frozen=True):
    abstained: str | None
    rpm: float | None
    lines: tuple[DefectLine, ...]
    rpm_found: bool
    row: RowEvidence | None
    bearing: str | None
    estimated: bool


class Sign(Stored, frozen=True):
    kind: SignKind
    margin_db: float
    part: Part | None


class Average(Stored, frozen=True):
    quarter_db: StoredArray  # (bin,)
    seconds: float
    rpm: float | None
    shaft_hz: float | None
    looks: int


class Lines(Stored, frozen=True):
    alarm: Alarm
    suspect: Alarm
    part: Persistent[Part | None]
    sign: Sign | None
    evidence: LinesEvidence | None
    average: Average | None
    known_rows: StoredTable  # KNOWN_ROW_COLUMNS
    known_looks: int
    always_suspect: bool | None


class Baseline(Stored, frozen=True):
    rate: float
    segment: int
    speed: float
    since: float
    learnt: bool
    sound: bool
    seconds: float
    looks: int
    stride: int
    kept: StoredTable  # this and the next three have LEVEL_COLUMNS; those have one row
    usual: StoredTable
    spread: StoredTable
    highest: StoredTable
    velocity_db: float
    velocity_looks: int


class BaselineEvidence(Stored, frozen=True):
    learnt: float
    rise_db: float | None
    band_hz: tuple[float, float] | None


class Baselines(Stored, frozen=True):
    alarm: Alarm
    evidence: BaselineEvidence
    level_rise_db: float | None
    baselines: tuple[Baseline, ...]
    running: float
    age: float | None


class Escalation(Stored, frozen=True):
    critical: Persistent[bool]
    why: str
    onset_db: tuple[float, ...]
    onset_low_db: tuple[float, ...]
    onset_speed: float


class Reference(Stored, frozen=True):
    rate: float
    segment: int
    speed: float
    levels: StoredTable  # LEVEL_COLUMNS
    db: float
    shared_db: float
    settled: bool


class Outlook(Stored, frozen=True):
    trend: Literal["steady", "growing", "jumped"]
    doubling_hours: float | None
    hours: tuple[float, float] | None
    references: tuple[Reference, ...]
    latest: tuple[tuple[float, float], ...]  # `db` and `shared_db`
    points: StoredTable  # seconds, db, shared_db, looks
    seconds: float
    age: float
    running: bool
    grown_at: float
    grown_to_db: float
    looks_since: int
    dismissed: bool


class Ceiling(Stored, frozen=True):
    rate: float
    segment: int
    speed: float
    looks: StoredTable  # LEVEL_COLUMNS
    times: tuple[float, ...]


class Symptoms(Stored, frozen=True):
    rows: StoredTable  # KNOWN_ROW_COLUMNS
    looks: int
    impacts: dict[SignKind, float]
    findings: tuple[Finding, ...]
    ceilings: tuple[Ceiling, ...]


class Dismissal(Stored, frozen=True):
    shown: Symptoms
    normal: Symptoms | None
    grown: Alarm
    doubt: Alarm
    of_bearing: bool
    critical: bool


class ConditionEvidence(Stored, frozen=True):
    measure: Quantity
    excess_db: float
    rms: float | None
    rise_db: float | None
    share: float | None
    rpm: float | None
    alternative: Condition | None


class Conditions(Stored, frozen=True):
    high: Alarm
    cause: Persistent[Cause | None]
    latest: ConditionEvidence | None
    allowed_db: dict[Quantity, float]


class Gain(Stored, frozen=True):
    db: float
    expected_db: float
    unit: Literal["g", "raw"] | None  # this and the next three are of the latest steady look
    rate: float | None
    segment: int | None
    latest: StoredTable | None  # LEVEL_COLUMNS


class Speedometer(Stored, frozen=True):
    tones_hz: StoredArray  # (tone,)
    rpm: float | None
    latest_rpm: float | None
    measured: bool


class Axis(Stored, frozen=True):
    age: float
    looks: int
    status: Status
    activity: Activity
    classifier: Classifier
    lines: Lines
    baseline: Baselines
    escalation: Escalation
    outlook: Outlook | None
    dismissal: Dismissal | None
    conditions: Conditions
    gain: Gain
    speedometer: Speedometer
    levels: Levels | None
    zone: Persistent[Zone | None]
    look_seconds: float


class Trend(Stored, frozen=True):
    times: StoredArray  # (point,)
    values: StoredTable  # TREND_COLUMNS; NaN where one is not known
    states: tuple[tuple[State | Literal["condition"], int], ...]  # each state, and for how many points it held
    due: float


class Timeline(Stored, frozen=True):
    looked_at: float | None
    quiet_at: float | None
    since: float | None


class Answer(Stored, frozen=True):
    kind: Literal["dismissed", "repaired"]
    time: float
    note: str | None
    found: Part | None
    maybe_elsewhere: bool


class StoredDiagnosis(Stored, frozen=True):
    rpm: tuple[float, float] | None  # this and the next are all of the configuration that bears on the history
    scale: float | None
    model: str | None
    axes: dict[str, Axis]
    status: Status
    condition: Condition | None
    trend: Trend
    timeline: Timeline
    answer: Answer | None

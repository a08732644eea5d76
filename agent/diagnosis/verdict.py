"""What bearingwatch says about a sensor. These fields are public: events and `diagnose --json` carry them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from models.card import Part

State = Literal["healthy", "suspect", "anomalous", "fault", "stopped", "sensor_fault", "silent", "unknown"]
Severity = Literal["warning", "critical"]
Zone = Literal["A", "B", "C", "D"]
Interference = Literal["mains", "shaft", "drive", "slower_row"]
Condition = Literal["unbalance", "misalignment", "looseness", "friction"]
Quantity = Literal["velocity", "acceleration"]
IsoClass = Literal["large-rigid", "large-flexible", "medium-rigid", "medium-flexible"]

STATES_BY_CONCERN = ("stopped", "unknown", "healthy", "suspect", "silent", "sensor_fault", "anomalous", "fault")


class Status(NamedTuple):
    """The part of a verdict whose change is an event."""

    state: State = "unknown"
    fault: Part | None = None
    severity: Severity | None = None


@dataclass(frozen=True)
class ClassifierEvidence:
    model: str
    label: str
    confidence: float
    familiar: bool


@dataclass(frozen=True)
class Levels:
    """Of the latest look, or a whole file. `rms` and `peak` are in `unit`; `raw` has no calibrated fields.

    `lasting_zone` is the zone that several looks have borne out. Velocity and zones are those of the worst axis.
    """

    unit: Literal["g", "raw"]
    rms: float
    peak: float
    crest_factor: float
    kurtosis: float
    rms_g: float | None = None
    peak_g: float | None = None
    velocity_mm_s: float | None = None
    iso_zone: Zone | None = None
    lasting_zone: Zone | None = None


@dataclass(frozen=True)
class DefectLine:
    """One part's line in the envelope spectrum.

    `strength_db` is the mean height of its harmonics over the noise; `interference` is what else explains it.
    `harmonics` and `sidebands` count those that stand out; a line that does not has no `found_hz`. An `echo` is a
    ball's rate found in bursts of impacts too irregular to leave a sharp line.
    """

    part: Part
    expected_hz: float
    found_hz: float | None
    strength_db: float
    harmonics: int
    sidebands: int = 0
    echo: bool = False
    interference: Interference | None = None


@dataclass(frozen=True)
class RowEvidence:
    """The strongest row of lines that no interference explains, whether or not it fits a part.

    `order` is its rate in turns of the shaft, and `rise_db` its rise over the sensor's history. `part` is the one
    that the row alone points to, if any.
    """

    hz: float
    order: float | None
    strength_db: float
    rise_db: float | None = None
    part: Part | None = None


@dataclass(frozen=True)
class LinesEvidence:
    """`abstained` says why this witness cannot tell, or cannot rule damage out.

    `rpm` is the speed that the signal shows if `rpm_found`, else the stated one. `lines` need a bearing and a speed.
    `bearing` is the given one that the row fits best, and `estimated` says that only its designation is known.
    """

    abstained: str | None = None
    rpm: float | None = None
    lines: tuple[DefectLine, ...] = ()
    rpm_found: bool = False
    row: RowEvidence | None = None
    bearing: str | None = None
    estimated: bool = False


@dataclass(frozen=True)
class BaselineEvidence:
    """`learnt` runs from 0 to 1; `rise_db` is that of the band furthest above its history."""

    learnt: float = 0.0
    rise_db: float | None = None
    band_hz: tuple[float, float] | None = None


@dataclass(frozen=True)
class ConditionEvidence:
    """What is too high: the `measure`, by `excess_db` over its limit or over the rise that counts.

    `rms` is in mm/s or in g, if the samples are calibrated, and `rise_db` is over the baseline. `share` is the part of
    the measure's energy that the condition accounts for, with the shaft at `rpm`. An `alternative` fits nearly as well.
    """

    measure: Quantity
    excess_db: float
    rms: float | None = None
    rise_db: float | None = None
    share: float | None = None
    rpm: float | None = None
    alternative: Condition | None = None
    axis: str | None = None


@dataclass(frozen=True)
class Outlook:
    """How an alarm's evidence grows, in hours of running. `hours` are the fewest and the most that are left."""

    trend: Literal["steady", "growing", "jumped"]
    doubling_hours: float | None = None
    hours: tuple[float, float] | None = None


@dataclass(frozen=True)
class Verdict:
    state: State
    fault: Part | None
    severity: Severity | None
    reason: str
    classifier: ClassifierEvidence | None = None
    levels: Levels | None = None
    defect_lines: LinesEvidence | None = None
    baseline: BaselineEvidence | None = None
    axis: str | None = None
    condition: Condition | None = None
    outlook: Outlook | None = None
    condition_evidence: ConditionEvidence | None = None

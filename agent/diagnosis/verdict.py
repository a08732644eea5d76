"""What bearingwatch says about a sensor. These fields are public: events and `diagnose --json` carry them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from models.card import Part

State = Literal["healthy", "anomalous", "fault", "stopped", "sensor_fault", "silent", "unknown", "suspect"]
Severity = Literal["warning", "critical"]
IsoClass = Literal["large-rigid", "large-flexible", "medium-rigid", "medium-flexible"]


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
    """Of the latest look. `rms` and `peak` are in `unit`; the calibrated fields are null when that is `raw`."""

    unit: Literal["g", "raw"]
    rms: float
    peak: float
    crest_factor: float
    kurtosis: float
    rms_g: float | None = None
    peak_g: float | None = None
    velocity_mm_s: float | None = None
    iso_zone: Literal["A", "B", "C", "D"] | None = None


@dataclass(frozen=True)
class DefectLine:
    """One part's line in the envelope spectrum.

    `strength_db` is the mean height of its harmonics over the noise, less whatever has an innocent explanation.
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


@dataclass(frozen=True)
class LinesEvidence:
    """`abstained` says why this witness cannot tell, or cannot rule damage out; `rpm` is refined from the signal."""

    abstained: str | None = None
    rpm: float | None = None
    lines: tuple[DefectLine, ...] = ()


@dataclass(frozen=True)
class BaselineEvidence:
    """`learnt` runs from 0 to 1; `rise_db` is that of the band furthest above its history."""

    learnt: float = 0.0
    rise_db: float | None = None
    band_hz: tuple[float, float] | None = None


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

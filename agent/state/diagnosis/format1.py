"""The diagnosis in a checkpoint of format 1, which was the live objects of its release, field by field."""

import re
from itertools import groupby
from typing import Any

import msgspec
import numpy as np

from agent.state import format1
from agent.state.diagnosis import structs
from agent.state.schema import CheckpointError, store_array, store_table

Old = dict[str, Any]

_TREND_STATES: tuple[structs.State, ...] = (
    "healthy", "anomalous", "fault", "stopped", "sensor_fault", "silent", "unknown"
)  # fmt: skip
_KIND = re.compile(r"(g|raw) at (\S+) Hz in (\d+)s(, speed unstated)?")
_RESTS = ("still", "no_speed", "quiet", "fallen")
_LEVELS = len(structs.LEVEL_COLUMNS)  # three defect lines followed them; rows are now learnt apart


def migrate(old: format1.Checkpoint) -> structs.StoredDiagnosis:
    try:
        axes = {name: _axis(axis["judge"], axis["age"]) for name, axis in old.axes.items()}
        # The configured speed was not stored. The usual one stands in for it, so that a correction shows as one.
        rpm = next((axis.speedometer.rpm for axis in axes.values()), None)
        rpm_range = (rpm, rpm) if rpm else None
        status = _status(old.status)
        return structs.StoredDiagnosis(
            rpm=rpm_range,
            scale=None,
            model=old.model,
            axes=axes,
            status=status,
            condition=None,
            trend=_trend(old.trend),
            timeline=_timeline(old.trend, status),
            answer=None,
        )
    except (KeyError, TypeError, ValueError, msgspec.ValidationError) as error:
        raise CheckpointError(f"it is corrupt: {error!r}") from None


def _status(old: Any) -> structs.Status:
    return msgspec.convert(dict(zip(("state", "fault", "severity"), old, strict=True)), structs.Status)


def _settled(value: Any) -> structs.Persistent[Any]:
    return structs.Persistent(value, value, 0, 0.0)


def _axis(judge: Old, age: float) -> structs.Axis:
    cause, levels = judge["activity"]["cause"], judge["levels"]
    zone = levels and levels["iso_zone"]
    speedometer = _speedometer(judge["baseline"])
    was_sound = any(healthy for *_, healthy in judge["activity"]["usual"].values())
    return structs.Axis(
        age=age,
        looks=2 if levels else 0,
        status=_status(judge["status"]),
        activity=structs.Activity(
            cause if cause in _RESTS else "running", _settled(None if cause in _RESTS else cause)
        ),
        classifier=_classifier(judge["classifier"]),
        lines=_lines(judge),
        baseline=_baselines(judge["baseline"], unit=levels and levels["unit"], rpm=speedometer.rpm, sound=was_sound),
        escalation=_escalation(judge["escalation"], rpm=speedometer.rpm),
        dismissal=None,
        conditions=structs.Conditions(structs.Alarm(_settled(False), 0), _settled(None), None, {}),
        outlook=None,
        gain=structs.Gain(0.0, 0.0, None, None, None, None),
        speedometer=speedometer,
        levels=levels and msgspec.convert(levels | {"lasting_zone": zone}, structs.Levels),
        zone=_settled(zone),
        look_seconds=judge["look_seconds"],
    )


def _classifier(old: Old) -> structs.Classifier:
    count = 0 if old["candidate"] == old["finding"] else old["agreeing"]
    return structs.Classifier(
        finding=structs.Persistent(old["finding"], old["candidate"], count, 0.0),
        label=old["label"],
        evidence=msgspec.convert(old["evidence"], structs.ClassifierEvidence | None),
        heard=old["heard"],
        familiar_share=old["familiar_share"],
        inherited=False,
    )


def _lines(judge: Old) -> structs.Lines:
    old, picture = judge["lines"], format1.unpack(judge["picture"])
    evidence = old["evidence"] and _lines_evidence(old["evidence"], old["part"])
    average = None
    if len(picture):  # it is drawn until the next look, to which it adds nothing
        quarter_db = store_array(np.clip(4 * picture, 0, 255), "uint8", "bin")
        average = structs.Average(quarter_db, len(picture) / judge["picture_hz"], None, None, looks=0)
    return structs.Lines(
        alarm=structs.Alarm(_settled(old["alarmed"]), min(old["relapses"], 3)),
        suspect=structs.Alarm(_settled(False), 0),
        part=_settled(old["part"]),
        sign=structs.Sign("row", 0.0, old["part"]) if evidence and evidence.row else None,
        evidence=evidence,
        average=average,
        known_rows=store_table(np.empty(0), "float64", structs.KNOWN_ROW_COLUMNS),
        known_looks=0,
        always_suspect=None,
    )


def _lines_evidence(old: Old, part: str | None) -> structs.LinesEvidence:
    lines = tuple(msgspec.convert(line | {"interference": None}, structs.DefectLine) for line in old["lines"])
    row = None
    for line in lines:
        if line.part == part and line.found_hz:
            row = structs.RowEvidence(line.found_hz, 60 * line.found_hz / old["rpm"], line.strength_db, None, line.part)
    return structs.LinesEvidence(old["abstained"], old["rpm"], lines, False, row, bearing=None, estimated=False)


def _speedometer(old: Old) -> structs.Speedometer:
    """Speeds were in rpm where that was stated. They become factors on the one that was seen most."""
    stated = [norm for norm in old["norms"] if not norm["kind"].endswith("unstated")]
    rpm = max(stated, key=lambda norm: norm["looks"])["speed"] if stated else None
    tones = next(map(format1.unpack, old["tones"].values()), np.empty(0))
    return structs.Speedometer(store_array(tones, "float32", "tone"), rpm, rpm, measured=len(stated) > 1)


def _baselines(old: Old, *, unit: str | None, rpm: float | None, sound: bool) -> structs.Baselines:
    """Those of another unit than the sensor's latest are left behind, as the gain between the two is not known."""
    norms = [norm for norm in old["norms"] if not unit or norm["kind"].startswith(unit)]
    norms.sort(key=lambda norm: not norm["learnt"])
    streak = old["high"]
    rising = 0 if old["alarmed"] else streak["looks"]
    state = structs.Persistent(old["alarmed"], not old["alarmed"], rising, streak["since"])
    return structs.Baselines(
        alarm=structs.Alarm(state, min(old["relapses"], 3)),
        evidence=msgspec.convert(old["evidence"], structs.BaselineEvidence),
        level_rise_db=old["level_rise_db"],
        baselines=tuple(_baseline(norm, rpm, sound=sound) for norm in norms),
        running=old["running"],
        age=old["age"],
    )


def _baseline(old: Old, rpm: float | None, *, sound: bool) -> structs.Baseline:
    kind = _KIND.fullmatch(old["kind"])
    if not kind:
        raise ValueError(old["kind"])
    _, rate, segment, unstated = kind.groups()
    usual, spread, highest = (
        store_table(format1.unpack(old[name])[None, :_LEVELS], "float32", structs.LEVEL_COLUMNS)
        for name in ("centre", "spread", "highest")
    )
    kept = format1.unpack(old["rows"])[: 0 if old["learnt"] else None, :_LEVELS]
    return structs.Baseline(
        rate=float(rate),
        segment=int(segment),
        speed=old["speed"] / (1 if unstated else rpm),
        since=old["since"],
        learnt=old["learnt"],
        sound=sound,
        seconds=old["seconds"],
        looks=old["looks"],
        stride=old["stride"],
        kept=store_table(kept, "float16", structs.LEVEL_COLUMNS),
        usual=usual,
        spread=spread,
        highest=highest,
        velocity_db=0.0,
        velocity_looks=0,
    )


def _escalation(old: Old, *, rpm: float | None) -> structs.Escalation:
    speed = old["onset_rpm"] / rpm if old["onset_rpm"] and rpm else 1.0
    return structs.Escalation(_settled(bool(old["critical"])), old["critical"] or "", tuple(old["onset_db"]), (), speed)


def _timeline(trend: Old, status: structs.Status) -> structs.Timeline:
    """Each change of state added a point to the trend, so that shows when an alarm began."""
    looked_at = quiet_at = since = None
    for time, place in format1.unpack(trend["rows"])[:, [0, 5]].tolist():
        state, looked_at = _TREND_STATES[int(place)], time
        if state == "healthy":
            quiet_at, since = time, None
        elif since is None and status.severity and state in ("anomalous", "fault"):
            since = time
    return structs.Timeline(looked_at, quiet_at, since)


def _trend(old: Old) -> structs.Trend:
    """A row was the time, four values, and the state's place in a list."""
    rows = format1.unpack(old["rows"])
    values = np.column_stack([rows[:, 1:5], np.full(len(rows), np.nan)])  # the lines were not kept
    runs = groupby(rows[:, 5].astype(int).tolist())
    return structs.Trend(
        times=store_array(rows[:, 0], "float64", "point"),
        values=store_table(values, "float32", structs.TREND_COLUMNS),
        states=tuple((_TREND_STATES[place], len(list(points))) for place, points in runs),
        due=old["due"],
    )

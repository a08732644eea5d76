"""What `/metrics` holds. The sensors' series are made at scrape time, from their current verdicts."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector, generate_latest

from agent.config.sensors import Listed
from agent.core.frames.rejected import REASONS
from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis.verdict import Part, State, Verdict

PREFIX = "bearingwatch"
REJECT_REASONS = (*REASONS, "too_many_sensors", "internal_error")

_LATENCY_BUCKETS = (0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.125, 0.15, 0.25, 0.5, 1, 5, 30)
_DISCONTINUITIES = {"gaps": "gap", "repeats": "repeat", "out_of_order": "out_of_order", "restarts": "restart"}

# The series' name, then the part of a verdict and its field. Where either is null, the series is absent.
_MEASURES = (
    ("rms_g", "levels", "rms_g", "RMS acceleration of the latest look."),
    ("peak_g", "levels", "peak_g", "Peak acceleration of the latest look."),
    ("crest_factor", "levels", "crest_factor", "Peak over RMS."),
    ("kurtosis", "levels", "kurtosis", "Kurtosis; 3 for Gaussian noise."),
    ("velocity_mm_per_second", "levels", "velocity_mm_s", "Velocity RMS as in ISO 20816-3."),
    ("baseline_rise_db", "baseline", "rise_db", "Rise of the band furthest above its history."),
    ("baseline_learnt_ratio", "baseline", "learnt", "How much of the baseline is learnt."),
    ("classifier_familiar", "classifier", "familiar", "1 if the model knows signals like this one."),
    ("classifier_confidence_ratio", "classifier", "confidence", "The model's confidence in its label."),
)


class Meters:
    """The agent's own counters and histograms."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._counted = {
            "frames": self._counter("frames", "Frames taken in."),
            "windows": self._counter("windows", "Windows classified."),
            "looks": self._counter("looks", "Looks measured."),
            "look_errors": self._counter("look_errors", "Looks skipped because measuring them raised."),
            "forgotten": self._counter("sensors_forgotten", "Sensors that `bearingwatch forget` has removed."),
        }
        breaks = self._counter("discontinuities", "Frames that did not carry on from the one before.", "kind")
        self._counted |= {count: breaks.labels(kind) for count, kind in _DISCONTINUITIES.items()}
        self.rejected = self._counter("frames_rejected", "Records sent to the rejected topic.", "reason")
        for reason in REJECT_REASONS:
            self.rejected.labels(reason)
        self.expired = self._counter("frames_expired", "Records that Kafka deleted before they were read.")
        self.events = self._counter("events", "Events that Kafka has acknowledged.")
        self.recoveries = self._counter(
            "recoveries", "Times that the agent went back to its checkpoints after an error."
        )
        self.latency = Histogram(
            f"{PREFIX}_window_latency_seconds",
            "From a frame's arrival to its windows' results.",
            buckets=_LATENCY_BUCKETS,
            registry=self._registry,
        )
        self.batch = Histogram(
            f"{PREFIX}_batch_windows",
            "Windows in one call of a network.",
            ["model"],
            buckets=[4**power for power in range(8)],
            registry=self._registry,
        )

    def count(self, counts: Mapping[str, int]) -> None:
        """Add what the core has counted."""
        for name, counter in self._counted.items():
            counter.inc(counts.get(name, 0))

    def collect(self) -> list[Metric]:
        return list(self._registry.collect())

    def _counter(self, name: str, help: str, *labels: str) -> Counter:
        return Counter(f"{PREFIX}_{name}", help, labels, registry=self._registry)


def render_meters(meters: list[Metric]) -> bytes:
    return generate_latest(SimpleNamespace(collect=lambda: meters))


def render_agent(troubles: Mapping[str, str], lag: Mapping[int, int], sensors: int) -> bytes:
    lags = (f'{{partition="{partition}"}} {frames}' for partition, frames in sorted(lag.items()))
    return b"".join(
        [
            _gauge("ready", "1 while /readyz answers 200.", [f" {not troubles:d}"]),
            _gauge("broker_up", "1 while Kafka answers.", [f" {'broker' not in troubles:d}"]),
            _gauge("sensors", "Sensors that this agent watches.", [f" {sensors}"]),
            _gauge("consumer_lag_frames", "Records on the partition that the worker has yet to finish.", lags),
        ]
    )


def render_sensors(
    verdicts: Mapping[str, Verdict], unreadable: Iterable[str], machine_of: Callable[[str], str | None] = lambda _: None
) -> Iterator[bytes]:
    """Written as text directly: prometheus_client takes ten times as long, all of it with the GIL."""
    rows = [(_label(sensor, machine_of(sensor)), verdict) for sensor, verdict in verdicts.items()]
    yield _gauge(
        "sensor_state",
        "1 for the sensor's state, 0 for the others.",
        (f'{s},state="{state}"}} {"01"[state == v.state]}' for state in get_args(State) for s, v in rows),
    )
    yield _gauge(
        "fault",
        "1 for the damaged part until the fault is cleared, 0 for the others.",
        (f'{s},fault="{part}"}} {"01"[part == v.fault]}' for part in get_args(Part) for s, v in rows),
    )
    yield _gauge(
        "severity",
        "1 for the severity of an open alarm.",
        (f'{s},severity="{v.severity}"}} 1' for s, v in rows if v.severity),
    )
    yield _gauge(
        "condition",
        "1 for the likely cause while the machine vibrates too much; `other` if it fits none.",
        (f'{s},condition="{v.condition or "other"}"}} 1' for s, v in rows if v.condition or v.condition_evidence),
    )
    outlooks = [(s, v.outlook) for s, v in rows if v.outlook]
    yield _gauge("outlook", "1 for the trend of an open alarm.", (f'{s},trend="{o.trend}"}} 1' for s, o in outlooks))
    yield _gauge(
        "outlook_doubling_seconds",
        "Running time in which a growing alarm's vibration doubles.",
        (f"{s}}} {3600 * o.doubling_hours:g}" for s, o in outlooks if o.doubling_hours),
    )
    ends = ((s, end) for s, o in outlooks if o.hours for end in zip(("earliest", "latest"), o.hours, strict=True))
    yield _gauge(
        "outlook_left_seconds",
        "Running time that a growing alarm's bearing has left, at the earliest and the latest.",
        (f'{s},bound="{bound}"}} {3600 * hours:g}' for s, (bound, hours) in ends),
    )
    yield _gauge(
        "iso_zone",
        "1 for the ISO 20816-3 zone that has lasted, where the machine's class is configured.",
        (f'{s},zone="{v.levels.lasting_zone}"}} 1' for s, v in rows if v.levels and v.levels.lasting_zone),
    )
    for name, part, field, help in _MEASURES:
        values = ((s, getattr(getattr(v, part), field, None)) for s, v in rows)
        yield _gauge(name, help, (f"{s}}} {value:g}" for s, value in values if value is not None))
    yield _gauge(
        "rms_raw",
        "RMS of an uncalibrated sensor, in its own unit.",
        (f"{s}}} {v.levels.rms:g}" for s, v in rows if v.levels and v.levels.unit == "raw"),
    )
    lines = ((s, line) for s, v in rows if v.defect_lines for line in v.defect_lines.lines)
    yield _gauge(
        "defect_line_db",
        "Strength of the part's line in the envelope spectrum.",
        (f'{s},part="{line.part}"}} {line.strength_db:g}' for s, line in lines),
    )
    yield _gauge(
        "checkpoint_unreadable",
        "1 for a sensor that has a checkpoint which is corrupt or from a newer release.",
        (f"{_label(sensor)}}} 1" for sensor in unreadable),
    )


def render_machines(machines: Collection[MachineVerdict]) -> Iterator[bytes]:
    rows = [("{machine=" + _quoted(machine.name), machine) for machine in machines]
    damage = [(_label(one.sensor, machine.name), one) for machine in machines for one in machine.damage]
    unplaced = [(m, v) for m, v in rows if v.candidates and not v.waiting_for]
    yield _gauge(
        "machine_state",
        "1 for the machine's state, 0 for the others.",
        (f'{m},state="{state}"}} {"01"[state == v.state]}' for state in get_args(State) for m, v in rows),
    )
    yield _gauge(
        "machine_damage",
        "1 for each sensor that is at a damaged bearing.",
        (f'{s},fault="{one.fault or ""}",severity="{one.severity}"}} 1' for s, one in damage),
    )
    yield _gauge(
        "machine_unplaced",
        "1 while the machine has an alarm that it cannot put down to one bearing.",
        (f'{m},severity="{v.severity}"}} 1' for m, v in unplaced),
    )
    yield _gauge(
        "machine_holding",
        "1 while its sensors' alarms are soon to be placed, or come from damage whose own alarm has ended.",
        (f"{m}}} 1" for m, v in rows if v.waiting_for or v.leftovers),
    )
    reasons = [(s, one.reason) for s, one in damage] + [(m, v.reason) for m, v in unplaced]
    yield _gauge(
        "machine_reason_info",
        "The words for a damaged bearing, or without a sensor for an unplaced alarm.",
        (f"{labels},reason={_quoted(reason)}}} 1" for labels, reason in reasons),
    )


def render_listed(listed: Listed) -> bytes:
    series = (f"{_label(sensor)},machine={_quoted(config.machine or '')}}} 1" for sensor, config in listed.items())
    return _gauge("sensor_listed", "1 for each sensor of the asset list, whichever agent watches it.", series)


def _label(sensor: str, machine: str | None = None) -> str:
    """The opening of a label set."""
    return "{sensor=" + _quoted(sensor) + (",machine=" + _quoted(machine) if machine else "")


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n") + '"'


def _gauge(name: str, help: str, series: Iterable[str]) -> bytes:
    name = f"{PREFIX}_{name}"
    return (f"\n{name}".join([f"# HELP {name} {help}\n# TYPE {name} gauge", *series]) + "\n").encode()

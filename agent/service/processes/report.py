"""How a process stands, for the probes and the metrics, and how several reports become one."""

import operator
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field

from prometheus_client import Metric
from prometheus_client.samples import Sample

# All other samples are added up.
_JOINED_BY: dict[str, Callable[[float, float], float]] = {
    "process_start_time_seconds": min,
    "process_max_fds": min,  # the limit is for each process
    "process_open_fds": max,
}


@dataclass(frozen=True)
class Report:
    troubles: dict[str, str] = field(default_factory=dict)  # as in `Health`
    stalled: list[str] = field(default_factory=list)  # loops
    partitions: frozenset[int] = frozenset()  # that it holds of the frames topic
    lag: dict[int, int] = field(default_factory=dict)
    unreadable: frozenset[str] = frozenset()  # sensors, by their checkpoints
    meters: list[Metric] = field(default_factory=list)

    # Of one process only.
    topic_partitions: int = 0  # how many the frames topic has, if that is known
    member_id: str | None = None
    unkeyed_at: float = 0.0  # as in `Share`


def join_reports(reports: Sequence[Report]) -> Report:
    return Report(
        troubles={part: trouble for report in reports for part, trouble in report.troubles.items()},
        stalled=list(dict.fromkeys(loop for report in reports for loop in report.stalled)),
        partitions=frozenset().union(*(report.partitions for report in reports)),
        lag={partition: lag for report in reports for partition, lag in report.lag.items()},
        unreadable=frozenset().union(*(report.unreadable for report in reports)),
        meters=join_meters(meter for report in reports for meter in report.meters),
    )


def join_meters(meters: Iterable[Metric]) -> list[Metric]:
    """One of each name, as if a single process had counted it all."""
    families: dict[str, tuple[Metric, dict[tuple[str, frozenset], Sample]]] = {}
    for meter in meters:
        _, samples = families.setdefault(meter.name, (copy(meter), {}))
        for sample in meter.samples:
            series = sample.name, frozenset(sample.labels.items())
            if known := samples.get(series):
                join = min if sample.name.endswith("_created") else _JOINED_BY.get(sample.name, operator.add)
                sample = sample._replace(value=join(known.value, sample.value))
            samples[series] = sample
    for family, samples in families.values():
        family.samples = list(samples.values())
    return [family for family, _ in families.values()]


def lasting(meters: Iterable[Metric]) -> list[Metric]:
    """Those that still count once their process has ended."""
    return [meter for meter in meters if meter.type != "gauge"]

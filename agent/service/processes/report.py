"""How a process stands, for the probes and the metrics."""

from dataclasses import dataclass, field

from prometheus_client import Metric


@dataclass(frozen=True)
class Report:
    troubles: dict[str, str] = field(default_factory=dict)  # as in `Health`
    stalled: list[str] = field(default_factory=list)  # loops
    partitions: frozenset[int] = frozenset()  # of the frames topic
    lag: dict[int, int] = field(default_factory=dict)
    unreadable: frozenset[str] = frozenset()  # sensors, by their checkpoints
    meters: list[Metric] = field(default_factory=list)

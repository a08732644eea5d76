"""How many cores the agent may use."""

import math
from pathlib import Path
from typing import NamedTuple

from models.inference.cpu.cores import usable_cores


class Allowance(NamedTuple):
    cores: int
    bound: str | None  # what holds it below the host's, for the log


def allowance(threads: int | None, *, root: Path = Path("/")) -> Allowance:
    """`threads` is the setting. A container sees all of its host's cores, however few it may keep busy."""
    cores, limit = usable_cores(), cpu_limit(root)
    allowances = [Allowance(cores, None)]
    if threads:
        allowances.append(Allowance(threads, f"worker.threads is {threads}"))
    if limit < math.inf:
        allowances.append(Allowance(max(math.floor(limit), 1), f"the CPU limit is {limit:g}"))
    return min(allowances, key=lambda one: one.cores)


def cpu_limit(root: Path) -> float:
    """In cores: the lowest quota of this process's control groups and those above them, in either version."""
    limits = [math.inf]
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        # A container may be told a path on its host, and have only that group mounted, at the top.
        group = Path(path.lstrip("/"))
        limits += [_quota(root / "sys/fs/cgroup" / controllers / level) for level in (group, *group.parents)]
    return min(limits)


def _quota(group: Path) -> float:
    second_version = _read(group / "cpu.max").split()
    quota, period = second_version or (_read(group / "cpu.cfs_quota_us"), _read(group / "cpu.cfs_period_us"))
    return int(quota) / int(period) if quota.isdigit() else math.inf


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""

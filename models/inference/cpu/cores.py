"""The cores that this process may run on. Apart from the kernels, so that asking does not load their compiler."""

import os


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

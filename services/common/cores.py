"""How many cores this process may use."""

import math
import os
from pathlib import Path

_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
"""Of control groups, versions 2 and 1. They hold a quota, or a word or -1 for none, and then its period."""


def usable_cores(control_group: Path = Path("/sys/fs/cgroup")) -> int:
    """A container sees all of its host's cores, whatever its limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        if (control_group / names[0]).exists():
            quota, period = (word for name in names for word in (control_group / name).read_text().split())
            if quota.isdecimal():
                return min(cores, math.ceil(int(quota) / int(period)))
    return cores

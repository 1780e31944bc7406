"""How many cores this process may use, and how its threads share them."""

import math
import os
import sys
from contextlib import suppress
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


def wait_for_a_turn_on_waking() -> None:
    """Put this thread, and those that it starts, under Linux's batch policy, unless the user has chosen another.

    gRPC hands each message from thread to thread. One that takes the core as it wakes finds the GIL held, and
    sleeps again, and under load those switches make every answer late.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # sandboxes may forbid it
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))

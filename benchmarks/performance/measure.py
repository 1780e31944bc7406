"""Run one side of a case in a fresh process."""

import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.performance.case import Case, Command

OURS = "epinav"
_REPEAT_FOR_S = 1.0
_MOST_REPEATS = 300
_LAUNCHER = """
import os, sys, time
started = time.time()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print([started, time.time(), os.waitstatus_to_exitcode(status), usage.ru_maxrss])
"""
"""A child's peak memory starts at its parent's, so the parent must be small."""


class Measured(NamedTuple):
    first_s: float
    """From the start of the process to its first result."""
    each_s: float | None
    """The median of later calls. A command has none."""
    peak_mb: float


def cases_of(suite: str) -> list[Case]:
    return importlib.import_module(f"benchmarks.performance.{suite}").CASES


def measure(suite: str, case: Case, side: str, size: str, folder: Path) -> Measured:
    subject = {OURS: case.ours, **case.peers}[side]
    if isinstance(subject, Command):
        arguments = ["-m", "epinav", *map(str, subject.arguments(case.sizes[size]))]
    else:
        arguments = ["-m", __name__, suite, case.name, side, size]
    root = str(Path(__file__).parents[2])
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([root, os.environ.get("PYTHONPATH", root)])}
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    *printed, last = done.stdout.splitlines()
    started, ended, status, peak = json.loads(last)
    if status:
        sys.exit(f"{case.name}, {size}: {side} ended with {status}\n{done.stderr[-2000:]}")
    first_at, each_s = (ended, None) if isinstance(subject, Command) else json.loads(printed[-1])
    return Measured(first_at - started, each_s, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def _time_calls(suite: str, name: str, side: str, size: str) -> None:
    (case,) = (case for case in cases_of(suite) if case.name == name)
    call = {OURS: case.ours, **case.peers}[side](case.sizes[size])
    call()
    first_at, times_s = time.time(), []
    while not isinstance(case.ours, Command) and sum(times_s) < _REPEAT_FOR_S and len(times_s) < _MOST_REPEATS:
        started = time.perf_counter()
        call()
        times_s.append(time.perf_counter() - started)
    print("\n" + json.dumps([first_at, statistics.median(times_s) if times_s else None]))


if __name__ == "__main__":
    _time_calls(*sys.argv[1:])

"""Run one side of a case in a fresh process."""

import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.performance.case import Case, Command

OURS = "epinav"
_REPEAT_FOR_S = 1.0
_MOST_REPEATS = 300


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
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.time()
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        ended, process.returncode = time.time(), os.waitstatus_to_exitcode(status)
        out.seek(0), errors.seek(0)
        if process.returncode:
            sys.exit(f"{case.name}, {size}: {side} ended with {process.returncode}\n{errors.read()[-2000:]}")
        first_at, each_s = (ended, None) if isinstance(subject, Command) else json.loads(out.readlines()[-1])
    return Measured(first_at - started, each_s, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def _time_calls(suite: str, name: str, side: str, size: str) -> None:
    (case,) = (case for case in cases_of(suite) if case.name == name)
    call = {OURS: case.ours, **case.peers}[side](case.sizes[size])
    call()
    first_at, times_s = time.time(), []
    while sum(times_s) < _REPEAT_FOR_S and len(times_s) < _MOST_REPEATS:
        started = time.perf_counter()
        call()
        times_s.append(time.perf_counter() - started)
    print("\n" + json.dumps([first_at, statistics.median(times_s)]))


if __name__ == "__main__":
    _time_calls(*sys.argv[1:])

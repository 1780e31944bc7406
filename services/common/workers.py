"""Bounds on work: who may compute, who may wait, and for how long."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Histogram

from epinav.core.errors import OverloadedError, UnavailableError

_BUCKETS_S = (1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Places:
    """A fixed number of them. Nobody waits for one."""

    def __init__(self, count: int, what: str) -> None:
        self._free, self._refusal = threading.Semaphore(count), f"overloaded: there are {count} {what}"

    def __enter__(self) -> None:
        if not self._free.acquire(blocking=False):
            raise OverloadedError(self._refusal)

    def __exit__(self, *_: object) -> None:
        self._free.release()


@dataclass
class Timing:
    queue_s: float
    compute_s: float = 0.0


class Workers:
    """Calls work on their own threads, so a turn costs no thread switch."""

    def __init__(self, working: int, waiting: int, registry: CollectorRegistry) -> None:
        self._places, self._turns = (
            Places(working + waiting, "calls at work or waiting already"),
            threading.Semaphore(working),
        )
        self._queue_s, self._compute_s = (
            Histogram(f"epinav_{name}_seconds", text, buckets=_BUCKETS_S, registry=registry)
            for name, text in (("queue", "Waiting for a worker"), ("compute", "Working on one request"))
        )

    @contextmanager
    def turn(self, wait_s: float) -> Iterator[Timing]:
        """The timing is complete once the block has ended."""
        arrived = time.perf_counter()
        with self._places:
            if not self._turns.acquire(timeout=max(wait_s, 0)):
                raise UnavailableError("the deadline passed in the queue")
            started = time.perf_counter()
            timing = Timing(started - arrived)
            try:
                yield timing
            finally:
                self._turns.release()
                timing.compute_s = time.perf_counter() - started
                self.note(timing)

    def note(self, timing: Timing) -> None:
        self._queue_s.observe(timing.queue_s)
        self._compute_s.observe(timing.compute_s)

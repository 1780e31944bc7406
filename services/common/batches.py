"""Do as one batch whatever arrived while the workers were busy. Nothing ever waits for a batch to fill."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from .workers import Timing

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class _Call:
    """It is told either its result and timing, or the list of calls that it is to work on."""

    item: Any
    arrived_s: float = field(default_factory=time.perf_counter)
    told: Future[Any] = field(default_factory=Future)


class Batches(Generic[Item, Result]):
    """A batch is worked on by the thread of its first call, so a lone call costs no thread switch."""

    def __init__(self, work: Callable[[Sequence[Item]], Sequence[Result]], working: int, largest: int) -> None:
        self._work, self._idle, self._largest = work, working, largest
        self._waiting: list[_Call] = []
        self._lock = threading.Lock()

    def __call__(self, item: Item) -> tuple[Result, Timing]:
        call = _Call(item)
        with self._lock:
            if is_first := self._idle > 0:
                self._idle -= 1
            else:
                self._waiting.append(call)
        told = [call] if is_first else call.told.result()
        answer: tuple[Result, Timing] = self._lead(told) if isinstance(told, list) else told
        return answer

    def _lead(self, calls: list[_Call]) -> tuple[Result, Timing]:
        started_s = time.perf_counter()
        try:
            results = self._work([call.item for call in calls])
        except Exception as error:
            for call in calls[1:]:
                call.told.set_exception(error)
            raise
        finally:
            self._hand_over()
        compute_s = time.perf_counter() - started_s
        timings = (Timing(started_s - call.arrived_s, compute_s) for call in calls)
        answers = list(zip(results, timings, strict=True))
        for call, answer in zip(calls[1:], answers[1:], strict=True):
            call.told.set_result(answer)
        return answers[0]

    def _hand_over(self) -> None:
        with self._lock:
            calls, self._waiting = self._waiting[: self._largest], self._waiting[self._largest :]
            self._idle += not calls
        if calls:
            calls[0].told.set_result(calls)

"""Carry out tasks on other processes, and do a task again if its process is killed."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import traceback
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Protocol, TypeVar

from epinav.core.errors import EpinavError, InputError, PluginError
from epinav.core.stop import Stop

Result = TypeVar("Result")
ATTEMPTS = 3
POLL_S = 0.2


@dataclass(frozen=True)
class Crash:
    """Why a task gave no result."""

    cause: str
    details: str = ""


KILLED = Crash(f"its process died {ATTEMPTS} times: killed, out of memory, or told to exit")


class Workers(Protocol):
    def carry_out(
        self, tasks: Sequence[Callable[[], Result]], stop: Stop
    ) -> Generator[tuple[int, Result | Crash], None, None]:
        """Yield each task's index and result as it ends. Stopping, or closing this, abandons the tasks under way.

        Raises:
            InputError: A task raised it, and others like it would.
        """


def attempt(task: Callable[[], Result]) -> Result | Crash | InputError:
    """Runs on a worker. Errors come back as plain values, since not every exception can be pickled."""
    try:
        return task()
    except InputError as error:
        return InputError(str(error))
    except (EpinavError, PluginError) as error:
        return Crash(str(error), traceback.format_exc())
    except Exception as error:
        return Crash(f"{type(error).__name__}: {error}", traceback.format_exc())


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class LocalWorkers:
    """Unlike in a `ProcessPoolExecutor`, one's death costs only its own task, and none outlives this process."""

    count: int

    def carry_out(
        self, tasks: Sequence[Callable[[], Result]], stop: Stop
    ) -> Generator[tuple[int, Result | Crash], None, None]:
        waiting, deaths = deque(range(len(tasks))), Counter[int]()
        workers = [_Worker() for _ in range(min(self.count, len(tasks)))]
        try:
            while not stop.is_set():
                for worker in workers:
                    if worker.index is None and waiting:
                        worker.begin(waiting[0], tasks[waiting.popleft()])
                if not (busy := {worker.pipe: worker for worker in workers if worker.index is not None}):
                    return
                for worker in (busy[pipe] for pipe in wait(busy, POLL_S) if isinstance(pipe, Connection)):
                    index, result = worker.finish()
                    if isinstance(result, InputError):
                        raise result
                    deaths[index] += result is KILLED
                    if result is KILLED and deaths[index] < ATTEMPTS:
                        waiting.appendleft(index)
                    else:
                        yield index, result
        finally:
            for worker in workers:
                worker.end()


def results_in_order(
    workers: Workers, tasks: Sequence[Callable[[], Result]], on_progress: Callable[[str, float], None]
) -> list[Result]:
    """For work that need not be kept on the way. Raises `EpinavError` at the first crash."""
    results: dict[int, Result] = {}
    with closing(workers.carry_out(tasks, Stop())) as ended:
        for index, result in ended:
            if isinstance(result, Crash):
                raise EpinavError(f"{result.details}task {index + 1} of {len(tasks)} failed: {result.cause}")
            results[index] = result
            on_progress(f"{len(results)} of {len(tasks)} tasks", len(results) / len(tasks))
    return [results[index] for index in range(len(tasks))]


class _Worker:
    """A process that does one task at a time, and is replaced if it dies."""

    def __init__(self) -> None:
        self.index: int | None = None
        self._start()

    def begin(self, index: int, task: Callable[[], object]) -> None:
        self.index = index
        with suppress(ConnectionError):  # it has died, which `finish` will find
            self.pipe.send(task)

    def finish(self) -> tuple[int, Any]:
        assert self.index is not None
        index, self.index = self.index, None
        try:
            return index, self.pipe.recv()
        except (EOFError, OSError):
            self.end()
            self._start()
            return index, KILLED

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _start(self) -> None:
        context, self._scratch = multiprocessing.get_context("spawn"), tempfile.mkdtemp(prefix="epinav-worker-")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._scratch), daemon=True)
        with theirs:
            self._process.start()


def _serve(pipe: Connection, scratch: str) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent decides
    os.environ["OMP_NUM_THREADS"], tempfile.tempdir = "1", scratch
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        while True:
            pipe.send(attempt(pipe.recv()))
    except (EOFError, ConnectionError):
        end_with_parent()

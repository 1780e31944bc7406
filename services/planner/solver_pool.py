"""A solver for each core. They are processes, because a solver holds the GIL and owns its buffers."""

import contextlib
import logging
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Self

from epinav.core.errors import EpinavError, UnavailableError
from epinav.v1.planner_pb2 import PlanRequest, PlanResponse

from ..common.logs import log
from .solver import STOP

_LOOK_EVERY_MS = 15
_STUCK_S = 5.0
"""A solver that has not answered this long after being told to stop is killed."""


class SolverPool:
    """For `count` calls at a time. A solver that dies costs its call a retry, and is replaced for the next."""

    def __init__(self, model: str, model_hash: str, count: int) -> None:
        self._model, self._forking = (model, model_hash), threading.Lock()
        self._idle: list[_Copy | None] = [None] * count
        self._start_parent()

    def warmed_up(self) -> Self:
        self._idle = [self._fork() for _ in self._idle]
        return self

    def solve(self, request: PlanRequest, cancelled: Callable[[], bool]) -> PlanResponse:
        copy = self._idle.pop()  # the one used last has the warmest caches
        try:
            copy = copy or self._fork()
            answer = copy.exchange(request, cancelled)
        except (EOFError, OSError):
            log("a solver was lost", logging.WARNING, pid=copy and copy.pid)
            copy = None
            raise UnavailableError("a solver was lost, and is being replaced") from None
        finally:
            self._idle.append(copy)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._idle.clear()
        self._orders.close()
        self._parent.kill()
        self._parent.wait()

    def _start_parent(self) -> None:
        self._orders, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", f"{__package__}.solver_process", str(theirs.fileno()), *self._model]
            self._parent = subprocess.Popen(command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL)

    def _fork(self) -> "_Copy":
        ours, theirs = socket.socketpair()
        with self._forking, theirs:
            if self._parent.poll() is not None:
                self._start_parent()
            socket.send_fds(self._orders, [b"."], [theirs.fileno()])
        try:
            return _Copy(Connection(ours.detach()))
        except (EOFError, OSError):
            raise EpinavError("the solvers could not start: try --workers 1, which says why") from None


class _Copy:
    def __init__(self, connection: Connection) -> None:
        self.pid: int = connection.recv()
        self._connection, self._answered = connection, select.poll()
        self._answered.register(connection, select.POLLIN)

    def exchange(self, request: PlanRequest, cancelled: Callable[[], bool]) -> PlanResponse | Exception:
        self._connection.send(request)
        if not self._wait(cancelled):
            self._connection.send(STOP)
            stuck_s = time.monotonic() + _STUCK_S
            if not self._wait(lambda: time.monotonic() > stuck_s):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self.pid, signal.SIGKILL)
        answer: PlanResponse | Exception = self._connection.recv()
        return answer

    def _wait(self, gives_up: Callable[[], bool]) -> bool:
        while not self._answered.poll(_LOOK_EVERY_MS):
            if gives_up():
                return False
        return True

"""The process that warms a solver up once, and forks a copy of itself for each socket that it is sent.

Copies share its memory and are ready at once. It never starts gRPC, which a fork would break.
"""

import contextlib
import gc
import os
import select
import signal
import socket
import sys
import traceback
from multiprocessing.connection import Connection

from threadpoolctl import threadpool_limits

from epinav.core.errors import EpinavError
from epinav.models.folder import Model

from .solver import STOP, Solver


def main(orders: socket.socket, model_name: str, model_hash: str) -> None:
    # The server decides when to stop, after its calls have finished. Every process here ends when its socket does.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    threadpool_limits(1)
    model = Model(model_name)
    model.require_hash(model_hash)  # the folder may have been replaced since the server read it
    solver = Solver(model)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.freeze()  # or a collection would write to every shared page
    while descriptors := socket.recv_fds(orders, 1, 1)[1]:
        with Connection(descriptors[0]) as server:
            if os.fork() == 0:
                orders.close()
                with contextlib.suppress(EOFError, OSError):
                    _answer(server, solver)
                os._exit(0)


def _answer(server: Connection, solver: Solver) -> None:
    server.send(os.getpid())
    stop = select.poll()
    stop.register(server, select.POLLIN)
    while True:
        if (request := server.recv()) is STOP:
            continue
        try:
            server.send(solver.solve(request, lambda: bool(stop.poll(0))))
        except EpinavError as error:
            server.send(error)
        except Exception:
            server.send(RuntimeError(traceback.format_exc()))


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), *sys.argv[2:])

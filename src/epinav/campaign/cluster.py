"""Workers on a Ray cluster that is already running. Nothing here starts one."""

import importlib.util
import itertools
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from epinav.campaign.identity import code_digest
from epinav.campaign.own_modules import own_modules
from epinav.campaign.parcel import Files, model_files, pack, unpack
from epinav.campaign.workers import ATTEMPTS, KILLED, POLL_S, Crash, Result, attempt
from epinav.core.errors import EpinavError, InputError, UnavailableError
from epinav.core.stop import Stop

_CONNECT_S = 5.0
_LOOPBACK = ("127.0.0.1", "localhost")


@dataclass(frozen=True)
class RayWorkers:
    """`address` is the head's HOST:PORT. This machine must be one of the cluster's nodes."""

    address: str

    def __post_init__(self) -> None:
        host, _, port = self.address.rpartition(":")
        if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 2**16:
            raise InputError(f"--ray takes the head's HOST:PORT, such as 127.0.0.1:6379; got {self.address!r}")
        if importlib.util.find_spec("ray") is None:
            raise EpinavError("--ray needs Ray: install epinav with its ray extra")

    def carry_out(
        self, tasks: Sequence[Callable[[], Result]], stop: Stop
    ) -> Generator[tuple[int, Result | Crash], None, None]:
        with self._connected() as ray:
            submit, waiting = _Submitter(ray), enumerate(tasks)
            running: dict[object, int] = {}
            while not stop.is_set():
                # Enough to keep every core busy, and to show an autoscaler that more would be used.
                room = 2 * int(ray.cluster_resources().get("CPU", 0)) + 1 - len(running)
                running |= {submit(task): index for index, task in itertools.islice(waiting, max(room, 0))}
                if not running:
                    return
                for ended in ray.wait(list(running), timeout=POLL_S)[0]:
                    yield running.pop(ended), _result(ray, ended)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        host, _, port = self.address.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_S).close()  # Ray would try for minutes
        except OSError as error:
            raise UnavailableError(f"no Ray cluster answers at {self.address}: {error.strerror or error}") from None
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "2")
        if host in _LOOPBACK:  # or Ray swaps it for this machine's outward address, and listens there
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import ray

        on_terminate = signal.getsignal(signal.SIGTERM)
        try:
            ray.init(self.address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError) as error:
            advice = "Run this on one of its nodes, with the same Python and Ray"
            raise UnavailableError(f"could not join the Ray cluster at {self.address}: {error}. {advice}") from None
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray's own handler exits, which would leave no report
        try:
            yield ray
        finally:
            ray.shutdown()


class _Submitter:
    """Each model, and the user's modules, go into the cluster's object store once."""

    def __init__(self, ray: Any) -> None:
        self._ray, self._modules = ray, ray.put(own_modules())
        self._remote = ray.remote(num_cpus=1, max_retries=ATTEMPTS - 1)(_on_node)
        self._models: dict[str, object] = {}

    def __call__(self, task: Callable[[], object]) -> object:
        packed, models = pack(task)
        for model in models:
            if model.hash not in self._models:
                self._models[model.hash] = self._ray.put(model_files(model))
        return self._remote.remote(code_digest(), packed, self._modules, *(self._models[m.hash] for m in models))


def _on_node(digest: str, packed: bytes, *luggage: Files) -> object:
    if digest != code_digest():
        return InputError(f"the node {socket.gethostname()} has another version of epinav: install the same on each")
    return attempt(lambda: unpack(packed, *luggage)())


def _result(ray: Any, ended: object) -> Any:
    try:
        result = ray.get(ended)
    except ray.exceptions.WorkerCrashedError:
        return KILLED
    except ray.exceptions.RayError as error:
        return Crash(f"Ray: {str(error).strip().splitlines()[-1]}", str(error))
    if isinstance(result, InputError):
        raise result
    return result

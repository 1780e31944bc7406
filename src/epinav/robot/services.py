"""Reaching the services without holding up a control loop."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from epinav.client.base import SomeClient
from epinav.core.errors import EpinavError, WarmingUpError

_RETRY_S = 0.5


@dataclass(frozen=True)
class Remote:
    """Where the services are. Each is `HOST:PORT`, or empty for the usual port on this machine.

    Attributes:
        credentials: A folder with the servers' certificate and the token.
        timeout_s: For a call to perception or the filter, which holds up the loop meanwhile.
    """

    perception: str = ""
    filter: str = ""
    planner: str = ""
    credentials: str = ""
    timeout_s: float = 0.25


class Connecting(Generic[SomeClient]):
    """Makes a client on a thread of its own, and keeps trying, since a robot may boot before its services."""

    def __init__(self, name: str, connect: Callable[[], SomeClient]) -> None:
        self._client: SomeClient | None = None
        self._error: EpinavError = WarmingUpError(f"connecting to {name}")
        self._closed, self._lock = threading.Event(), threading.Lock()
        threading.Thread(target=self._try_until_closed, args=(connect,), daemon=True).start()

    def client(self) -> SomeClient:
        """Until there is one, this raises what went wrong."""
        if self._client is None:
            raise type(self._error)(*self._error.args)
        return self._client

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            client, self._client = self._client, None
        if client is not None:
            client.close()

    def _try_until_closed(self, connect: Callable[[], SomeClient]) -> None:
        while self._client is None and not self._closed.is_set():
            try:
                self._client = connect()
            except EpinavError as error:
                self._error = error
                self._closed.wait(_RETRY_S)
        if self._closed.is_set():
            self.close()

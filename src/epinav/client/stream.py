"""Request-and-answer over a gRPC stream, and reopening one without holding up the caller."""

from __future__ import annotations

import math
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import grpc

from epinav.client.base import RETRY_PAUSE_S, Client, retrying
from epinav.client.replicas import Replicas
from epinav.core.errors import EpinavError, UnavailableError
from epinav.rpc.status import error_of

_WATCH_S = 0.025
_GOODBYE_S = 1.0
_FIRST_OPENING_S = 5.0
OPENING_S = 2.0
"""For a service to answer the first request of a stream."""


class Stream:
    """One call. It is cancelled by the first answer that is late, and useless after any error."""

    def __init__(self, method: Any, metadata: Sequence[tuple[str, str]], server: str) -> None:
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._server, self._deadline_s = server, math.inf
        self._call = method(iter(self._requests.get, None), metadata=metadata)
        threading.Thread(target=self._watch, daemon=True).start()

    def exchange(self, request: Any, timeout_s: float) -> Any:
        self._deadline_s = time.monotonic() + timeout_s
        self._requests.put(request)
        try:
            return next(self._call)
        except grpc.RpcError as failure:
            raise error_of(failure, self._server) from None
        except StopIteration:
            raise UnavailableError(f"{self._server}: the stream has ended") from None
        finally:
            self._deadline_s = math.inf

    def close(self) -> None:
        """Say goodbye and wait for the server's, so that it has let go of whatever it held."""
        self._deadline_s = time.monotonic() + _GOODBYE_S
        self._requests.put(None)
        self._call.code()

    def _watch(self) -> None:
        # gRPC has no timeout for one message. A watchdog adds no thread switch to the usual case.
        while not self._call.done():
            if time.monotonic() > self._deadline_s:
                self._call.cancel()
            time.sleep(_WATCH_S)
        self._requests.put(None)


class Reopening:
    """Keeps a stream open. After a break, calls wait `patience_s` in all for it, and from then on fail at once."""

    def __init__(
        self, open_stream: Callable[[], Stream], replicas: Replicas, timeout_s: float, patience_s: float
    ) -> None:
        self._open_stream, self._replicas = open_stream, replicas
        self._timeout_s, self._patience_s = timeout_s, patience_s
        self._stream: Stream | None = retrying(lambda _: self._open(), max(timeout_s, _FIRST_OPENING_S))
        self._error, self._impatient_s = EpinavError(), 0.0
        self._opener: threading.Thread | None = None
        self._closed = threading.Event()

    def exchange(self, request: Callable[[], Any]) -> Any:
        """`request` is called once a stream is open, since what to send may depend on how it opened."""
        patient_until_s, pause_s = math.inf, 0.0
        while True:
            try:
                return self._exchange_once(request)
            except UnavailableError:  # the next replica may be full, or die in its turn
                patient_until_s = min(patient_until_s, self._impatient_s)
                if time.monotonic() >= patient_until_s:
                    raise
            time.sleep(pause_s)
            pause_s = RETRY_PAUSE_S

    def close(self) -> None:
        self._closed.set()
        stream, self._stream, self._error = self._stream, None, EpinavError("the client is closed")
        if stream is not None:
            stream.close()

    def _exchange_once(self, request: Callable[[], Any]) -> Any:
        if self._stream is None and self._opener is not None:
            self._opener.join(max(self._impatient_s - time.monotonic(), 0))
        if self._stream is None:
            raise type(self._error)(*self._error.args)
        try:
            with self._replicas.leaving_on_outage():
                return self._stream.exchange(request(), self._timeout_s)
        except EpinavError as error:
            # A refusal ends the stream too, but the service is there, so the next call waits for a new one.
            outage = isinstance(error, UnavailableError)
            self._stream, self._error = None, error if outage else UnavailableError(f"reconnecting after: {error}")
            self._impatient_s = time.monotonic() + (self._patience_s if outage else self._timeout_s)
            self._opener = threading.Thread(target=self._reopen, daemon=True)
            self._opener.start()
            raise

    def _open(self) -> Stream:
        with self._replicas.leaving_on_outage():
            return self._open_stream()

    def _reopen(self) -> None:
        while not self._closed.is_set():
            try:
                self._stream = self._open()
                return
            except UnavailableError as error:
                self._error = error
            except EpinavError as error:
                self._error = error
                return
            except ValueError:  # the channel was closed meanwhile
                return
            self._closed.wait(RETRY_PAUSE_S)


class StreamingClient(Client, ABC):
    """Of a stream that keeps no state.

    If the service goes away, calls wait `patience_s` in all for it, then fail at once until it is back.
    """

    def __init__(
        self,
        address: str | None = None,
        credentials: str | Path | None = None,
        timeout_s: float = 5.0,
        patience_s: float = 5.0,
    ) -> None:
        super().__init__(address, credentials, timeout_s)
        self._stream = Reopening(self._open, self._channel, timeout_s, patience_s)

    def close(self) -> None:
        self._stream.close()
        super().close()

    @abstractmethod
    def _method(self) -> Any: ...

    def _open(self) -> Stream:
        self.info(OPENING_S)
        return Stream(self._method(), self._metadata, self.name)

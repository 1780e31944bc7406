"""msgpack-rpc over TCP, with a deadline on every call."""

import contextlib
import itertools
import socket
import threading
import time
from collections.abc import Sequence
from typing import Any

import msgpack
import numpy as np

from epinav.core.errors import EpinavError, UnavailableError
from epinav.core.sim_address import AirSimAddress

Call = tuple[str, Sequence[Any]]

_MOST_REPLY_BYTES, _READ_BYTES = 256 << 20, 1 << 20
_BACKOFF_S, _RECONNECTS = 0.05, 5


class RefusedError(EpinavError):
    """The simulator answered a call with an error."""


class Connection:
    """Threads take turns, and the caller reads its own replies: there is no thread to switch to.

    A connection that breaks is made again, with backoff, and the calls are repeated.
    """

    def __init__(self, address: AirSimAddress) -> None:
        self.reconnects = 0
        self._address, self._lock, self._ids = address, threading.Lock(), itertools.count()
        self._packer, self._buffer = msgpack.Packer(default=_plain), memoryview(bytearray(_READ_BYTES))
        self._unanswered: dict[int, str] = {}
        self._unknown: set[tuple[str, int]] = set()
        self._is_closed = False
        try:
            self._connect()
        except OSError as error:
            raise UnavailableError(f"{address} cannot be reached: {error.strerror or error}") from None

    def call(self, method: str, *arguments: Any) -> Any:
        return self.exchange([(method, arguments)])[0]

    def call_known(self, newer: Call, older: Call) -> Any:
        """`older`, if this build has no such method as `newer`, or none with that many arguments."""
        if (signature := (newer[0], len(newer[1]))) not in self._unknown:
            try:
                return self.exchange([newer])[0]
            except RefusedError as error:
                if "C0002" not in str(error) and "could not find function" not in str(error):
                    raise
                self._unknown.add(signature)
        return self.exchange([older])[0]

    def exchange(self, calls: Sequence[Call], unawaited: Sequence[Call] = ()) -> list[Any]:
        """Send `unawaited` and `calls` at once, and wait for the results of `calls`, which may run in any order.

        A move is answered only when it ends. If one is refused, a later exchange raises that.
        """
        with self._lock:
            deadline_s = time.monotonic() + self._address.timeout
            for attempt in itertools.count():
                try:
                    if attempt:
                        self._connect()
                        self.reconnects += 1
                    return self._exchange(calls, unawaited, deadline_s)
                except TimeoutError:
                    names = ", ".join(method for method, _ in calls or unawaited)
                    late = f"{self._address} did not answer {names} within {self._address.timeout:g} s"
                    raise UnavailableError(late) from None
                except OSError as error:
                    pause_s = _BACKOFF_S * 2**attempt
                    if self._is_closed or attempt == _RECONNECTS or time.monotonic() + pause_s > deadline_s:
                        raise UnavailableError(f"{self._address} has gone: {error.strerror or error}") from None
                    self._socket.close()
                    time.sleep(pause_s)
        raise AssertionError

    def close(self) -> None:
        """From any thread. A call in progress fails at once."""
        self._is_closed = True
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _connect(self) -> None:
        self._socket = socket.create_connection((self._address.host, self._address.port), self._address.timeout)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unpacker = msgpack.Unpacker(max_buffer_size=_MOST_REPLY_BYTES, unicode_errors="replace")
        self._unanswered.clear()

    def _exchange(self, calls: Sequence[Call], unawaited: Sequence[Call], deadline_s: float) -> list[Any]:
        numbered = [(next(self._ids) % 2**32, *call) for call in (*unawaited, *calls)]
        self._unanswered.update(request[:2] for request in numbered[: len(unawaited)])
        awaited = {number: method for number, method, _ in numbered[len(unawaited) :]}
        self._socket.sendall(b"".join(self._packer.pack((0, *request)) for request in numbered))
        results: dict[int, Any] = {}
        while len(results) < len(awaited):
            number, error, result = self._next_reply(deadline_s)
            method = awaited.get(number) or self._unanswered.pop(number, None)  # or it is one that was given up on
            if error is not None and method:
                raise RefusedError(f"{self._address} refused {method}: {str(error)[:300]}")
            if number in awaited:
                results[number] = result
        return [results[number] for number in awaited]

    def _next_reply(self, deadline_s: float) -> tuple[int, Any, Any]:
        try:
            while (reply := next(self._unpacker, None)) is None:
                self._socket.settimeout(max(deadline_s - time.monotonic(), 1e-3))
                if not (size := self._socket.recv_into(self._buffer)):
                    raise ConnectionError("it closed the connection")
                self._unpacker.feed(self._buffer[:size])
            _, number, error, result = reply
            return int(number), error, result
        except (ValueError, TypeError, msgpack.UnpackException):
            raise EpinavError(f"{self._address} does not speak AirSim's protocol") from None


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"cannot send {type(value).__name__} to AirSim")

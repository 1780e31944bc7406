"""One channel over the replicas of a service."""

from __future__ import annotations

import random
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from epinav.core.errors import InputError, UnavailableError

_YOUNG_S = 2.0
"""A connection is given this long to come up before a failure replaces it."""


class Replicas:
    """It keeps to one replica, chosen at random, until that one fails or is full, and then takes the next.

    Keeping to one keeps that server's caches warm. Coming back to an address makes a new connection, so a load
    balancer behind it chooses again, and a link that was cut without a word is left behind. Stubs take it as a channel.

    Attributes:
        current: The channel that the next call uses.
    """

    def __init__(self, addresses: str, connect: Callable[[str], grpc.Channel]) -> None:
        self._addresses = [address.strip() for address in addresses.split(",")]
        if not all(self._addresses):
            raise InputError(f"an address is HOST:PORT, or several with commas between; got {addresses!r}")
        random.SystemRandom().shuffle(self._addresses)  # robots that seed `random` alike must still spread out
        self._connect, self._lock, self._is_closed = connect, threading.Lock(), False
        self._newest: dict[str, tuple[grpc.Channel, float]] = {}
        self._open: weakref.WeakSet[grpc.Channel] = weakref.WeakSet()  # one closes itself after its last call
        self._take_next()

    @contextmanager
    def leaving_on_outage(self) -> Iterator[None]:
        used = self.current
        try:
            yield
        except UnavailableError:
            self.leave(used)
            raise

    def leave(self, failed: grpc.Channel) -> None:
        """Calls that fail together move on only once."""
        with self._lock:
            if failed is self.current and not self._is_closed:
                self._take_next()

    def unary_unary(self, *arguments: Any, **codecs: Any) -> _Method:
        return _Method(self, lambda channel: channel.unary_unary(*arguments, **codecs))

    def stream_stream(self, *arguments: Any, **codecs: Any) -> _Method:
        return _Method(self, lambda channel: channel.stream_stream(*arguments, **codecs))

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for channel in list(self._open):
            channel.close()

    def _take_next(self) -> None:
        self._addresses.append(address := self._addresses.pop(0))
        if address not in self._newest or time.monotonic() > self._newest[address][1] + _YOUNG_S:
            self._newest[address] = self._connect(address), time.monotonic()
        self.current = self._newest[address][0]
        self._open.add(self.current)


class _Method:
    def __init__(self, replicas: Replicas, bind: Callable[[grpc.Channel], Any]) -> None:
        self._replicas, self._bind = replicas, bind

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._bind(self._replicas.current)(*arguments, **options)

    def future(self, *arguments: Any, **options: Any) -> Any:
        return self._bind(self._replicas.current).future(*arguments, **options)

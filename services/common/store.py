"""Values that expire, in Redis or else in memory."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any, Protocol

from prometheus_client import CollectorRegistry, Gauge

from epinav.core.errors import InputError, UnavailableError

from .logs import log
from .recent import Recent

Change = Callable[[bytes | None], bytes]
"""From the stored value, if any, to the new one. It may be called more than once, and may raise."""

_TIMEOUT_S = 0.3
"""After a timeout, uses fail at once for as long again, so that a Redis that hangs does not hold up each in turn."""
_MEMORY_VALUES, _MEMORY_BYTES = 2000, 256 << 20


class Store(Protocol):
    def change(self, key: str, change: Change, lifetime_s: int) -> bytes:
        """Atomically. Returns the new value, and raises `UnavailableError` if the store is away."""


def open_store(redis_url: str | None, registry: CollectorRegistry) -> Store:
    is_up = Gauge("epinav_store_up", "0 if the last use of Redis failed", registry=registry)
    is_up.set(1)
    return RedisStore(redis_url, is_up) if redis_url else MemoryStore()


class MemoryStore:
    """When full, it drops the value that has gone unused the longest."""

    def __init__(self) -> None:
        self._values = Recent[tuple[bytes, float]](_MEMORY_VALUES, _MEMORY_BYTES)
        self._lock = threading.Lock()

    def change(self, key: str, change: Change, lifetime_s: int) -> bytes:
        with self._lock:
            value, expires_s = self._values.get(key) or (b"", 0.0)
            value = change(value if time.monotonic() < expires_s else None)
            self._values.put(key, (value, time.monotonic() + lifetime_s), len(value))
            return value


class RedisStore:
    def __init__(self, url: str, is_up: Gauge) -> None:
        import redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        timeouts = {"socket_timeout": _TIMEOUT_S, "socket_connect_timeout": _TIMEOUT_S}
        try:
            self._redis = redis.Redis.from_url(url, retry=Retry(NoBackoff(), 0), **timeouts)
        except ValueError:  # its message could quote a password
            raise InputError("--redis-url must look like redis://HOST:PORT") from None
        self._failure, self._timeout = redis.RedisError, redis.TimeoutError
        self._is_up, self._was_up, self._shunned_until_s = is_up, True, 0.0

    def change(self, key: str, change: Change, lifetime_s: int) -> bytes:
        def transaction(pipeline: Any) -> Any:
            value = change(stored := pipeline.get(key))
            pipeline.multi()
            if value == stored:  # or each use of a map would add all of it to Redis's file
                pipeline.expire(key, lifetime_s)
            else:
                pipeline.set(key, value, ex=lifetime_s)
            return value

        if time.monotonic() < self._shunned_until_s:
            raise UnavailableError("Redis is unavailable")
        try:
            value: Any = self._redis.transaction(transaction, key, value_from_callable=True)
        except self._failure as error:
            if isinstance(error, self._timeout):
                self._shunned_until_s = time.monotonic() + _TIMEOUT_S
            self._note(False, str(error))
            raise UnavailableError("Redis is unavailable") from None
        self._note(True)
        return bytes(value)

    def _note(self, is_up: bool, reason: str = "") -> None:
        if is_up != self._was_up:
            log("Redis is back") if is_up else log("Redis is unavailable", logging.WARNING, reason=reason)
        self._was_up = is_up
        self._is_up.set(is_up)

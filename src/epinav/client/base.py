"""What every client has: a channel, deadlines and retries."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import grpc

from epinav.client.replicas import Replicas
from epinav.core.errors import InputError, UnavailableError
from epinav.rpc.status import error_of
from epinav.rpc.transport import CERTIFICATE_FILE, MAX_MESSAGE_BYTES, PORTS, read_token
from epinav.v1 import info_pb2, info_pb2_grpc

Result = TypeVar("Result")
SomeClient = TypeVar("SomeClient", bound="Client")

RETRY_PAUSE_S = 0.05
_CHANNEL_OPTIONS = {
    "grpc.max_send_message_length": MAX_MESSAGE_BYTES,
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    "grpc.enable_http_proxy": 0,
    # gRPC's defaults would wait up to two minutes before noticing that a service is back.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 300,
    "grpc.dns_min_time_between_resolutions_ms": 500,
    "grpc.use_local_subchannel_pool": 1,
}


class Client:
    """A connection to one service. Use it in a `with` block, or call `close`.

    Args:
        address: `HOST:PORT`, or those of several replicas with commas between. By default, the service's usual port on
            this machine.
        credentials: A folder with the server's certificate and the token. With it, the connection uses TLS.
        timeout_s: For one call, retries included.
    """

    service: str

    def __init__(self, address: str | None = None, credentials: str | Path | None = None, timeout_s: float = 5.0):
        address = address or f"127.0.0.1:{PORTS[self.service]}"
        self.name, self.timeout_s = f"{self.service} at {address}", timeout_s
        options = list(_CHANNEL_OPTIONS.items())
        self._info = info_pb2.GetInfoResponse()
        self._metadata: tuple[tuple[str, str], ...] = ()
        if credentials is None:
            self._channel = Replicas(address, lambda replica: grpc.insecure_channel(replica, options))
        else:
            self._metadata = (("authorization", f"Bearer {read_token(Path(credentials))}"),)
            trusted = grpc.ssl_channel_credentials((Path(credentials) / CERTIFICATE_FILE).read_bytes())
            self._channel = Replicas(address, lambda replica: grpc.secure_channel(replica, trusted, options))

    def info(self, timeout_s: float | None = None) -> info_pb2.GetInfoResponse:
        """What the server is. This waits for it to be ready."""
        method = info_pb2_grpc.InfoServiceStub(self._channel).GetInfo
        info: info_pb2.GetInfoResponse = self._call(method, info_pb2.GetInfoRequest(), timeout_s)
        if info.service != self.service:
            raise InputError(f"{self.name}: that address serves {info.service}")
        self._info = info
        return info

    def close(self) -> None:
        self._channel.close()

    def __enter__(self: SomeClient) -> SomeClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: Any, request: Any, timeout_s: float | None = None) -> Any:
        """For calls that may safely run twice."""

        def attempt(remaining_s: float) -> Any:
            with self._channel.leaving_on_outage():
                try:
                    return method(request, timeout=remaining_s, metadata=self._metadata)
                except grpc.RpcError as failure:
                    raise error_of(failure, self.name) from None

        return retrying(attempt, self.timeout_s if timeout_s is None else timeout_s)


def retrying(attempt: Callable[[float], Result], timeout_s: float) -> Result:
    """Call `attempt` with the time that remains, until it raises no `UnavailableError` or none remains."""
    deadline_s = time.monotonic() + timeout_s
    while True:
        try:
            return attempt(deadline_s - time.monotonic())
        except UnavailableError:
            if time.monotonic() + 3 * RETRY_PAUSE_S > deadline_s:
                raise
        time.sleep(random.uniform(1, 2) * RETRY_PAUSE_S)  # so that a fleet does not retry in step

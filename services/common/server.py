"""One server for any of the services."""

import gc
import importlib
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import metadata
from typing import Any, Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import CollectorRegistry, Gauge, ProcessCollector
from threadpoolctl import threadpool_info, threadpool_limits

from epinav.core.errors import EpinavError
from epinav.rpc.transport import MAX_MESSAGE_BYTES
from epinav.v1 import info_pb2, info_pb2_grpc

from .access import Access
from .cores import wait_for_a_turn_on_waking
from .guard import Guard
from .logs import log
from .metrics import MetricsServer
from .service import Service
from .settings import Settings

_DRAIN_S = 5.0
_SPARE_THREADS = 8
"""Beyond all that work can hold, so that health checks and refusals never wait."""


class Server(ExitStack):
    """Listens once entered, says that it is serving after `warm_up`, and drains on exit."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__()
        self.name, self._settings, self.registry = name, settings, CollectorRegistry()
        self._access = None if settings.credentials is None else Access(settings.credentials)
        self.service: Service = importlib.import_module(f"..{name}", __package__).SERVICE(settings, self.registry)
        self._info = info_pb2.GetInfoResponse(service=name, version=metadata.version("epinav"), **self.service.info())
        self._guard, self._health = Guard(self.service, self._access, self.registry), health.HealthServicer()
        self._set_health(health_pb2.HealthCheckResponse.NOT_SERVING)
        ProcessCollector(registry=self.registry)
        Gauge("epinav_ready", "1 once warm", registry=self.registry).set_function(self._guard.ready.is_set)

    def __enter__(self) -> Self:
        settings, self._grpc = self._settings, self._new_grpc_server()
        address = settings.address(settings.port)
        try:
            if self._access is None:
                self.port = self._grpc.add_insecure_port(address)
            else:
                self.port = self._grpc.add_secure_port(address, self._access.for_grpc)
        except RuntimeError:
            raise EpinavError(f"cannot listen on {address}: the port is in use, or not this machine's") from None
        self.metrics = MetricsServer(settings, self.registry, None if settings.plain_metrics else self._access)
        self._grpc.start()
        for undo in (self.metrics.close, self.service.close, self._drain):
            self.callback(undo)
        log("listening", address=settings.address(self.port), metrics_port=self.metrics.port, tls=bool(self._access))
        return self

    def warm_up(self) -> None:
        self.service.warm_up()
        if self._settings.require_cuda and self.service.device != "cuda":
            raise EpinavError(
                "CUDA is required, but ONNX Runtime cannot use it: it needs onnxruntime-gpu and an NVIDIA GPU"
            )
        # Libraries size their pools by the host's cores. Here the services share them, and matrices are small.
        threadpool_limits(1)
        self._guard.ready.set()
        self._set_health(health_pb2.HealthCheckResponse.SERVING)
        threads = max(pool["num_threads"] for pool in threadpool_info() or [{"num_threads": 1}])
        log("ready", model_hash=self._info.model_hash, math_threads=threads, device=self.service.device)

    def GetInfo(self, *_: object) -> info_pb2.GetInfoResponse:
        return self._info

    def _new_grpc_server(self) -> grpc.Server:
        service, keepalive_ms = self.service, round(1000 * self._settings.keepalive_s)
        options = {
            "grpc.so_reuseport": 0,
            "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
            "grpc.keepalive_time_ms": keepalive_ms,
            "grpc.keepalive_timeout_ms": keepalive_ms,
            "grpc.http2.ping_timeout_ms": keepalive_ms,
            "grpc.http2.max_pings_without_data": 0,
        }
        threads = ThreadPoolExecutor(service.working + (service.waiting or 0) + service.streams + _SPARE_THREADS)
        server = grpc.server(threads, interceptors=[self._guard], options=list(options.items()))
        type(service).add_to_server(service, server)
        info_pb2_grpc.add_InfoServiceServicer_to_server(self, server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = (service.descriptor.full_name, "epinav.v1.InfoService", health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, server)
        return server

    def _set_health(self, status: Any) -> None:
        for name in ("", self.service.descriptor.full_name):
            self._health.set(name, status)

    def _drain(self) -> None:
        """Calls in progress finish. Streams end at their next message, with a status that says to reconnect."""
        log("draining")
        self._health.enter_graceful_shutdown()
        self._guard.draining.set()
        self._grpc.stop(_DRAIN_S).wait()
        log("stopped")


def serve(name: str, settings: Settings, stop: threading.Event) -> None:
    wait_for_a_turn_on_waking()
    with Server(name, settings) as server:
        server.warm_up()
        gc.freeze()  # or a full collection walks the compilers' millions of objects in mid-call
        stop.wait()

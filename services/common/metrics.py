"""Serve Prometheus metrics where the service itself is served, and as privately."""

import socket
import socketserver
import threading
from http import HTTPStatus
from typing import Any

from prometheus_client import CollectorRegistry, MetricsHandler

from epinav.core.errors import EpinavError

from .access import Access
from .settings import Settings


class MetricsServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, settings: Settings, registry: CollectorRegistry, access: Access | None) -> None:
        self.address_family = socket.AF_INET6 if ":" in settings.ip else socket.AF_INET
        handler = type("Handler", (_Handler,), {"registry": registry, "access": access})
        try:
            super().__init__((settings.ip, settings.metrics_port), handler)
        except OSError as error:
            address = settings.address(settings.metrics_port)
            raise EpinavError(f"cannot serve metrics on {address}: {error.strerror}") from None
        if access is not None:  # the handshake is left to the request's thread, where a slow peer blocks nobody
            self.socket = access.for_http.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.2,), daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A scraper that hangs up, or speaks no TLS, is not worth a traceback."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(MetricsHandler):
    access: Access | None
    timeout = 5

    def do_GET(self) -> None:
        if self.access is None or self.access.allows(self.headers.get("Authorization", "")):
            super().do_GET()
        else:
            self.send_error(HTTPStatus.UNAUTHORIZED)

"""What every call passes through: the token, readiness, limits on streams, status codes and counts."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from prometheus_client import CollectorRegistry, Counter

from epinav.core.errors import AccessDeniedError, EpinavError, UnavailableError, WarmingUpError
from epinav.rpc.status import CODES, ERROR_KEY

from .access import Access
from .logs import log
from .service import Service
from .workers import Places


class Guard(grpc.ServerInterceptor):
    """Health checks pass untouched, since probes carry no token. Reflection needs only the token."""

    def __init__(self, service: Service, access: Access | None, registry: CollectorRegistry) -> None:
        self.ready, self.draining = threading.Event(), threading.Event()
        self._access, self._streams = access, Places(service.streams, "streams already, which is its --max-streams")
        self._requests = Counter(
            "epinav_requests", "Calls, and messages of streams", ["method", "code"], registry=registry
        )
        for method in service.descriptor.methods:  # a series must exist before its first rise can be seen
            for code in {grpc.StatusCode.OK, *CODES.values()}:
                self._requests.labels(method.name, code.name)

    def intercept_service(self, continuation: Callable[[Any], Any], details: Any) -> Any:
        handler, path = continuation(details), details.method
        if handler is None or path.startswith("/grpc.health."):
            return handler
        method, token = path.rpartition("/")[2], dict(details.invocation_metadata).get("authorization", "")
        if self._access is not None and not self._access.allows(token):
            return self._refusing(method, AccessDeniedError("authorization must be 'Bearer ' and the server's token"))
        if not path.startswith("/epinav."):
            return handler
        if not self.ready.is_set():
            return self._refusing(method, WarmingUpError("warming up"))
        codecs = (handler.request_deserializer, handler.response_serializer)
        if handler.request_streaming:
            return grpc.stream_stream_rpc_method_handler(self._streaming(method, handler.stream_stream), *codecs)
        return grpc.unary_unary_rpc_method_handler(self._unary(method, handler.unary_unary), *codecs)

    def _refusing(self, method: str, error: EpinavError) -> Any:
        def refuse(_: Any, context: grpc.ServicerContext) -> None:
            with self._answering_errors(method, context):
                raise error

        return grpc.stream_unary_rpc_method_handler(refuse)  # this kind runs before any request is read

    def _unary(self, method: str, behaviour: Callable[..., Any]) -> Callable[..., Any]:
        def call(request: Any, context: grpc.ServicerContext) -> Any:
            with self._answering_errors(method, context):
                response = behaviour(request, context)
            self._requests.labels(method, "OK").inc()
            return response

        return call

    def _streaming(self, method: str, behaviour: Callable[..., Any]) -> Callable[..., Any]:
        def call(requests: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            answered = self._requests.labels(method, "OK")
            with self._answering_errors(method, context), self._streams:
                for response in behaviour(self._until_draining(requests), context):
                    answered.inc()
                    yield response

        return call

    def _until_draining(self, requests: Iterator[Any]) -> Iterator[Any]:
        for request in requests:
            if self.draining.is_set():
                raise UnavailableError("shutting down")
            yield request

    @contextmanager
    def _answering_errors(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        try:
            yield
            return
        except grpc.RpcError:  # the caller has gone
            raise
        except EpinavError as refusal:
            error = refusal
            if not isinstance(error, UnavailableError):  # those come in floods, and are counted
                log("refused", logging.WARNING, method=method, peer=context.peer(), reason=str(error)[:500])
        except Exception:
            log("failed", logging.ERROR, method=method)
            error = EpinavError("internal error: see the server's log")
        code = CODES[type(error)]
        self._requests.labels(method, code.name).inc()
        context.set_trailing_metadata(((ERROR_KEY, type(error).__name__),))
        context.abort(code, str(error)[:500])

"""Errors as gRPC status codes, and back."""

from typing import Any

from grpc import StatusCode

from epinav.core import errors

ERROR_KEY = "epinav-error"
"""Trailing metadata that names the error's class, since one code can have several causes."""

CODES: dict[type[errors.EpinavError], StatusCode] = {
    errors.InputError: StatusCode.INVALID_ARGUMENT,
    errors.ModelMismatchError: StatusCode.FAILED_PRECONDITION,
    errors.StaleBeliefError: StatusCode.FAILED_PRECONDITION,
    errors.NotFoundError: StatusCode.NOT_FOUND,
    errors.AccessDeniedError: StatusCode.UNAUTHENTICATED,
    errors.RobotTakenError: StatusCode.ALREADY_EXISTS,
    errors.SupersededError: StatusCode.ABORTED,
    errors.UnavailableError: StatusCode.UNAVAILABLE,
    errors.WarmingUpError: StatusCode.UNAVAILABLE,
    errors.OverloadedError: StatusCode.RESOURCE_EXHAUSTED,
    errors.EpinavError: StatusCode.INTERNAL,
}
_BY_NAME = {kind.__name__: kind for kind in CODES}
# What gRPC itself answers. From it, RESOURCE_EXHAUSTED means an oversized message, which no retry cures.
_FROM_TRANSPORT = {
    StatusCode.UNAVAILABLE: errors.UnavailableError,
    StatusCode.DEADLINE_EXCEEDED: errors.UnavailableError,
    StatusCode.CANCELLED: errors.UnavailableError,
    StatusCode.RESOURCE_EXHAUSTED: errors.InputError,
    StatusCode.UNIMPLEMENTED: errors.InputError,
}


def error_of(failure: Any, server: str) -> errors.EpinavError:
    """The error that a `grpc.RpcError` stands for. `UnavailableError` is the only kind worth retrying."""
    named = _BY_NAME.get(dict(failure.trailing_metadata() or ()).get(ERROR_KEY, ""))
    if named is not None:
        return named(f"{server}: {failure.details()}")
    code, details = failure.code(), failure.details()
    if code is StatusCode.UNAVAILABLE:  # gRPC's own words differ with every attempt
        details = _why_unreachable(details)
    elif code in (StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED):
        details = "no answer in time"
    return _FROM_TRANSPORT.get(code, errors.EpinavError)(f"{server}: {details}")


def _why_unreachable(details: str) -> str:
    if any(words in details for words in ("andshake", "peer certificate", "Hostname Verification")):
        return "the TLS handshake failed; check the certificate and the host's name"
    if "failed to connect" in details and "Socket closed" in details:
        return "hangs up at once, as a server that needs credentials does"
    return "cannot be reached"

"""Services in this process, on real sockets."""

from contextlib import contextmanager

import grpc
import pytest

from epinav_services.common.server import Server
from epinav_services.common.settings import Settings


@contextmanager
def serving(name, warm=True, **settings):
    with Server(name, Settings(**settings)) as server:
        server.address = f"127.0.0.1:{server.port}"
        if warm:
            server.warm_up()
        yield server


def channel_to(server):
    return grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)])


def status_of(call):
    """The code's name and the message of a raw call that must fail."""
    with pytest.raises(grpc.RpcError) as caught:
        call()
    return caught.value.code().name, caught.value.details()


def assert_refused(call, code, field):
    got_code, message = status_of(call)
    assert (got_code, field in message) == (code, True), message

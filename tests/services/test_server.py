"""What every server does, whichever service it hosts."""

import json
import select
import signal
import socket
import ssl
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack

import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from epinav.client import CostmapClient, Extent, FilterClient, Frame, PerceptionClient, PlannerClient
from epinav.core.errors import AccessDeniedError, EpinavError, InputError, UnavailableError
from epinav.models.folder import Model
from epinav.v1 import info_pb2, info_pb2_grpc, perception_pb2, perception_pb2_grpc
from epinav_services.common.certificates import ensure_credentials
from support.command_line import refusal, run
from support.programs import ROOT, ServiceProcess, eventually, free_port
from support.scenes import GATE, HOVERING
from support.servers import assert_refused, channel_to, serving

BLACK = Frame(0.0, 0, np.zeros((96, 128, 3), np.uint8))
EXTENT = Extent((-10.0, -5.0), 0.5, 20, 20)


def health_of(server):
    answer = health_pb2_grpc.HealthStub(channel_to(server)).Check(health_pb2.HealthCheckRequest(), timeout=5)
    return answer.ServingStatus.Name(answer.status)


def container_health(server):
    return subprocess.run([sys.executable, ROOT / "deploy/healthcheck.py", str(server.metrics.port)]).returncode


def fetch(url, context=None, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    return opener.open(urllib.request.Request(url, headers=headers), timeout=5).read().decode()


def test_it_is_not_serving_until_warm():
    with serving("costmap", warm=False) as server:
        assert health_of(server) == "NOT_SERVING"
        info = info_pb2_grpc.InfoServiceStub(channel_to(server)).GetInfo
        assert_refused(lambda: info(info_pb2.GetInfoRequest()), "UNAVAILABLE", "warming up")
        assert container_health(server) == 1
        threading.Timer(0.3, server.warm_up).start()
        info = CostmapClient(server.address).info(timeout_s=180)  # a first warm-up compiles
        assert info.service == "costmap", "a client retries until then"
        eventually(lambda: health_of(server) == "SERVING")
        assert container_health(server) == 0


def test_a_second_server_on_a_port_exits_and_names_it():
    with serving("costmap") as first:
        command = [sys.executable, "-m", "epinav", "serve", "costmap", "--port", str(first.port), "--metrics-port", "0"]
        second = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert second.returncode == 1
    (line,) = second.stderr.splitlines()
    assert first.address in line


def test_a_proxy_setting_does_not_capture_calls(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent, serving("costmap") as server:
        for name in ("http_proxy", "https_proxy", "grpc_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{silent.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert CostmapClient(server.address).info().service == "costmap"


def test_a_client_says_when_an_address_serves_something_else():
    with serving("costmap") as server, pytest.raises(InputError, match="serves costmap"):
        PlannerClient(server.address).info()


def test_keepalive_frees_the_stream_of_a_vanished_client():
    vanished = threading.Event()

    def relay(listener, server):
        with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", server.port)) as far:
            while not vanished.is_set():
                for source in select.select([near, far], [], [], 0.02)[0]:
                    (far if source is near else near).sendall(source.recv(1 << 16))
            eventually(lambda: robots() == 0)

    def robots():
        return server.registry.get_sample_value("epinav_robots")

    with serving("filter", keepalive_s=0.3) as server, socket.create_server(("127.0.0.1", 0)) as listener:
        relaying = threading.Thread(target=relay, args=(listener, server))
        relaying.start()
        with FilterClient("r1", [GATE], HOVERING, f"127.0.0.1:{listener.getsockname()[1]}"):
            threading.Event().wait(1.5)
            assert robots() == 1, "an idle client that answers pings stays"
            vanished.set()
            eventually(lambda: robots() == 0, timeout_s=10)
            relaying.join()


def test_streams_are_bounded_and_health_still_answers():
    with serving("perception") as server, ExitStack() as stack:
        for _ in range(server.service.streams):
            stack.enter_context(PerceptionClient(server.address)).perceive(BLACK)
        perceive = perception_pb2_grpc.PerceptionServiceStub(channel_to(server)).Perceive
        assert_refused(
            lambda: next(perceive(iter([perception_pb2.PerceiveRequest()]))), "RESOURCE_EXHAUSTED", "streams"
        )
        assert health_of(server) == "SERVING"


def test_a_bug_is_logged_and_its_traceback_stays_on_the_server(monkeypatch, caplog):
    monkeypatch.setattr("epinav_services.costmap.service.position_sd_slice", lambda *_: 1 / 0)
    with serving("costmap") as server, pytest.raises(EpinavError, match="internal error") as caught:
        CostmapClient(server.address).slice([GATE], EXTENT)
    assert "ZeroDivisionError" in caplog.text
    assert "ivision" not in str(caught.value)


def test_sigterm_lets_a_call_finish_and_the_log_is_json(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    monkeypatch.setenv("EPINAV_MODEL", "full")
    with ServiceProcess("costmap", tmp_path).ready() as service, CostmapClient(service.address, timeout_s=30) as client:
        model_hash = client.info().model_hash
        threading.Timer(0.15, service.process.send_signal, [signal.SIGTERM]).start()
        assert np.isfinite(client.slice([GATE], Extent((-9.0, -3.0), 0.01, 600, 600)).values).any()
        assert service.process.wait(30) == 0
    lines = {line["event"]: line for line in map(json.loads, service.log.read_text().splitlines())}
    assert list(lines) == ["listening", "ready", "draining", "stopped"]
    assert (lines["ready"]["math_threads"], lines["ready"]["model_hash"]) == (1, model_hash)
    assert model_hash == Model("full").hash


def test_metrics_bind_where_the_service_does():
    with serving("costmap") as server:
        assert server.metrics.socket.getsockname()[0] == "127.0.0.1"
        assert "epinav_ready 1.0" in fetch(f"http://127.0.0.1:{server.metrics.port}/metrics")
        for port in (server.port, server.metrics.port):
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.2", port), timeout=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("planner --host 0.0.0.0", "needs TLS and a token"),
        ("planner --host ::", "needs TLS and a token"),
        ("planner --host somewhere", "IP address"),
        ("planner --credentials nowhere", "nowhere"),
        ("planner --open-as robots:7453", "with no port"),
        ("planner --port 70000", "65536"),
        ("planner --require-cuda", "only perception"),
        ("filter --redis-url secret", "redis://HOST:PORT"),
        ("planer", "perception, filter, planner"),
    ],
)
def test_unsafe_or_wrong_settings_are_refused(capsys, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("epinav_services.common.logs.log_as_json", lambda _: None)
    assert cause in refusal(capsys, "serve", *arguments.split(), "--check")


def test_requiring_cuda_fails_clearly_without_it(monkeypatch):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(EpinavError, match="CUDA is required"), serving("perception", require_cuda=True):
        pass


def test_credentials_guard_calls_and_metrics(tmp_path):
    (server_folder, robot), (_, stranger) = (ensure_credentials(tmp_path / name, "base.example") for name in "ab")
    with serving("costmap", credentials=server_folder) as server:
        assert CostmapClient(server.address, robot).info().service == "costmap"
        with pytest.raises(UnavailableError):
            CostmapClient(server.address, timeout_s=0.3).info()
        with pytest.raises(UnavailableError, match="certificate"):
            CostmapClient(server.address, stranger, timeout_s=0.5).info()
        (stranger / "certificate.pem").write_bytes((robot / "certificate.pem").read_bytes())
        with pytest.raises(AccessDeniedError, match="authorization"):
            CostmapClient(server.address, stranger).slice([GATE], EXTENT)
        assert (
            server.registry.get_sample_value("epinav_requests_total", {"method": "GetSlice", "code": "UNAUTHENTICATED"})
            == 1
        )

        url, trusting = (
            f"https://127.0.0.1:{server.metrics.port}",
            ssl.create_default_context(cafile=robot / "certificate.pem"),
        )
        with pytest.raises(urllib.error.HTTPError, match="401"):
            fetch(url, trusting)
        assert "epinav_ready" in fetch(url, trusting, Authorization=f"Bearer {(robot / 'token').read_text().strip()}")


def test_credentials_are_private_and_never_replaced(capsys, tmp_path):
    run(capsys, "credentials", "192.0.2.7", "--out", tmp_path)
    files = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    assert sorted(path.name for path in (tmp_path / "robot").iterdir()) == ["certificate.pem", "token"]
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    run(capsys, "credentials", "192.0.2.7", "--out", tmp_path)
    assert "not made for other.example" in refusal(capsys, "credentials", "other.example", "--out", tmp_path)
    assert files == {path: path.read_bytes() for path in files}


def test_a_missing_service_is_named():
    with pytest.raises(UnavailableError, match=r"planner at 127.0.0.1:\d+: cannot be reached"):
        PlannerClient(f"127.0.0.1:{free_port()}", timeout_s=0.3).info()

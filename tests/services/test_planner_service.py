import dataclasses
import json
import re
import runpy
import shlex
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from epinav.client import Belief, PlannerClient, PlanStatus, Sensing, Vehicle
from epinav.core.errors import InputError, ModelMismatchError, StaleBeliefError
from epinav.planning import descent
from epinav.rpc.plans import write_request
from epinav.v1 import planner_pb2, planner_pb2_grpc
from support.programs import ROOT, eventually, program
from support.scenes import approach
from support.servers import assert_refused, channel_to, serving, status_of


@pytest.fixture
def client(planner_server):
    with PlannerClient(planner_server.address, timeout_s=30) as client:
        yield client


@pytest.fixture
def raw_plan(planner_server):
    return planner_pb2_grpc.PlannerServiceStub(channel_to(planner_server)).Plan


@pytest.fixture
def endless(monkeypatch):
    """Makes the descent run until it is told to stop. Holds an event for each time it began and ended."""
    began, ended = threading.Event(), threading.Event()

    def descend(objective, variables, iterations, should_stop):
        if objective.belief is None:
            return descent.descend(objective, variables, iterations, should_stop)
        began.set()
        eventually(should_stop)
        ended.set()
        return variables

    monkeypatch.setattr("epinav.planning.planner.descend", descend)
    return began, ended


def test_a_remote_plan_is_the_local_one(client, planner):
    first = planner.plan(approach())
    request = approach(
        vehicle=Vehicle(mass_kg=1.2, drag_per_s=0.0),
        sensing=Sensing(20, 5),
        start_delay_s=0.1,
        previous=first.trajectory,
    )
    remote, local = client.plan(request), planner.plan(request)
    for name in ("stamps_s", "states", "accelerations_mps2", "controls"):
        assert np.array_equal(getattr(remote.trajectory, name), getattr(local.trajectory, name))
    assert np.array_equal(remote.goal_covariances, local.goal_covariances)
    assert (remote.status, remote.model_hash, remote.validity_s) == (local.status, local.model_hash, local.validity_s)
    assert min(remote.solve_s, remote.queue_s) > 0


@pytest.mark.parametrize("stamp_s", [12.5, -3600.0, time.time() + 3600], ids=["boot", "negative", "an hour off"])
def test_a_plan_is_on_the_callers_clock(client, stamp_s):
    plan = client.plan(approach(belief=Belief.at_rest([-9, 0, 2], stamp_s=stamp_s)), now_s=stamp_s + 0.1)
    assert (plan.status, plan.belief_stamp_s, plan.validity_s[0]) == (PlanStatus.OK, stamp_s, stamp_s)
    assert 2 < plan.validity_s[1] - stamp_s < 10


def test_eight_simultaneous_plans_equal_the_serial_ones(client, planner):
    requests = [approach((-9, left_m, 2)) for left_m in np.linspace(-3, 3, 8)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(client.plan, requests))
    for request, plan in zip(requests, together, strict=True):
        assert np.array_equal(plan.trajectory.states, planner.plan(request).trajectory.states)


def test_an_infeasible_request_spoils_nothing(client):
    refused = client.plan(approach(goals=(dataclasses.replace(approach().goals[0], opening_m=(0.3, 0.3)),)))
    assert (refused.status, refused.trajectory) == (PlanStatus.INFEASIBLE, None)
    assert client.submit(approach()).poll(wait=True).status is PlanStatus.OK


@pytest.mark.parametrize(
    ("spoil", "code", "field"),
    [
        (lambda m: setattr(m.belief.position_m, "x", np.nan), "INVALID_ARGUMENT", "belief.position_m"),
        (lambda m: m.belief.covariance.pop(), "INVALID_ARGUMENT", "belief.covariance"),
        (lambda m: m.belief.covariance.__setitem__(0, -1.0), "INVALID_ARGUMENT", "belief.covariance"),
        (lambda m: m.belief.ClearField("attitude"), "INVALID_ARGUMENT", "belief.attitude"),
        (lambda m: m.ClearField("belief"), "INVALID_ARGUMENT", "belief"),
        (lambda m: m.previous.stamps_s.extend([0, 1]), "INVALID_ARGUMENT", "previous"),
        (lambda m: m.landmarks.extend([m.landmarks[0]] * 1000), "INVALID_ARGUMENT", "landmarks"),
        (lambda m: setattr(m, "method", 9), "INVALID_ARGUMENT", "method"),
        (lambda m: setattr(m, "now_s", 3.0), "FAILED_PRECONDITION", "belief.stamp_s"),
        (lambda m: setattr(m, "model_hash", "other"), "FAILED_PRECONDITION", "model_hash"),
    ],
)
def test_a_bad_request_gets_its_code_and_the_service_carries_on(raw_plan, spoil, code, field):
    message = write_request(approach())
    spoil(message)
    assert_refused(lambda: raw_plan(message), code, field)
    assert raw_plan(write_request(approach())).trajectory.stamps_s


def test_the_client_raises_typed_errors_and_retries_none(client, planner_server):
    def refusals():
        labels = {"method": "Plan", "code": "FAILED_PRECONDITION"}
        return planner_server.registry.get_sample_value("epinav_requests_total", labels)

    before = refusals()
    with pytest.raises(StaleBeliefError):
        client.plan(approach(), now_s=1.0)
    with pytest.raises(ModelMismatchError):
        PlannerClient(planner_server.address, model_hash="other").submit(approach()).poll(wait=True)
    with pytest.raises(InputError, match=r"belief.covariance must have shape \(9, 9\)"):
        client.plan(approach(belief=dataclasses.replace(approach().belief, covariance=np.eye(6))))
    assert refusals() == before + 2


def test_a_cancelled_call_stops_the_solver(raw_plan, endless):
    began, ended = endless
    call = raw_plan.future(write_request(approach()), timeout=50)
    assert began.wait(10)
    assert not ended.is_set()
    call.cancel()
    assert ended.wait(5)


def test_a_call_with_no_deadline_gets_the_servers(monkeypatch, planner_server, raw_plan, endless):
    monkeypatch.setattr(
        planner_server.service, "settings", dataclasses.replace(planner_server.service.settings, deadline_s=0.2)
    )
    response = raw_plan(write_request(approach()))
    assert response.status == planner_pb2.PLAN_STATUS_DEADLINE
    assert response.trajectory.stamps_s


def test_a_saturated_planner_refuses_at_once_and_stays_healthy(planner_server, raw_plan, endless):
    calls = [raw_plan.future(write_request(approach()), timeout=50) for _ in range(30)]
    eventually(lambda: sum(call.done() for call in calls) == 30 - 9)
    assert {status_of(call.result)[0] for call in calls if call.done()} == {"RESOURCE_EXHAUSTED"}
    health = health_pb2_grpc.HealthStub(channel_to(planner_server)).Check(health_pb2.HealthCheckRequest(), timeout=5)
    assert health.status == health.SERVING
    for call in calls:
        call.cancel()


def test_a_waiting_client_outlasts_a_restart():
    with serving("planner") as first:
        client = PlannerClient(first.address, timeout_s=30)
        client.plan(approach())
    pending = client.submit(approach())
    with serving("planner", port=first.port):
        assert pending.poll(wait=True).status is PlanStatus.OK


def test_the_python_example(planner_server, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["plan.py", planner_server.address])
    runpy.run_path(str(ROOT / "examples" / "plan.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith("ok")


def test_the_grpcurl_example_of_the_docs(planner_server):
    (command,) = re.findall(r"^grpcurl -plaintext -d.*?/Plan$", (ROOT / "docs" / "client.md").read_text(), re.M | re.S)
    arguments = shlex.split(command.replace("\\\n", "").replace("127.0.0.1:7453", planner_server.address))
    printed = subprocess.run([program("grpcurl"), *arguments[1:]], capture_output=True, check=True).stdout
    assert json.loads(printed)["status"] == "PLAN_STATUS_OK"

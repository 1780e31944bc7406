import dataclasses

import numpy as np
import pytest

from epinav.client import PlannerClient
from epinav.core.box import MAX_BOXES, Box
from epinav.core.errors import InputError
from epinav.core.plan import PlanRequest, PlanStatus
from epinav.planning.planner import Planner
from epinav.rpc import plans
from epinav.v1 import planner_pb2_grpc
from support.servers import assert_refused, channel_to, serving
from support.worlds import in_flight, patch_model, random_world

ROOM = Box((-9, -9, 0), (9, 9, 4))


@pytest.fixture(scope="module")
def users_model(tmp_path_factory):
    ranges, blind = {"x": (-25, 25), "y": (-25, 25)}, {"x": (-3, 3), "y": (-3, 3)}
    return patch_model(tmp_path_factory.mktemp("model"), ranges, blind)


@pytest.fixture(scope="module")
def server(users_model):
    with serving("planner", model=str(users_model.folder)) as server:
        yield server


@pytest.fixture
def client(server):
    with PlannerClient(server.address, timeout_s=30) as client:
        yield client


def test_a_remote_route_is_the_local_one(client, users_model):
    planner, first = Planner(users_model), random_world("clutter", 2)
    request = in_flight(first, client.submit(first).poll(wait=True).trajectory, 0.3)
    remote, local = client.plan(request), planner.plan(request)
    assert (remote.status, remote.model_hash) == (local.status, users_model.hash)
    assert np.array_equal(remote.trajectory.states, local.trajectory.states)
    assert np.array_equal(remote.goal_covariances, local.goal_covariances)


def test_a_closed_way_and_a_bad_box_are_told_over_the_wire(client, server):
    request = PlanRequest.between((-5, 0, 2), (5, 0, 2), bounds=ROOM, keep_out=(Box((0, -9, 0), (0, 9, 4)),))
    plan = client.plan(request)
    assert (plan.status, "no way to goals[0]" in plan.detail) == (PlanStatus.INFEASIBLE, True)
    with pytest.raises(InputError, match=r"inside keep_out\[0\]"):
        client.plan(dataclasses.replace(request, keep_out=(ROOM,)))
    with pytest.raises(InputError, match="keep_out may hold"):
        client.plan(dataclasses.replace(request, keep_out=request.keep_out * (MAX_BOXES + 1)))
    message = plans.write_request(request)
    message.keep_out[0].ClearField("upper_m")
    raw_plan = planner_pb2_grpc.PlannerServiceStub(channel_to(server)).Plan
    assert_refused(lambda: raw_plan(message), "INVALID_ARGUMENT", "keep_out[0].upper_m is required")


def test_a_plan_from_a_server_that_ignores_boxes_is_refused(client, monkeypatch):
    def as_it_used_to(plan):
        response = plans.write_plan(plan)
        response.ClearField("heeds_boxes")
        return response

    monkeypatch.setattr("epinav_services.planner.solver.write_plan", as_it_used_to)
    assert client.plan(PlanRequest.between((-5, 0, 2), (5, 0, 2))).status is PlanStatus.OK
    with pytest.raises(InputError, match="too old"):
        client.plan(PlanRequest.between((-5, 0, 2), (5, 0, 2), bounds=ROOM))

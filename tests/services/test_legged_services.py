from contextlib import ExitStack

import numpy as np
import pytest

from epinav.client import CostmapClient, CostSettings, Grid, InputError, Journey, PlannerClient, WalkScenario
from epinav.core.errors import ModelMismatchError, NotFoundError
from epinav.planning.mppi import Mppi
from epinav.rpc import grids
from epinav.runs.remote_walk import remote_walk_parts
from epinav.runs.services import Services
from epinav.runs.walk import Walk
from epinav.runs.walk_setup import WalkSetup, local_walk_parts
from epinav.terrain.costmap import Costmap
from epinav.terrain.model import FootholdModel
from epinav.v1 import costmap_pb2, costmap_pb2_grpc, sim_bridge_pb2, sim_bridge_pb2_grpc
from epinav_services.common.recent import Recent
from support.servers import assert_refused, channel_to, serving
from support.terrain import level


@pytest.fixture(scope="module")
def servers(planner_server):
    with ExitStack() as stack:
        yield {"planner": planner_server} | {
            name: stack.enter_context(serving(name)) for name in ("costmap", "sim_bridge")
        }


def services_of(servers):
    return Services({name: server.address for name, server in servers.items()})


def test_a_walk_across_the_services_is_the_local_walk_and_shows_in_metrics(servers):
    setup = WalkSetup(WalkScenario(seed=2))
    with remote_walk_parts(setup, services_of(servers)) as parts:
        remote = Walk(setup, parts).run()
    local = Walk(setup, local_walk_parts(setup)).run()
    assert np.array_equal(*([tick.truth.pose for tick in result.ticks] for result in (remote, local)))
    assert remote.summary.feasibility_error_m == local.summary.feasibility_error_m
    metric = servers["sim_bridge"].registry.get_sample_value
    assert sum(metric("epinav_walks_total", {"outcome": outcome}) for outcome in ("reached", "fell", "stuck")) == 1
    assert metric("epinav_walk_walked_meters") == local.summary.path_length_m


def test_another_foothold_model_is_refused(servers):
    with pytest.raises(ModelMismatchError, match="--foothold-model"), ExitStack() as stack:
        stack.enter_context(remote_walk_parts(WalkSetup(model=FootholdModel("flat")), services_of(servers)))


def test_a_patch_taken_by_one_replica_shows_in_anothers_costs(redis_server):
    ground, patch = level(120, 160), Grid(level(4, 4, origin_m=(2.0, 1.0)).extent, np.full((4, 4), 0.3))
    with ExitStack() as stack:
        replicas = [stack.enter_context(serving("costmap", redis_url=redis_server.url)) for _ in range(2)]
        first, second = (stack.enter_context(CostmapClient(server.address)) for server in replicas)
        map_id = first.put_elevation(ground)
        request = costmap_pb2.GetCostsRequest(map_id=map_id, settings={"commands": [{"forward_mps": 0.5}]})
        get_costs = costmap_pb2_grpc.CostmapServiceStub(stack.enter_context(channel_to(replicas[1]))).GetCosts
        assert get_costs(request).cells_computed == 120 * 160
        first.patch_elevation(map_id, patch)
        assert 0 < get_costs(request).cells_computed < 120 * 160 / 5
        ground.values[20:24, 40:44] = 0.3
        assert np.allclose(second.costs(map_id, CostSettings())[1]["cost"], Costmap(ground).layers.cost, atol=1e-3)
        with pytest.raises(NotFoundError):
            first.patch_elevation("gone", patch)


def test_layers_too_large_for_one_message_come_in_few(servers, monkeypatch):
    ground, settings, calls = level(), CostSettings(quick=True), []
    ground.values[:, 50] = 0.06
    monkeypatch.setattr(grids, "_ROOM_BYTES", 40 * ground.values.size)
    with CostmapClient(servers["costmap"].address) as client:
        costs = client.costs
        monkeypatch.setattr(client, "costs", lambda *given: calls.append(given) or costs(*given))
        layers = client.layers(ground, settings)
    assert len(calls) == 4
    for name, values in Costmap(ground, settings).layers.arrays.items():
        assert np.array_equal(layers.arrays[name], values), name


def test_a_planner_that_lost_the_journey_is_sent_it_again(servers, monkeypatch):
    journey, pose = Journey(level().extent, np.zeros((2, 8, 60, 100), np.float32), np.array([4.0, 2.0])), np.ones(3)
    with PlannerClient(servers["planner"].address) as planner:
        leader = planner.lead(journey)
        first = leader.plan(pose)
        monkeypatch.setattr(servers["planner"].service, "_journeys", Recent(1, 1))
        assert np.array_equal(
            leader.plan(pose, first.commands, 5).poses, Mppi(journey).plan(pose, first.commands, 5).poses
        )
        with pytest.raises(InputError, match="off the map"):
            planner.lead(Journey(journey.extent, journey.cost, np.array([9.0, 9.0]))).plan(pose)
        with pytest.raises(InputError, match="no NaN"):
            planner.lead(Journey(journey.extent, journey.cost * np.nan, journey.goal_m)).plan(pose)


def test_bad_requests_are_refused_by_field(servers):
    extent, settings = {"resolution_m": 0.1, "rows": 2, "columns": 2}, {"commands": [{}]}
    good = {"extent": extent, "heights_m": bytes(16)}
    with channel_to(servers["costmap"]) as channel:
        for fields, cause in [
            ({"elevation": good}, "settings"),
            ({"settings": settings}, "map_id or elevation"),
            ({"settings": settings, "elevation": good | {"heights_m": bytes(3)}}, "16 bytes"),
            ({"settings": settings, "elevation": good | {"heights_m": b"\xff" * 16}}, "no known height"),
            ({"settings": settings, "elevation": {"extent": extent | {"rows": 300_000}}}, "500,000"),
            ({"settings": settings, "elevation": good, "layers": ["colour"]}, "unknown layer"),
            ({"settings": settings | {"robot": {"max_step_m": 15}}, "elevation": good}, "max_step_m"),
        ]:
            request, call = costmap_pb2.GetCostsRequest(**fields), costmap_pb2_grpc.CostmapServiceStub(channel).GetCosts
            assert_refused(lambda call=call, request=request: call(request), "INVALID_ARGUMENT", cause)
    with channel_to(servers["sim_bridge"]) as channel:
        early = sim_bridge_pb2.WalkRequest(scenario={"terrain": "flat"}, command={})
        walk = sim_bridge_pb2_grpc.SimBridgeServiceStub(channel).Walk
        assert_refused(lambda: list(walk(iter([early]))), "INVALID_ARGUMENT", "start must come")


def test_the_cache_is_bounded_by_count_and_size():
    cache = Recent(3, 100)
    for key in "abc":
        cache.put(key, key, 30)
    cache.get("a")
    cache.put("d", "d", 1)
    assert [cache.get(key) for key in "bcda"] == [None, "c", "d", "a"]
    cache.put("e", "e", 70)
    assert [cache.get(key) for key in "cdae"] == [None, None, "a", "e"]

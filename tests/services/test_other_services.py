"""Perception, costmap and sim_bridge."""

import numpy as np
import pytest
import redis

from epinav.client import CostmapClient, Extent, Frame, PerceptionClient, SimBridgeClient
from epinav.core.errors import InputError, NotFoundError, UnavailableError
from epinav.core.scenario import Fault, Scenario
from epinav.core.track import Track
from epinav.core.vehicle import Command
from epinav.models.field_slice import position_sd_slice
from epinav.perception.perceiver import Perceiver
from epinav.sim.gate_views import examples
from epinav.sim.simulator import Simulator
from epinav.v1 import costmap_pb2, costmap_pb2_grpc, perception_pb2, perception_pb2_grpc
from support.scenes import GATE
from support.servers import assert_refused, channel_to, serving

EXTENT = Extent((-18.0, -14.0), 0.5, 56, 40)


def test_perception_refuses_wrong_frames_and_carries_on(model):
    frame = Frame(1.5, 7, examples(seed=1).frames[6])
    with serving("perception") as server, PerceptionClient(server.address, patience_s=0) as client:
        for pixels in (
            np.zeros((1080, 1920, 3), np.uint8),
            np.zeros((4000, 4000, 3), np.uint8),
            np.zeros((96, 128, 3)),
        ):
            with pytest.raises(InputError, match=r"frame\.pixels"):
                client.perceive(Frame(0.0, 0, pixels))
        assert np.array_equal(client.perceive(frame).pose, Perceiver(model).perceive(frame).pose)

        def send(**fields):
            request = perception_pb2.PerceiveRequest(frame={"width_px": 128, "height_px": 96, "channels": 3, **fields})
            return next(perception_pb2_grpc.PerceptionServiceStub(channel_to(server)).Perceive(iter([request])))

        assert_refused(lambda: send(stamp_s=np.nan), "INVALID_ARGUMENT", "frame.stamp_s")
        assert_refused(lambda: send(pixels=b"short"), "INVALID_ARGUMENT", "frame.pixels")
        assert_refused(lambda: send(pixels=bytes(33 << 20)), "RESOURCE_EXHAUSTED", "larger than max")
        assert send(pixels=frame.pixels.tobytes()).sighting.model_hash == model.hash


def test_a_slice_is_the_local_one(model):
    with serving("costmap") as server, CostmapClient(server.address) as client:
        remote = client.slice(client.put_map([GATE]), EXTENT, height_m=2.5)
        with pytest.raises(NotFoundError, match="map_id"):
            client.slice("unknown", EXTENT)
    assert np.array_equal(remote.values, position_sd_slice(model, [GATE], EXTENT, 2.5).values, equal_nan=True)
    assert np.nanmean(remote.values[32:]) > 5 * np.nanmean(remote.values[:24]), "rows run along y, and the left is dark"


def test_16_mb_make_the_round_trip_and_more_than_the_cap_is_not_retried():
    with serving("costmap") as server, CostmapClient(server.address, timeout_s=30) as client:
        assert client.slice([GATE], Extent((-500.0, -500.0), 0.5, 2048, 2048)).values.nbytes == 16 << 20
        with pytest.raises(InputError, match=r"extent\.rows"):
            client.slice([GATE], Extent((0.0, 0.0), 0.1, 4000, 4000))
        with pytest.raises(InputError, match="larger than max"):
            client.slice("x" * (33 << 20), EXTENT)
        labels = {"method": "GetSlice", "code": "INVALID_ARGUMENT"}
        assert server.registry.get_sample_value("epinav_requests_total", labels) == 1


def test_a_slice_stops_at_the_default_deadline():
    with serving("costmap", deadline_s=0.05) as server:
        extent = {"origin_x_m": -9, "origin_y_m": -3, "resolution_m": 0.003, "rows": 2000, "columns": 2000}
        request = costmap_pb2.GetSliceRequest(landmarks=[{"position_m": {}}], extent=extent)
        assert_refused(
            lambda: costmap_pb2_grpc.CostmapServiceStub(channel_to(server)).GetSlice(request), "UNAVAILABLE", "deadline"
        )


def test_maps_outlive_the_service_in_redis_and_expire(redis_server):
    store = redis.from_url(redis_server.url)
    with serving("costmap", redis_url=redis_server.url) as server:
        map_id = CostmapClient(server.address).put_map([GATE])
    with serving("costmap", redis_url=redis_server.url) as server, CostmapClient(server.address, timeout_s=1) as client:
        store.expire(f"epinav:map:{map_id}", 100)
        client.slice(map_id, EXTENT)
        assert store.ttl(f"epinav:map:{map_id}") > 86_000, "use renews it"
        store.client_kill_filter(_type="normal", skipme=True)  # as Redis does to an idle connection
        client.slice(map_id, EXTENT)
        assert (
            server.registry.get_sample_value("epinav_requests_total", {"method": "GetSlice", "code": "UNAVAILABLE"})
            == 0
        )
        redis_server.kill()
        with pytest.raises(UnavailableError, match="Redis"):
            client.slice(map_id, EXTENT)
        assert client.slice([GATE], EXTENT).extent == EXTENT


def test_the_bridge_is_the_local_simulator():
    scenario = Scenario(Track((GATE,)), seed=3, faults=(Fault.parse("fog@0.1+1"),))
    local, command = Simulator(scenario), Command(10.0, np.array([0.1, 0.2, 0.3]))
    with serving("sim_bridge") as server, SimBridgeClient(scenario, server.address) as remote:
        for _ in range(9):
            got, expected = remote.step(command), local.step(command)
        assert np.array_equal(got.frames[0].pixels, expected.frames[0].pixels)
        assert np.array_equal(remote.truth().state, local.truth().state)
        with pytest.raises(InputError, match=r"command\.thrust_n"):
            remote.step(Command(np.nan, np.zeros(3)))

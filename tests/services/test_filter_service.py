import dataclasses
import queue

import numpy as np
import pytest
import redis

from epinav.client import FilterClient, Gate
from epinav.core.errors import InputError, ModelMismatchError, RobotTakenError, UnavailableError
from epinav.filtering.filter import Filter
from epinav.rpc.sensing import write_fix, write_motion, write_sighting
from epinav.rpc.values import write_belief
from epinav.v1 import checkpoint_pb2, filter_pb2, filter_pb2_grpc
from support.programs import ServiceProcess, eventually
from support.scenes import GATE, HOVERING, fix, sighting, still
from support.servers import assert_refused, channel_to, serving

MAP = [Gate(GATE.position_m + 0.1, 0.02, position_sd_m=0.15, yaw_sd_rad=0.05)]


def batch(model, tick):
    """A tick of readings, with frames that arrive late."""
    rng, now_s = np.random.default_rng(tick), tick / 50
    fixes = [fix(now_s, offset_m=rng.normal(0, 0.05, 3))] * (tick % 5 == 0)
    return [still(now_s)], fixes, [sighting(model, now_s - 0.045, error=rng.normal(0, 3e-4, 6))] * (tick % 2)


def fly_both(model, client, local, ticks):
    for tick in ticks:
        remote, expected = client.update(*batch(model, tick)), local.update(*batch(model, tick))
    return remote, expected


def assert_equal(remote, expected):
    assert np.array_equal(remote.belief.position_m, expected.belief.position_m)
    assert np.array_equal(remote.belief.covariance, expected.belief.covariance)
    assert np.array_equal(remote.landmarks, expected.landmarks)
    assert remote.outcomes == expected.outcomes


def checkpoint(redis_server):
    return checkpoint_pb2.Checkpoint.FromString(redis.from_url(redis_server.url).get("epinav:filter:r1") or b"")


def raw_stream(server, **changes):
    """A function that sends one request and returns its answer. The opening has been sent."""
    requests = queue.SimpleQueue()
    call = filter_pb2_grpc.FilterServiceStub(channel_to(server)).Track(iter(requests.get, None), timeout=30)

    def exchange(**fields):
        requests.put(filter_pb2.TrackRequest(**fields))
        return next(call)

    exchange(opening={"robot_id": "r1", "owner": "the owner", "start": write_belief(HOVERING), **changes})
    exchange.close = call.cancel
    return exchange


def test_a_killed_filter_resumes_exactly(model, redis_server, tmp_path):
    with (
        ServiceProcess("filter", tmp_path, "--redis-url", redis_server.url).ready() as service,
        FilterClient("r1", MAP, HOVERING, service.address, patience_s=60) as client,
    ):
        local = Filter(model, MAP, HOVERING)
        assert_equal(*fly_both(model, client, local, range(1, 100)))
        eventually(lambda: checkpoint(redis_server).sequence > 60)
        assert 0 < redis.from_url(redis_server.url).ttl("epinav:filter:r1") <= 3600
        fly_both(model, client, local, range(100, 110))
        service.kill()
        service.start()
        assert_equal(*fly_both(model, client, local, range(110, 112)))
        assert checkpoint(redis_server).epoch == 2


def test_an_impatient_client_fails_at_once_then_catches_up(model):
    local, ticks = Filter(model, MAP, HOVERING), iter(range(1, 10_000))

    def step():
        tick = next(ticks)
        expected = local.update(*batch(model, tick))
        try:
            return client.update(*batch(model, tick)), expected
        except UnavailableError:
            return None

    with serving("filter") as first:
        client = FilterClient("r1", MAP, HOVERING, first.address, patience_s=0)
        assert all(step() for _ in range(50))
        first._guard.draining.set()
        assert not step()
    assert not any(step() for _ in range(100))
    with serving("filter", port=first.port), client:
        remote, expected = eventually(step)
    assert remote.belief.stamp_s == expected.belief.stamp_s
    assert np.allclose(remote.belief.position_m, expected.belief.position_m, atol=0.03), "it had only a belief to go on"


def test_without_redis_it_goes_on_and_says_so(model, redis_server):
    ticks = iter(range(1, 10_000))

    def degraded():
        return client.update(*batch(model, next(ticks))).degraded

    with (
        serving("filter", redis_url=redis_server.url) as server,
        FilterClient("r1", MAP, HOVERING, server.address) as client,
    ):
        assert not degraded()
        redis_server.kill()
        assert "Redis is unavailable" in eventually(degraded)
        assert server.registry.get_sample_value("epinav_store_up") == 0
        with FilterClient("r2", MAP, HOVERING, server.address) as newcomer:
            assert "Redis" in newcomer.update([still(0.02)]).degraded
        redis_server.start()
        eventually(lambda: not degraded())
        assert checkpoint(redis_server).epoch == 1


@pytest.mark.parametrize("shared", [False, True], ids=["one filter", "two filters on one Redis"])
def test_an_id_belongs_to_one_robot_at_a_time(request, shared):
    url = request.getfixturevalue("redis_server").url if shared else None
    with serving("filter", redis_url=url) as first, serving("filter", redis_url=url) as second:
        other = second if shared else first
        with FilterClient("r1", MAP, HOVERING, first.address) as holder:
            assert_refused(lambda: raw_stream(other), "ALREADY_EXISTS", "robot_id")
            with pytest.raises(RobotTakenError):
                FilterClient("r1", MAP, HOVERING, other.address)
            assert holder.update([still(0.02)]).belief.stamp_s == 0.02
        with FilterClient("r1", MAP, HOVERING, other.address) as heir:
            assert heir.update().belief.stamp_s == 0, "it inherits nothing"


@pytest.mark.parametrize("shared", [False, True], ids=["one filter", "two filters on one Redis"])
def test_an_older_epoch_is_refused(request, shared):
    url = request.getfixturevalue("redis_server").url if shared else None
    with serving("filter", redis_url=url) as first, serving("filter", redis_url=url) as second:
        older, newer = raw_stream(first), raw_stream(second if shared else first)
        assert_refused(lambda: eventually(lambda: not older()), "ABORTED", "epoch 1")
        assert newer().epoch == 2
        newer.close()


def test_a_repeated_batch_is_applied_once():
    with serving("filter") as server:
        exchange, batches = raw_stream(server), [{"sequence": 1, "fixes": [write_fix(fix(0.1))]}]
        assert exchange(batches=batches).belief == exchange(batches=batches).belief
        exchange.close()


def test_bad_readings_get_their_codes(model):
    seen = sighting(model, 0.1)
    cases = [
        ({"fixes": [write_fix(fix(0.1, offset_m=(np.nan, 0, 0)))]}, "INVALID_ARGUMENT", "fix.position_m"),
        ({"motions": [{"stamp_s": 0.1}]}, "INVALID_ARGUMENT", "motion.source"),
        ({"motions": [write_motion(still(0.1))] * 2001}, "INVALID_ARGUMENT", "2000 readings"),
        (
            {"sightings": [write_sighting(dataclasses.replace(seen, pose=np.zeros(2)))]},
            "INVALID_ARGUMENT",
            "sighting.pose",
        ),
        (
            {"sightings": [write_sighting(dataclasses.replace(seen, model_hash="x"))]},
            "FAILED_PRECONDITION",
            "model_hash",
        ),
    ]
    with serving("filter") as server:
        for readings, code, field in cases:
            assert_refused(lambda r=readings: raw_stream(server)(batches=[{"sequence": 1, **r}]), code, field)
        assert_refused(lambda: raw_stream(server, robot_id="a b"), "INVALID_ARGUMENT", "robot_id")
        assert_refused(lambda: raw_stream(server, noise_model="os:system"), "INVALID_ARGUMENT", "calibrated")
        with pytest.raises(ModelMismatchError):
            FilterClient("r1", MAP, HOVERING, server.address, model_hash="other")


def test_a_client_carries_on_after_a_refused_batch(model):
    with serving("filter") as server, FilterClient("r1", MAP, HOVERING, server.address, patience_s=0) as client:
        local = Filter(model, MAP, HOVERING)
        fly_both(model, client, local, range(1, 5))
        with pytest.raises(InputError, match=r"fix\.position_m"):
            client.update(fixes=[fix(0.09, offset_m=(np.nan, 0, 0))])
        assert_equal(*fly_both(model, client, local, range(5, 8)))

"""Replicas share robots out, and a robot moves on from one that is full, dead or cut off."""

import signal
import time
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pytest

from epinav.client import CostmapClient, Extent, FilterClient, Frame, PerceptionClient
from epinav.core.errors import InputError, UnavailableError
from epinav.filtering.filter import Filter
from epinav_services.common.certificates import ensure_credentials
from support.programs import Redis, eventually, free_port
from support.relay import Relay
from support.scenes import GATE, HOVERING, fix, sighting, still
from support.servers import serving

BLACK = Frame(0.0, 0, np.zeros((96, 128, 3), np.uint8))


def robots_on(server):
    return server.registry.get_sample_value("epinav_robots")


def assert_flies_as(local, client, model, ticks):
    for tick in ticks:
        readings = [still(tick / 50)], [fix(tick / 50)] * (tick % 5 == 0), [sighting(model, tick / 50, error=1e-4)]
        remote, expected = client.update(*readings).belief, local.update(*readings).belief
        assert remote.stamp_s == expected.stamp_s
        assert np.array_equal(remote.covariance, expected.covariance)


@pytest.fixture
def store(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture
def filters(store):
    with serving("filter", redis_url=store.url) as first, serving("filter", redis_url=store.url) as second:
        yield first, second


def test_clients_spread_over_replicas_and_pass_a_dead_one():
    with serving("costmap") as first, serving("costmap", model="full") as second:
        hashes, addresses = Counter(), f"{first.address}, 127.0.0.1:{free_port()},{second.address}"
        for _ in range(30):
            with CostmapClient(addresses) as client:
                hashes[client.info().model_hash] += 1
                assert client.info().model_hash == client.info().model_hash, "it keeps to one"
    assert len(hashes) == 2
    with pytest.raises(InputError, match="commas between"):
        CostmapClient(f"{first.address},")


def test_a_full_replica_passes_robots_on():
    with ExitStack() as stack:
        replicas = [stack.enter_context(serving("perception", max_streams=2)) for _ in range(3)]
        addresses = ",".join(replica.address for replica in replicas)
        for _ in range(6):
            stack.enter_context(PerceptionClient(addresses)).perceive(BLACK)
        with pytest.raises(UnavailableError, match="2 streams already"):
            stack.enter_context(PerceptionClient(addresses, patience_s=0.3)).perceive(BLACK)


def test_a_robot_cut_off_from_its_filter_resumes_exactly_on_another(model, filters):
    with ExitStack() as stack:
        relays = [stack.enter_context(Relay(server.port)) for server in filters]
        addresses, local = ",".join(relay.address for relay in relays), Filter(model, [GATE], HOVERING)
        client = stack.enter_context(FilterClient("r1", [GATE], HOVERING, addresses, timeout_s=1, patience_s=30))
        assert_flies_as(local, client, model, range(1, 60))
        time.sleep(0.6)  # for a checkpoint
        used = [robots_on(server) for server in filters].index(1)
        relays[used].cut()
        assert_flies_as(local, client, model, range(60, 70))
        assert robots_on(filters[1 - used]) == 1


def test_a_robot_outlasts_its_own_opening_that_arrives_late(model, filters):
    with FilterClient("r1", [GATE], HOVERING, filters[0].address) as client:
        local = Filter(model, [GATE], HOVERING)
        assert_flies_as(local, client, model, range(1, 5))
        late = client._open()
        assert_flies_as(local, client, model, range(5, 10))
        late.close()


def test_robots_start_while_redis_hangs(filters, store):
    store.process.send_signal(signal.SIGSTOP)
    with ExitStack() as stack:
        for number in range(3):
            client = stack.enter_context(FilterClient(f"r{number}", [GATE], HOVERING, filters[0].address))
            assert "Redis is unavailable" in client.update([still(0.02)]).degraded
        store.process.send_signal(signal.SIGCONT)
        eventually(lambda: not client.update().degraded)


def test_a_link_that_was_cut_is_replaced(monkeypatch):
    monkeypatch.setattr("epinav.client.replicas._YOUNG_S", 0.2)
    with serving("costmap") as server, Relay(server.port, delay_s=0.1) as relay, CostmapClient(relay.address) as client:
        map_id = client.put_map([GATE])
        relay.cut()
        with pytest.raises(UnavailableError, match="no answer in time"):
            client.info(timeout_s=0.3)
        assert np.isfinite(client.slice(map_id, Extent((-8.0, -2.0), 1.0, 4, 4)).values).any()


def test_one_certificate_covers_every_service_of_a_cluster(tmp_path, monkeypatch):
    server_folder, robot = ensure_credentials(tmp_path, "*.epinav.svc")
    with serving("costmap", credentials=server_folder) as server:
        options, name = "epinav.client.base._CHANNEL_OPTIONS", "grpc.ssl_target_name_override"
        monkeypatch.setattr(options, {name: "costmap.epinav.svc", "grpc.enable_http_proxy": 0})
        assert CostmapClient(server.address, robot).info().service == "costmap"
        monkeypatch.setattr(options, {name: "costmap.other.svc", "grpc.enable_http_proxy": 0})
        with pytest.raises(UnavailableError, match="certificate"):
            CostmapClient(server.address, robot).info(1)

"""The planner with a process for each core."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from epinav.client import PlannerClient, PlanStatus
from epinav.core.errors import InputError, UnavailableError
from epinav.rpc.plans import write_request
from epinav.v1 import planner_pb2
from epinav_services.common.cores import usable_cores
from support.programs import eventually
from support.scenes import approach
from support.servers import serving


@pytest.fixture(scope="module")
def server():
    with serving("planner", workers=2) as server:
        yield server
        family = psutil.Process(server.service._pool._parent.pid).children()
    eventually(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))


@pytest.fixture
def client(server):
    with PlannerClient(server.address, timeout_s=60) as client:
        yield client


def solvers(server):
    """The last is the next to be used."""
    return [psutil.Process(copy.pid) for copy in server.service._pool._idle]


def test_plans_made_side_by_side_equal_the_local_ones(client, planner):
    requests = [approach((-9, left_m, 2)) for left_m in np.linspace(-3, 3, 6)]
    with ThreadPoolExecutor(6) as threads:
        for request, plan in zip(requests, threads.map(client.plan, requests), strict=True):
            assert np.array_equal(plan.trajectory.states, planner.plan(request).trajectory.states)
    with pytest.raises(InputError, match="goals"):
        client.plan(dataclasses.replace(approach(), goals=()))


def test_one_solver_plans_while_another_is_held_up_and_a_dead_one_is_replaced(server, client):
    held = solvers(server)[-1]
    held.suspend()
    pending = client.submit(approach())
    eventually(lambda: len(solvers(server)) == 1)
    assert client.plan(approach()).status is PlanStatus.OK
    assert pending.poll() is None
    held.kill()
    assert pending.poll(wait=True).status is PlanStatus.OK
    assert len(solvers(server)) == 2
    assert held not in solvers(server)


def test_a_solver_is_told_to_stop_and_is_killed_if_it_does_not(server, monkeypatch):
    def in_a_moment():
        held.resume()
        return True

    pool, request = server.service._pool, write_request(approach(caution_s=5.0))
    (held := solvers(server)[-1]).suspend()
    assert pool.solve(request, in_a_moment).status == planner_pb2.PLAN_STATUS_DEADLINE
    assert pool.solve(request, lambda: False).status == planner_pb2.PLAN_STATUS_OK
    monkeypatch.setattr("epinav_services.planner.solver_pool._STUCK_S", 0.1)
    held.suspend()
    with pytest.raises(UnavailableError, match="solver was lost"):
        pool.solve(request, lambda: True)
    assert pool.solve(request, lambda: False).status == planner_pb2.PLAN_STATUS_OK


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
    ],
)
def test_a_containers_quota_bounds_the_cores(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert usable_cores(tmp_path) == cores

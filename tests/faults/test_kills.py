"""The short version of `benchmarks.faults` and of `benchmarks.fleet`'s overload."""

import asyncio

import pytest

from benchmarks.faults import kill_at_random
from benchmarks.fleet_crew import Crew
from benchmarks.fleet_load import Load
from benchmarks.fleet_stack import record, running
from epinav.core.scenario import Scenario
from epinav.runs.setup import RaceSetup
from support.programs import eventually
from support.scenes import first_gates


@pytest.fixture(scope="module")
def flight(model):
    return record(RaceSetup(Scenario(first_gates(2), laps=1), model))


@pytest.fixture(scope="module")
def stack():
    with running({"perception": 1, "filter": 2, "costmap": 1}, "--max-streams", 2) as stack:
        yield stack


def test_random_kills_lose_nothing(stack, flight):
    crew = Crew(stack, flight)
    with crew.working((crew.keep_flying, 0), (crew.keep_mapping, 0.2)):
        eventually(lambda: crew.counts["beliefs"] > 20)
        kill_at_random(stack, kills=3, seed=0, longest_gap_s=0.5)
        (store,) = stack.processes["redis"]
        store.kill()
        store.start()
    crew.audit()
    assert crew.counts["maps"] > 0
    assert not any(crew.counts[what] for what in ("maps lost", "beliefs that went back", "errors that reached a user"))
    assert crew.worst_drift_m < 0.2


def test_three_times_too_many_robots_are_refused_and_the_rest_served(stack, flight):
    times = asyncio.run(Load(stack, flight).robots(6, seconds=3))
    assert times.answered
    assert len(times.refused) >= 4
    assert max(times.health) < float("inf")

"""A race, and its parts in process and through the services."""

import dataclasses
import itertools
import pickle
from functools import cache, partial
from pathlib import Path

from benchmarks.performance.case import SEED, Case, Command, address

_FLIGHT = Path("flight.pickle")


def _race(*options):
    return Command(lambda laps: ["race", "--laps", laps, "--seed", SEED, "--out", "run", "--overwrite", *options])


def _remote_race(laps):
    services = [f"--service={name}={address(name)}" for name in _SERVICES]
    return _race("--remote", *services).arguments(laps)


@cache
def _flown():
    from benchmarks.fleet_stack import record
    from epinav.core.scenario import Scenario
    from epinav.models.folder import Model
    from epinav.runs.setup import RaceSetup
    from epinav.sim.random_tracks import random_track

    flight = record(RaceSetup(Scenario(random_track(SEED), 1, SEED), Model()))
    return flight.setup.map.gates, flight.setup.start, list(map(tuple, flight.steps)), flight.requests


def _write_flight(_, folder):
    (folder / _FLIGHT).write_bytes(pickle.dumps(_flown()))


def _flight(copies):
    """A generated lap, on a map with further copies of its gates out of sight."""
    import numpy as np

    gates, start, steps, requests = pickle.loads(_FLIGHT.read_bytes())
    gates = tuple(
        dataclasses.replace(gate, position_m=gate.position_m + np.array([300.0 * copy, 0, 0]))
        for copy in range(copies)
        for gate in gates
    )
    return gates, start, steps, [dataclasses.replace(each, landmarks=gates, frames=gates) for each in requests]


def _each(call, items):
    items = itertools.cycle(items)
    return lambda: call(next(items))


def _frames_to_beliefs(steps, perceive, kalman):
    return _each(lambda step: kalman.update(step[1], step[2], [perceive(step[0])]), steps)


def _local_beliefs(copies, noise="calibrated"):
    from epinav.filtering.filter import Filter
    from epinav.models.folder import Model
    from epinav.perception.perceiver import Perceiver
    from epinav.runs.noise_choice import built_in_noise

    model, (gates, start, steps, _) = Model(), _flight(copies)
    kalman = Filter(model, gates, start, noise=built_in_noise(noise, model))
    return _frames_to_beliefs(steps, Perceiver(model).perceive, kalman)


def _remote_beliefs(copies):
    import secrets

    from epinav.client import FilterClient, PerceptionClient

    gates, start, steps, _ = _flight(copies)
    kalman = FilterClient(secrets.token_hex(4), gates, start, address("filter"))
    return _frames_to_beliefs(steps, PerceptionClient(address("perception")).perceive, kalman)


def _local_plans(copies):
    from epinav.models.folder import Model
    from epinav.planning.planner import Planner

    return _each(Planner(Model()).plan, _flight(copies)[3])


def _remote_plans(copies):
    from epinav.client import PlannerClient

    return _each(PlannerClient(address("planner")).plan, _flight(copies)[3])


def _paper_plans(copies):
    """Ten of its 300 iterations, since a whole plan takes minutes."""
    from epinav.models.folder import Model
    from epinav.planning.planner import Planner
    from epinav.runs.local import paper_planner

    return _each(paper_planner("paper:10", Planner(Model())).plan, _flight(copies)[3])


def _slices(side, remote):
    from epinav.core.grid import Extent

    gates, extent = _flight(1)[0], Extent((-40.0, -40.0), 80 / side, side, side)
    if remote:
        from epinav.client import CostmapClient

        client = CostmapClient(address("costmap"))
        return lambda: client.slice(client.put_map(gates), extent)
    from epinav.models.field_slice import position_sd_slice
    from epinav.models.folder import Model

    return partial(position_sd_slice, Model(), gates, extent)


_SERVICES = ("perception", "filter", "planner", "costmap", "sim_bridge")
_LAPS, _MAPS = {"1 lap": 1, "10 laps": 10}, {"12 gates": 1, "120 gates": 10}
_SLICES = {"100 x 100": 100, "316 x 316": 316}
CASES = [
    Case(
        "`epinav --help`",
        {"": None},
        Command(lambda _: ["--help"]),
        {"importing Typer": lambda _: lambda: __import__("typer")},
    ),
    Case("`epinav race`", {"1 lap": 1}, _race(), {"`--filter paper`": _race("--filter", "paper")}),
    Case("`epinav race`, longer", {"10 laps": 10}, _race()),
    Case("`epinav race --remote`", _LAPS, Command(_remote_race), {"in process": _race()}, needs=_SERVICES),
    Case(
        "`Perceiver.perceive`, `Filter.update`",
        _MAPS,
        _local_beliefs,
        {"the paper's filter": partial(_local_beliefs, noise="paper")},
        _write_flight,
    ),
    Case(
        "`Perceive` and `Track` RPCs",
        _MAPS,
        _remote_beliefs,
        {"in process": _local_beliefs},
        _write_flight,
        _SERVICES[:2],
    ),
    Case("`Planner.plan`", _MAPS, _local_plans, {"10 of the paper's 300 iterations": _paper_plans}, _write_flight),
    Case("`Plan` RPC", _MAPS, _remote_plans, {"in process": _local_plans}, _write_flight, ["planner"]),
    Case(
        "`PutMap` and `GetSlice` RPCs",
        _SLICES,
        partial(_slices, remote=True),
        {"in process": partial(_slices, remote=False)},
        _write_flight,
        ["costmap"],
    ),
]

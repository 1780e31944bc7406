"""Campaigns, routes, AirSim, and the sim bridge's simulators and recordings."""

import itertools
import json
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.performance.case import SEED, Case, Command, address

_FLIGHT = ["fly", "--gates", "4"]
_FRAMES = {"128 x 96": (128, 96), "640 x 480": (640, 480)}
_BOXES, _GATES = {"20 boxes": 20, "200 boxes": 200}, {"12 gates": 12, "120 gates": 120}
_CELL_M = 0.25


def one_command_each(runs):
    for seed in range(SEED, SEED + runs):
        subprocess.run([sys.executable, "-m", "epinav", *_FLIGHT, "--seed", str(seed), "--out", str(seed)], check=True)
    return bool


def among_pillars(count):
    """Five requests to cross a hall that has a pillar for every 25 square metres."""
    import numpy as np

    from epinav.client import Box, PlanRequest, Sensing

    rng, half_m = np.random.default_rng(SEED), (25 * count) ** 0.5 / 2
    ends_m, hall = [(-half_m - 3, 0, 2), (half_m + 3, 0, 2)], Box((-half_m - 5, -half_m, 0), (half_m + 5, half_m, 4))
    for _ in range(5):
        draws = rng.uniform((-half_m, -half_m, 0.5, 0.5, 0), (half_m, half_m, 2.5, 2.5, np.pi), (count, 5))
        pillars = tuple(Box.around((x, y, 2), (length, width, 4), yaw) for x, y, length, width, yaw in draws)
        yield PlanRequest.between(*ends_m, bounds=hall, keep_out=pillars, sensing=Sensing(fix_hz=10))


def planning(plan, count):
    requests = itertools.cycle(among_pillars(count))
    return lambda: plan(next(requests)).trajectory.stamps_s


def route_in_process(count):
    from epinav.models.folder import Model
    from epinav.planning.planner import Planner

    return planning(Planner(Model()).plan, count)


def route_by_rpc(count):
    from epinav.client import PlannerClient

    return planning(PlannerClient(address("planner")).plan, count)


def way_on_a_grid(count):
    """A level polyline, with no timing, limits or covariance."""
    import numpy as np
    from scipy.sparse import coo_array, csgraph

    def search(request):
        lower_m, upper_m = np.array(request.bounds.lower_m), np.array(request.bounds.upper_m)
        axes_m = [np.arange(lower_m[axis], upper_m[axis], _CELL_M) for axis in (0, 1)]
        cells_m = np.stack(np.meshgrid(*axes_m, 2.0, indexing="ij"), -1)[:, :, 0]
        is_free = np.ones(cells_m.shape[:2], bool)
        for box in request.keep_out:
            near = tuple(slice(max(i - 12, 0), i + 12) for i in ((box.centre_m - lower_m)[:2] / _CELL_M).astype(int))
            is_free[near] &= box.distance_m(cells_m[near]) > request.vehicle.radius_m + 0.2
        nodes, edges = np.where(is_free, np.arange(is_free.size).reshape(is_free.shape), -1), []
        for x, y in ((0, 1), (1, -1), (1, 0), (1, 1)):
            here, there = nodes[1:-1, 1:-1], np.roll(nodes, (-x, -y), (0, 1))[1:-1, 1:-1]
            joined = (here >= 0) & (there >= 0)
            edges.append((np.full(joined.sum(), np.hypot(x, y)), here[joined], there[joined]))
        lengths, *ends = map(np.concatenate, zip(*edges, strict=True))
        start = nodes[tuple(((request.belief.position_m - lower_m)[:2] / _CELL_M).astype(int))]
        return csgraph.dijkstra(coo_array((lengths, ends), (nodes.size,) * 2), False, start, return_predecessors=True)

    requests = itertools.cycle(among_pillars(count))
    return lambda: search(next(requests))


@contextmanager
def serving(folder, name, *options):
    from tests.support.programs import ServiceProcess

    with ServiceProcess(name, folder, *options).ready() as server:
        (folder / f"{name}.address").write_text(server.address)
        yield


def airsim_with_camera(size, folder):
    from epinav.core.airsim_settings import camera_entry
    from epinav.core.camera import Camera

    settings = {"Vehicles": {"Drone": {"Cameras": {"0": camera_entry(Camera(*size))}}}}
    (folder / "settings.json").write_text(json.dumps(settings))
    return serving(folder, "airsim", "--settings", "settings.json")


def write_track(gates, folder):
    (folder / "track.csv").write_text("x,y,z,yaw\n" + "".join(f"{8 * n},{n % 3},2,0\n" for n in range(gates)))


def airsim_with_track(_, folder):
    return serving(folder, "airsim", "--track", "track.csv")


def five_ticks(open_world, size, **scenario):
    import numpy as np

    from epinav.core.camera import Camera
    from epinav.core.scenario import Scenario
    from epinav.core.vehicle import Command as Thrust
    from epinav.formats.track_file import read_track

    world = open_world(Scenario(read_track(), seed=SEED, camera=Camera(*size), **scenario))
    return lambda: [world.step(Thrust(9.82, np.zeros(3))) for _ in range(5)]


def ticks_by_adapter(size):
    from epinav.core.sim_address import AIRSIM_VEHICLE
    from epinav.sim.airsim.world import AirSimWorld

    def open_world(scenario):
        return AirSimWorld(scenario.airsim, scenario, AIRSIM_VEHICLE)

    return five_ticks(open_world, size, sim=f"airsim://{address('airsim')}")


def official_client():
    import airsim

    host, port = address("airsim").split(":")
    return airsim, airsim.MultirotorClient(host, int(port))


def ticks_by_official_client(_):
    """The adapter has left the level paused, with its gates."""
    import numpy as np

    airsim, client = official_client()

    def ticks():
        for _ in range(5):
            client.moveByAngleRatesThrottleAsync(0, 0, 0, 0.5875, 0.25)
            client.simContinueForTime(0.02)
            client.getImuData(), client.simGetGroundTruthKinematics(), client.simGetCollisionInfo()
        (image,) = client.simGetImages([airsim.ImageRequest("0", airsim.ImageType.Scene, False, False)])
        return np.frombuffer(image.image_data_uint8, np.uint8).reshape(image.height, -1, 3)[..., ::-1].copy()

    return ticks


def gates_by_adapter(_):
    from epinav.core.sim_address import AirSimAddress
    from epinav.sim.airsim.level import level_track

    return partial(level_track, AirSimAddress.parse(f"airsim://{address('airsim')}"))


def gates_by_rpc(_):
    from epinav.client.sim_bridge import LevelClient

    return partial(LevelClient(address("sim_bridge")).track, f"airsim://{address('airsim')}")


def gates_by_official_client(_):
    client = official_client()[1]
    return lambda: [
        (client.simGetObjectPose(n), client.simGetObjectScale(n)) for n in client.simListSceneObjects("Gate.*")
    ]


def ticks_by_rpc(size):
    from epinav.client import SimBridgeClient

    return five_ticks(partial(SimBridgeClient, address=address("sim_bridge")), size)


def ticks_in_process(size):
    from epinav.sim.simulator import Simulator

    return five_ticks(Simulator, size)


def one_step(open_world, cells):
    import numpy as np

    from epinav.core.grid import Extent, Grid
    from epinav.core.walk import WalkScenario

    heights_m = np.random.default_rng(SEED).normal(0, 0.002, (cells, cells)).astype(np.float32)
    world = open_world(WalkScenario(Grid(Extent((-5.0, -5.0), 0.05, cells, cells), heights_m), SEED))
    world.place(np.zeros(3))
    return partial(world.step, np.array([0.4, 0, 0.4]))


def step_by_rpc(cells):
    from epinav.client import QuadrupedClient

    return one_step(partial(QuadrupedClient, address=address("sim_bridge")), cells)


def step_in_process(cells):
    from epinav.sim.legged.world import LeggedWorld

    return one_step(LeggedWorld, cells)


def write_race(gates, folder):
    write_track(gates, folder)
    line = ["race", "--track", "track.csv", "--laps", "1", "--seed", str(SEED), "--out", "race"]
    subprocess.run([sys.executable, "-m", "epinav", *line], cwd=folder, check=True, capture_output=True)


def recording_by_rpc(_):
    from epinav.client import SourceClient

    def watch():
        with SourceClient("race", address("sim_bridge")) as source:
            return sum(len(feed.states) for feed in source)

    return watch


def recording_in_process(_):
    from epinav.formats.playback import play

    return lambda: sum(len(feed.states) for feed in play(Path("race")))


CASES = [
    Case(
        "`epinav campaign`, flights of 4 gates",
        {"1 run": 1, "10 runs": 10},
        Command(lambda runs: ["campaign", *_FLIGHT, "--seeds", runs]),
        {"a shell loop of `epinav fly`": one_command_each},
    ),
    Case(
        "`epinav campaign --bare`, the same",
        {"1 run": 1, "10 runs": 10},
        Command(lambda runs: ["campaign", *_FLIGHT, "--seeds", runs, "--bare"]),
    ),
    Case("`Planner.plan`, a route", _BOXES, route_in_process, {"SciPy's Dijkstra, a polyline alone": way_on_a_grid}),
    Case("`Plan` RPC, a route", _BOXES, route_by_rpc, {"in process": route_in_process}, needs=["planner"]),
    Case(
        "`epinav serve airsim --check`",
        _GATES,
        Command(lambda _: ["serve", "airsim", "--track", "track.csv", "--check"]),
        inputs=write_track,
    ),
    Case(
        "AirSim adapter and server, 5 ticks and a frame",
        _FRAMES,
        ticks_by_adapter,
        {"`airsim` 1.8.1": ticks_by_official_client},
        around=airsim_with_camera,
    ),
    Case(
        "AirSim's gates, `level_track`",
        _GATES,
        gates_by_adapter,
        {"`airsim` 1.8.1": gates_by_official_client},
        inputs=write_track,
        around=airsim_with_track,
    ),
    Case(
        "`FindGates` RPC",
        _GATES,
        gates_by_rpc,
        {"in process": gates_by_adapter},
        inputs=write_track,
        needs=["sim_bridge"],
        around=airsim_with_track,
    ),
    Case(
        "`Fly` RPC, 5 ticks and 3 frames",
        {"128 x 96": (128, 96), "408 x 306": (408, 306)},
        ticks_by_rpc,
        {"in process": ticks_in_process},
        needs=["sim_bridge"],
    ),
    Case(
        "`Walk` RPC, a step of 0.1 s",
        {"200 x 200 cells": 200, "632 x 632 cells": 632},
        step_by_rpc,
        {"in process": step_in_process},
        needs=["sim_bridge"],
    ),
    Case(
        "`Watch` RPC, a whole recording",
        {"A race of 2 gates": 2, "A race of 20 gates": 20},
        recording_by_rpc,
        {"in process": recording_in_process},
        inputs=write_race,
        around=lambda _, folder: serving(folder, "sim_bridge", "--replay", "race"),
    ),
]

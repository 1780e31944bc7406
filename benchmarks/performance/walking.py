"""Legged robots: costmap, walk, their Python entry points, and the RPCs of terrain and steps."""

import itertools
from functools import partial

from benchmarks.performance.case import SEED, Case, Command, address

MAPS = {"200 x 200": 200, "632 x 632": 632}
WALKS = {"4 m": 4, "40 m": 40}
_WALKED = ("costmap", "planner", "sim_bridge")
_SCALE = ("--resolution", 0.05)


def write_maps(side, folder):
    """Two surveys of courses laid side by side. The first is also saved as an image."""
    import numpy as np
    from PIL import Image

    from epinav.core.grid import Extent, Grid
    from epinav.sim.legged.course import course
    from epinav.sim.legged.survey import survey

    heights_m = np.block([[course(SEED + 3 * row + n).ground.values for n in range(3)] for row in range(5)])
    ground, rng = Grid(Extent((0.0, 0.0), 0.05, side, side), heights_m[:side, :side]), np.random.default_rng(SEED)
    surveys = [survey(ground, rng).values for _ in range(2)]
    np.save(folder / "map.npy", surveys[0]), np.save(folder / "again.npy", surveys[1])
    Image.fromarray((np.nan_to_num(surveys[0] + 1) * 65535 / 2).astype(np.uint16)).save(folder / "map.png")


def write_costs(side, folder):
    import numpy as np

    from epinav.core.legged import CostSettings, LeggedRobot
    from epinav.terrain.costmap import Costmap

    write_maps(side, folder)
    np.save(folder / "cost.npy", Costmap(elevation(folder / "map.npy"), CostSettings(LeggedRobot().gaits)).layers.cost)


def write_path(length_m, folder):
    import numpy as np

    from epinav.sim.legged.terrains import patch

    np.save(folder / "map.npy", patch("bumps", 0.05, 60, 20 * (length_m + 2), np.random.default_rng(SEED)))


def elevation(path="map.npy"):
    import numpy as np

    from epinav.core.grid import Extent, Grid

    heights_m = np.load(path)
    return Grid(Extent((0.0, 0.0), 0.05, *heights_m.shape), heights_m)


def by_turns():
    """Maps in which every height differs from the last one's, so that nothing kept can help."""
    return partial(next, itertools.cycle([elevation(), elevation("again.npy")]))


def patches():
    import numpy as np

    from epinav.core.grid import Extent, Grid

    rng = np.random.default_rng(SEED)
    return lambda: Grid(Extent((4.0, 4.0), 0.05, 20, 20), rng.normal(0, 0.01, (20, 20)))


def settings(**options):
    from epinav.core.legged import CostSettings

    return CostSettings(**options)


def model():
    from epinav.terrain.model import FootholdModel

    return FootholdModel()


def plain():
    from benchmarks import plain_walking

    return plain_walking


def costmap_command(*options):
    return Command(lambda _: ["costmap", "map.npy", *_SCALE, "--out", "out/map.yaml", "--overwrite", *options])


def walk_command(*options, remote=False):
    def arguments(length_m):
        services = ["--remote", *(f"--service={name}={address(name)}" for name in _WALKED)] if remote else []
        ends = "--start", 1, 1.5, 0, "--goal", 1 + length_m, 1.5
        return ["walk", "--terrain", "map.npy", *_SCALE, *ends, "--seed", SEED, *services, *options]

    return Command(arguments)


def read_image(_):
    from epinav.formats.elevation_file import MapOptions, read_elevation

    return partial(read_elevation, "map.png", MapOptions(0.05, (-1, 1), unknown_value=0))


def decode_image(_):
    import numpy as np
    from PIL import Image

    return lambda: np.asarray(Image.open("map.png")) * np.float32(2 / 65535) - 1


def whole_costmap(_, **options):
    from epinav.terrain.costmap import Costmap

    return partial(Costmap, elevation(), settings(**options), model())


def torch_sweep(_):
    return partial(plain().TorchEnsemble(model()).sweep, elevation(), settings().commands[0])


def patch_costmap(side):
    kept, patch = whole_costmap(side)(), patches()
    return lambda: kept.patch(patch())


def moving_costmap(_):
    from epinav.terrain.moving_costmap import MovingCostmap

    moving, latest = MovingCostmap(settings(), model()), by_turns()
    return lambda: moving.update(latest())


def predict(count, in_torch=False):
    import numpy as np

    rng, predictor = np.random.default_rng(SEED), plain().TorchEnsemble(model()) if in_torch else model()
    return partial(predictor.predict, rng.normal(0, 0.02, (count, 6, 17)), rng.uniform(0, 0.5, (count, 3)))


def journey():
    """The start, and a journey along the level ground at the map's left side."""
    import numpy as np

    from epinav.core.legged import Journey

    extent = elevation().extent
    return np.array([1.0, 1.0, 1.5]), Journey(extent, np.load("cost.npy"), np.array([1.0, extent.bounds_m[3] - 1]))


def new_mppi(_):
    from epinav.planning.mppi import Mppi

    return partial(Mppi, journey()[1])


def replan(side, remote=False):
    start, way = journey()
    leader = client("Planner").lead(way) if remote else new_mppi(side)()
    return partial(leader.plan, start, leader.plan(start).commands, 1)


def peer_replan(side):
    from benchmarks.peer_mppi import PeerMppi

    return partial(PeerMppi(new_mppi(side)().scene, (0.0, 0.0)).plan, journey()[0])


def client(name):
    import epinav.client

    return getattr(epinav.client, f"{name}Client")(address(name.lower()), timeout_s=60)


def maps_in_memory():
    from epinav_services.common.store import MemoryStore
    from epinav_services.costmap.maps import Maps

    return Maps(MemoryStore())


def patch_stored(maps):
    map_id, patch = maps.put_elevation(elevation()), patches()
    return lambda: maps.patch_elevation(map_id, patch())


def ask_by_turns(method, _):
    ask, latest, chosen = getattr(client("Costmap"), method), by_turns(), settings()
    return lambda: ask(latest(), chosen)


def rpc(name, sizes, remote, local, inputs=write_maps, service="costmap"):
    return Case(f"`{name}` RPC", sizes, remote, {"in process": local}, inputs, [service])


CASES = [
    Case("`epinav costmap`", MAPS, costmap_command(), inputs=write_maps),
    Case("`epinav costmap --quick`", MAPS, costmap_command("--quick"), {"every cell": costmap_command()}, write_maps),
    Case("`epinav walk`", WALKS, walk_command(), {"height variance": walk_command("--cost", "roughness")}, write_path),
    Case(
        "`epinav walk --remote`", WALKS, walk_command(remote=True), {"in process": walk_command()}, write_path, _WALKED
    ),
    Case("`read_elevation`, a PNG", MAPS, read_image, {"Pillow, with no checks": decode_image}, write_maps),
    Case("`Costmap`", MAPS, whole_costmap, {"PyTorch, the model alone": torch_sweep}, write_maps),
    Case("`Costmap`, `quick`", MAPS, partial(whole_costmap, quick=True), {"every cell": whole_costmap}, write_maps),
    Case("`Costmap.patch`, 1 m", MAPS, patch_costmap, {"a new `Costmap`": whole_costmap}, write_maps),
    Case("`MovingCostmap.update`", MAPS, moving_costmap, {"a new `Costmap`": whole_costmap}, write_maps),
    Case(
        "`FootholdModel.predict`",
        {"1,000 scans": 1000, "10,000 scans": 10_000},
        predict,
        {"PyTorch, the model alone": partial(predict, in_torch=True)},
    ),
    Case(
        "`Mppi`, with its guide",
        MAPS,
        new_mppi,
        {"SciPy's Dijkstra alone": lambda _: partial(plain().scipy_cost_to_go, journey()[1])},
        write_costs,
    ),
    Case("`Mppi.plan`", MAPS, replan, {"pytorch-mppi": peer_replan}, write_costs),
    rpc(
        "PutElevation",
        MAPS,
        lambda _: partial(client("Costmap").put_elevation, elevation()),
        lambda _: partial(maps_in_memory().put_elevation, elevation()),
    ),
    rpc("PatchElevation", MAPS, lambda _: patch_stored(client("Costmap")), lambda _: patch_stored(maps_in_memory())),
    rpc("GetCosts", MAPS, partial(ask_by_turns, "costs"), whole_costmap),
    rpc("GetOccupancy", MAPS, partial(ask_by_turns, "occupancy"), moving_costmap),
    rpc("PlanSteps", MAPS, partial(replan, remote=True), replan, write_costs, "planner"),
]

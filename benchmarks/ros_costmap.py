"""Time the costmap node, from a GridMap's publisher to an OccupancyGrid's subscriber. Run it under scripts/with-ros."""

import time

import numpy as np

from benchmarks import common, ros_peer
from benchmarks.px4_laps import served
from benchmarks.terrain_speed import tiled
from epinav.core.grid import Extent, Grid
from epinav.sim.legged.course import course
from epinav.sim.legged.survey import survey

SIDE, MAPS = 200, 60
EVERYWHERE, AHEAD = np.s_[:, :], np.s_[70:130, 110:170]
CASES = {
    "The window moves, and 3 x 3 m is measured again": (AHEAD, False),
    "The window moves, and every height changes": (EVERYWHERE, False),
    "The same, with `every_cell`": (EVERYWHERE, True),
}


def windows(seen: Grid, changed: tuple[slice, slice], rng: np.random.Generator) -> list[Grid]:
    """A cell further along both axes each time, which at 20 Hz is 1.4 m/s."""
    world_m, made = tiled(seen, SIDE + MAPS).values.copy(), []
    for step in range(MAPS):
        heights_m = world_m[step : step + SIDE, step : step + SIDE]
        heights_m[changed] += rng.normal(0, 1e-4, heights_m[changed].shape)
        made.append(Grid(Extent((0.05 * step, 0.05 * step), 0.05, SIDE, SIDE), heights_m.copy()))
    return made


def latencies_s(maps: list[Grid], address: str, every_cell: bool) -> list[float]:
    """Each map is sent when the last one's costs have come, so nothing overlaps."""
    from nav_msgs.msg import OccupancyGrid

    peer, durations_s = ros_peer.Peer(), []
    costs = peer.listen(OccupancyGrid, "terrain_costs", ros_peer.AS_NAV2)
    publish = peer.node.create_publisher(ros_peer.GridMap, "elevation_map", 1).publish
    with ros_peer.node_process(
        "-m", "epinav.ros.costmap", "--ros-args", "-p", f"address:={address}", "-p", f"every_cell:={every_cell}"
    ):
        peer.until(lambda: len(costs) > 15, each=lambda: publish(ros_peer.grid_map(maps[-1], time.time())))
        for elevation in maps:
            message, started_s = ros_peer.grid_map(elevation, time.time()), time.perf_counter()
            publish(message)
            peer.until(lambda message=message: costs[-1].header == message.header)
            durations_s.append(time.perf_counter() - started_s)
    peer.close()
    return durations_s[1:]


def main() -> None:
    options, rows = common.parser_for(__doc__, seeds=1).parse_args(), []
    rng = np.random.default_rng(options.first_seed)
    seen = survey(course(options.first_seed).ground, rng)
    with served("costmap") as addresses:
        for name, (changed, every_cell) in CASES.items():
            durations_s = latencies_s(windows(seen, changed, rng), addresses["costmap"], every_cell)
            median_ms, slow_ms = 1e3 * np.percentile(durations_s, [50, 95])
            rate = {"Rate [Hz]": f"{1 / np.mean(durations_s):.0f}"}
            rows.append(
                {"Between maps": name} | rate | {"Latency, median and 95% [ms]": f"{median_ms:.0f}, {slow_ms:.0f}"}
            )
    common.print_machine()
    common.print_table(rows)


if __name__ == "__main__":
    common.run(main)

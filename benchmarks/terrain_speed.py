"""Time the largest costmap, and MPPI beside pytorch-mppi; measure shared answers. With --data, check real maps."""

import resource
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import common
from epinav.core.grid import Extent, Grid
from epinav.core.legged import HEADINGS_RAD, CostSettings, Journey, LeggedRobot
from epinav.core.scan import take_scans
from epinav.formats.elevation_file import MapOptions, read_elevation
from epinav.formats.nav2_map import occupancy
from epinav.planning.mppi import Mppi
from epinav.sim.legged.course import course
from epinav.sim.legged.survey import survey
from epinav.terrain.costmap import Costmap


def seconds(work: Callable[[], object], times: int) -> float:
    durations_s = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        durations_s.append(time.perf_counter() - started)
    return float(np.median(durations_s))


def tiled(seen: Grid, side: int) -> Grid:
    return Grid(
        Extent((0.0, 0.0), 0.05, side, side), np.tile(seen.values, (side // 140 + 1, side // 240 + 1))[:side, :side]
    )


def largest_map_row(seen: Grid) -> dict[str, object]:
    whole_s = seconds(partial(Costmap, tiled(seen, 2000)), 1)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"Map, eight headings": "2000 x 2000", "Time [s]": f"{whole_s:.1f}", "Peak memory [MB]": f"{peak_mb:.0f}"}


def sharing_rows(maps: Sequence[Grid], name: str) -> Iterator[dict[str, object]]:
    """How far answers that neighbours share are from those of every cell."""
    pairs = [[Costmap(each, CostSettings(quick=quick)).layers for quick in (True, False)] for each in maps]
    measures = {
        "Nav2's grade, of 98": lambda layers: occupancy(layers)[layers.observed],
        "`cost`": lambda layers: layers.cost[np.isfinite(layers.cost)],
        "`uncertainty`": lambda layers: layers.uncertainty[np.isfinite(layers.cost)],
    }
    for what, measure in measures.items():
        shared, exact = (np.concatenate(list(map(measure, side))) for side in zip(*pairs, strict=True))
        gaps = np.abs(shared - exact) if shared.dtype.kind == "i" else 100 * np.abs(shared - exact) / (1 + exact)
        figures = {"Mean": gaps.mean(), "99%": np.quantile(gaps, 0.99), "Most": gaps.max()}
        label = what if shared.dtype.kind == "i" else f"{what}, in % of 1 + its value"
        yield {"Maps": name, "Gap in": label} | {key: f"{value:.3g}" for key, value in figures.items()}


def mppi_rows(seen: Grid) -> list[dict[str, object]]:
    import torch

    from benchmarks.peer_mppi import PeerMppi

    layers = Costmap(seen, CostSettings(LeggedRobot().gaits)).layers
    journey = Journey(seen.extent, layers.cost, np.array([10.0, 0.0]))
    ours, pose = Mppi(journey), np.zeros(3)
    peer, previous = PeerMppi(ours.scene, seen.extent.origin_m), ours.plan(pose).commands
    print(f"The two give one rollout costs that differ by {peer.cost_gap(pose, previous):.1e} of it")
    print(f"The guide, once a journey: {1e3 * seconds(lambda: Mppi(journey), 5):.0f} ms")
    ours_s, peers_s = [], {1: [], 2: []}
    for _ in range(10):
        ours_s.append(seconds(lambda: ours.plan(pose, previous, 1), 10))
        for threads, durations_s in peers_s.items():
            torch.set_num_threads(threads)
            durations_s.append(seconds(lambda: peer.plan(pose), 10))
    best_s = min(peers_s.values(), key=np.median)
    ratio = common.with_interval(lambda a, b: np.median(a) / np.median(b), best_s, ours_s, digits=1)
    times = {"epinav [ms]": f"{1e3 * np.median(ours_s):.2f}", "pytorch-mppi [ms]": f"{1e3 * np.median(best_s):.1f}"}
    return [{"MPPI": "1000 x 56"} | times | {"Ratio": ratio}]


def check_real_maps(folder: Path) -> None:
    ours = Costmap(read_elevation(folder / "elevation_map.bag")).layers.slope_rad.clip(0, 1)
    theirs = 1 - read_elevation(folder / "elevation_map.bag", MapOptions(layer="traversability_slope")).values
    gaps_deg = np.degrees(np.percentile(np.abs(ours - theirs), [50, 90]))
    correlation = np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]
    print(f"Slope against the bag's: correlation {correlation:.3f}; median and 90% gap {gaps_deg.round(2)} degrees")
    stairs = read_elevation(folder / "real_stairs_125cm.png", MapOptions(0.04, (0, 1.25), unknown_value=0))
    common.print_table(list(sharing_rows([stairs], "The real staircase")))
    layers = Costmap(stairs).layers
    # The floor is level to 2 cm, and lower than the first stair.
    floor = layers.observed & (layers.step_m < 0.02) & (stairs.values < 0.45)
    places_m, clear = stairs.extent.centres_m(np.flatnonzero(floor)), []
    for heading_rad in HEADINGS_RAD:
        poses = np.column_stack([places_m, np.full(len(places_m), heading_rad)])
        clear.append((take_scans(Grid(stairs.extent, floor * 1.0), poses)[..., :10] > 0.5).all(axis=(1, 2)))
    unfamiliar, clear = layers.uncertainty[0][:, floor] > 1, np.array(clear)
    print(
        f"The staircase's flat floor: {floor.sum()} cells, of which {layers.obstacle[floor].mean():.1%} are obstacles"
    )
    print(f"{unfamiliar[clear].mean():.1%} of {clear.sum()} poses that see only that floor are unfamiliar,")
    print(f"and {unfamiliar.mean():.1%} of all poses on it, most of which have stairs or clutter within 0.5 m")


def main() -> None:
    options = common.parser_for(__doc__, seeds=10).parse_args()
    courses = [survey(course(seed).ground, np.random.default_rng(seed)) for seed in common.seeds_of(options)]
    common.print_machine()
    common.print_table([largest_map_row(courses[0])])
    common.print_table(mppi_rows(courses[0]))
    common.print_table(list(sharing_rows(courses, f"{len(courses)} courses")))
    if options.data:
        check_real_maps(options.data / "terrain")


if __name__ == "__main__":
    common.run(main)

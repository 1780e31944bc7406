"""The legged paper's Figures 5 to 7: progress over 20 MPPI runs, the sweep of the weight, and the 5 cm board."""

import dataclasses

import numpy as np
from matplotlib.figure import Figure

from benchmarks import common, walkers
from benchmarks.walkers import Walker
from benchmarks.walks import CHOSEN
from epinav.core.geometry import Array
from epinav.core.grid import Extent, Grid
from epinav.core.walk import WalkScenario
from epinav.reports.terrain_plots import draw_costs, draw_heights
from epinav.runs.walk import WalkResult
from epinav.sim.legged.world import LeggedWorld

_WEIGHTS = (0, 0.1, 1, 10)


def path_of(result: WalkResult) -> Array:
    return np.array([tick.truth.pose[:2] for tick in result.ticks]).T


def progress(seed: int, runs: int) -> Figure:
    """One course. Each run starts within 0.2 m of the same place, with its own noise in MPPI and odometry."""
    seen = LeggedWorld(WalkScenario(seed=seed)).elevation
    figure = Figure((14, 6.2), dpi=100, layout="constrained")
    for (above, below), walker in zip(figure.subplots(2, len(CHOSEN), height_ratios=(3, 2)).T, CHOSEN, strict=True):
        starts = np.random.default_rng(seed).uniform(-0.2, 0.2, (runs, 3))
        results = [walkers.walk(walker.setup(WalkScenario(seed=seed), start=tuple(start))) for start in starts]
        results = [result for result in results if result]
        draw_heights(above, seen)
        for result in results:
            colour = "white" if result.summary.reached else "red"
            above.plot(*path_of(result), color=colour, linewidth=0.6)
            to_goal_m = np.array([tick.score.to_goal_m for tick in result.ticks])
            below.plot(
                0.1 * np.arange(len(to_goal_m)),
                1 - to_goal_m / to_goal_m[0],
                "C0" if result.summary.reached else "red",
                linewidth=0.6,
            )
        below.set(xlabel="time [s]", ylabel="progress to the goal", xlim=(0, 35), ylim=(-0.05, 1))
        below.set_title(f"{walker.name}: {sum(result.summary.reached for result in results)} of {runs} arrive")
    return figure


def weights(seed: int) -> Figure:
    figure = Figure((12, 7.6), dpi=100, layout="constrained")
    for axes, weight in zip(figure.subplots(2, 2).flat, _WEIGHTS, strict=True):
        _draw_walk(axes, walkers.walk(Walker("", weight=weight).setup(WalkScenario(seed=seed))), f"weight {weight}")
    return figure


def board() -> Figure:
    """A 5 cm board across the way, with room to pass it."""
    ground = Grid(Extent((-1.0, -2.0), 0.05, 80, 140), np.zeros((80, 140), np.float32))
    ground.values[24:52, 67:73] = 0.05
    paper = dataclasses.replace(CHOSEN[0], name="epistemic, flat model", model="flat", speed_mps=0.6)
    figure = Figure((12, 7.4), dpi=100, layout="constrained")
    for axes, walker in zip(figure.subplots(2, 2).flat, (CHOSEN[0], paper, *CHOSEN[1:]), strict=True):
        _draw_walk(axes, walkers.walk(walker.setup(WalkScenario(ground), start=(0, 0, 0), goal_m=(5, 0))), walker.name)
        axes.fill([2.35, 2.65, 2.65, 2.35], [-0.8, -0.8, 0.6, 0.6], fill=False)
    return figure


def _draw_walk(axes, result: WalkResult | None, name: str) -> None:
    if result is None:
        axes.set_title(f"{name}: no route", loc="left")
        return
    draw_costs(axes, result.layers)
    axes.plot(*path_of(result), color="#0068d6", linewidth=2)
    summary = result.summary
    title = f"{name}: {summary.ended}, {summary.path_length_m:.1f} m, error {1e3 * summary.feasibility_error_m:.1f} mm"
    axes.set_title(title, loc="left", fontsize=10)
    print(title)


def main() -> None:
    parser = common.parser_for(__doc__, seeds=20)
    options = parser.parse_args()
    progress(options.first_seed, options.seeds).savefig(common.picture_path(options, "legged-5.png"))
    weights(options.first_seed).savefig(common.picture_path(options, "legged-6.png"))
    board().savefig(common.picture_path(options, "legged-7.png"))


if __name__ == "__main__":
    common.run(main)

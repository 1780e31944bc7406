"""Cross generated courses with each cost, on the same seeds, and compare falls and feasibility error.

Only courses on which a walker that is told the safe lanes arrives are counted. With --tune, a grid of the baselines'
settings is walked: give it seeds under 1000.
"""

import argparse
import itertools
from collections.abc import Iterator

import numpy as np

from benchmarks import common, walkers
from benchmarks.campaigns import by_method
from benchmarks.walkers import Walker
from epinav.campaign.trial import Trial, bare_if_clean
from epinav.core.walk import WalkScenario
from epinav.runs.walk_scorer import WalkSummary

CHOSEN = (
    Walker("epistemic"),
    Walker("roughness", "roughness"),
    Walker("obstacle", "obstacle", max_slope_deg=19),
)
_ALSO = (Walker("epistemic, weight 0", weight=0),)
_GRID = (
    *(Walker("roughness", "roughness", w, step_m) for w, step_m in itertools.product((0.3, 1, 4), (0.075, 0.085))),
    Walker("roughness", "roughness", 1, 0.1, 25),
    *(Walker("obstacle", "obstacle", 1, *limits) for limits in itertools.product((0.07, 0.085), (19, 21))),
)
Outcomes = list[WalkSummary | None]


def safe_seeds(options: argparse.Namespace) -> list[int]:
    seeds, next_seed = [], options.first_seed
    while missing := options.seeds - len(seeds):
        tried, next_seed = range(next_seed, next_seed + missing), next_seed + missing
        seeds += itertools.compress(tried, common.in_parallel(walkers.has_safe_route, tried, options.workers))
    print(f"{len(seeds)} courses with a safe route, of seeds {options.first_seed} to {next_seed - 1}")
    return seeds


def trials_of(seed: int, tune: bool) -> Iterator[Trial]:
    scenario = WalkScenario(seed=seed)
    for w in _GRID if tune else CHOSEN + _ALSO:
        name = f"{w.name}, {w.weight:g}, {w.max_step_m} m, {w.max_slope_deg:.0f} deg" if tune else w.name
        yield Trial(name, "", w.setup(scenario), bare_if_clean)
    yield Trial("straight", "", Walker("straight", "obstacle").setup(scenario), walkers.straight)


def row_of(name: str, walks: Outcomes, ours: Outcomes) -> dict[str, object]:
    def paired(field: str, only_arrivals: bool) -> tuple[list[float], ...]:
        pairs = [
            (a, b)
            for a, b in zip(ours, walks, strict=True)
            if a and b and (not only_arrivals or (a.reached and b.reached))
        ]
        return tuple([getattr(pair[side], field) for pair in pairs] for side in (0, 1))

    def ratio(field: str, only_arrivals: bool = True) -> str:
        values = paired(field, only_arrivals)
        return common.with_interval(lambda a, b: a.mean() / b.mean(), *values, digits=2) if values[0] else ""

    begun = [walk for walk in walks if walk]
    arrived = [walk for walk in begun if walk.reached] or begun
    return {
        "": name,
        "Failures [%]": common.with_interval(np.mean, [100 * (not (w and w.reached)) for w in walks], digits=1),
        "Fell, stuck, no route": f"{sum(w.fell for w in begun)}, {sum(w.stuck for w in begun)}, {walks.count(None)}",
        "Feasibility error [mm]": common.with_interval(np.mean, [1e3 * w.feasibility_error_m for w in begun], digits=1),
        "Row 1's over this": ratio("feasibility_error_m", False),
        "The same, where both arrived": ratio("feasibility_error_m"),
        "Row 1's path over this": ratio("path_length_m"),
        "Speed [m/s]": f"{np.mean([walk.mean_speed_mps for walk in arrived]):.2f}",
    }


def main() -> None:
    parser = common.parser_for(__doc__, seeds=100)
    parser.add_argument("--tune", action="store_true", help="walk the whole grid of settings")
    options = parser.parse_args()
    trials = [trial for seed in safe_seeds(options) for trial in trials_of(seed, options.tune)]
    groups = by_method("walks", trials, options)
    walks = {name: [outcome.summary for outcome in group] for name, group in groups.items()}
    common.print_table([row_of(name, each, walks[trials[0].method]) for name, each in walks.items()])


if __name__ == "__main__":
    common.run(main)

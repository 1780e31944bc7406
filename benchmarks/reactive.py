"""Gates passed with no map, by each decision rule and ablation: the table of Arnez et al. in our simulator."""

import argparse
import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import common
from benchmarks.campaigns import by_method
from epinav.campaign.trial import Trial, bare_if_clean
from epinav.core.reactive import LatentSamples, Memory, Rule, Steering
from epinav.core.scenario import Fault
from epinav.reactive.model import ReactiveModel
from epinav.reactive.predictive import mi_mode
from epinav.reactive.steering import Steerer
from epinav.reports.fly_folder import fly_into
from epinav.runs.fly_setup import TRIAL_GATES, FlySetup, local_fly_parts
from epinav.runs.fly_summary import FlySummary
from epinav.sim.circle_track import circle_track
from epinav.sim.random_tracks import random_track


@dataclass(frozen=True)
class Row:
    """With no `noise`, the tracks are the race's generated loops, whose gates are larger than the model knows."""

    label: str
    rule: Rule
    noise: int | None = 2
    published: str = ""
    clockwise: bool = False
    pace: float = 1.0
    faults: tuple[str, ...] = ()
    mi_mode_settings: tuple[float, float] | None = None


_PUBLISHED = {
    Rule.NO_DROPOUT: ("M1", "17.67", "6.0"),
    Rule.ONE_SAMPLE: ("M2", "17.33", "4.0"),
    Rule.ONE_POLICY: ("M3", "8.33", "5.0"),
    Rule.MEAN: ("M4", "19.77", "9.22"),
    Rule.MI_MODE: ("M4", "28.88", "23.05"),
    Rule.COMMIT: ("ours", "", ""),
}
_RIVALS = (Rule.MEAN, Rule.MI_MODE, Rule.COMMIT)
_BLINDINGS = ("fog@5+2", "black@15+2", "glare@25+2")
SUITES = {
    "published": [
        Row(f"Noise {noise}, {figures[0]}", rule, noise, figures[noise])
        for noise in (1, 2)
        for rule, figures in _PUBLISHED.items()
    ],
    "clockwise": [Row("Clockwise", rule, clockwise=True) for rule in _RIVALS],
    "pace": [Row(f"Pace {pace}", rule, pace=pace) for pace in (0.7, 1.25) for rule in _RIVALS],
    "blinded": [Row("Blinded", rule, faults=_BLINDINGS) for rule in _RIVALS],
    "loops": [Row("Generated loops", rule, None) for rule in _RIVALS],
    "mi-mode": [
        Row(f"Bandwidth {bandwidth}, peaks over {share}", Rule.MI_MODE, pace=1.25, mi_mode_settings=(bandwidth, share))
        for bandwidth, share in itertools.product((0.5, 1.0, 2.0), (0.1, 0.5))
    ],
}


@dataclass(frozen=True)
class _OtherMiMode:
    steerer: Steerer
    settings: tuple[float, float]

    def steer(self, latents: LatentSamples, memory: Memory, rule: Rule) -> Steering:
        command = mi_mode(*self.steerer.predict(latents.values, rule)[1:], *self.settings)
        return dataclasses.replace(self.steerer.steer(latents, memory, rule), command=command)


def _by_other_mi_mode(settings: tuple[float, float], setup: FlySetup, folder: Path) -> FlySummary:
    parts = local_fly_parts(setup)
    return fly_into(folder, setup, dataclasses.replace(parts, deciding=_OtherMiMode(parts.deciding, settings)))


def trial_of(row: Row, model: ReactiveModel, gates: int, seed: int) -> Trial:
    track = random_track(seed) if row.noise is None else circle_track(row.noise, seed, row.clockwise)
    setup = FlySetup(track, model, row.rule, seed, gates, row.pace, faults=tuple(map(Fault.parse, row.faults)))
    run = partial(_by_other_mi_mode, row.mi_mode_settings) if row.mi_mode_settings else bare_if_clean
    return Trial(f"{row.label}, {row.rule.value}", "", setup, run)


def cells(row: Row, trials: Sequence[FlySummary]) -> dict[str, object]:
    speeds_mps = [each.mean_speed_mps for each in trials if each.gates_passed] or [0.0]
    return {
        "": row.label,
        "Rule": f"`{row.rule.value}`",
        "Gates": common.with_interval(np.mean, [each.gates_passed for each in trials], digits=1),
        "Mean speed [m/s]": common.with_interval(np.mean, speeds_mps, digits=2),
        "Whole trials": f"{sum(each.gates_passed == each.gates_total for each in trials)} of {len(trials)}",
        "Collisions": sum(each.collisions for each in trials),
    }


def compare(suite: str, model: ReactiveModel, options: argparse.Namespace) -> None:
    rows = SUITES[suite]
    trials = [trial_of(row, model, options.gates, seed) for seed in common.seeds_of(options) for row in rows]
    groups = by_method(f"reactive-{suite}", trials, options).values()
    table = [cells(row, [each.summary for each in group]) for row, group in zip(rows, groups, strict=True)]
    if any(row.published for row in rows):
        table = [{**line, "Published, in AirSim": row.published} for line, row in zip(table, rows, strict=True)]
    common.print_table(table)


def main() -> None:
    parser = common.parser_for(__doc__, seeds=20)
    parser.add_argument("--suite", choices=SUITES, nargs="+", default=["published"], help="see docs/flying.md")
    parser.add_argument("--gates", type=common.at_least(1), default=TRIAL_GATES, metavar="N", help="a trial")
    parser.add_argument("--model", default="reactive", metavar="NAME|DIR", help="bundled, or a folder")
    options = parser.parse_args()
    (model := ReactiveModel(options.model)).check_files()
    common.print_machine()
    for suite in options.suite:
        compare(suite, model, options)


if __name__ == "__main__":
    common.run(main)

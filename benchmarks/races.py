"""Fly three-lap races on many seeds, a row for each way of flying them. The same seeds serve every row."""

import argparse
import dataclasses
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import common
from benchmarks.campaigns import by_method
from epinav.campaign.trial import Outcome, Trial
from epinav.core.geometry import Array
from epinav.core.plan import Plan, PlanRequest
from epinav.core.scenario import Fault, Scenario
from epinav.core.track import Track
from epinav.models.folder import Model
from epinav.reports.run_folder import race_into
from epinav.runs.local import LocalPlanning, local_parts
from epinav.runs.scorer import History
from epinav.runs.setup import RaceSetup
from epinav.runs.summary import Summary
from epinav.sim.random_tracks import random_track
from epinav.sim.simulator import Simulator


@dataclass(frozen=True)
class Variant:
    name: str
    model: str = "epistemic"
    filter: str = "calibrated"
    planner: str = "belief"
    camera: bool = True
    gps: bool = True
    map_error_m: float = 0.0
    faults: tuple[str, ...] = ()
    rotorpy: bool = False
    plan: Callable[[PlanRequest], Plan] | None = None


_AT_GATES_FILE = "at-gates.npy"
_NO_GPS = {"gps": False, "map_error_m": 0.15}
_FOG = {**_NO_GPS, "faults": ("fog@8+1", "fog@20+1", "fog@32+1")}
_BLINDED = {**_NO_GPS, "faults": ("black@8+1", "glare@14+1", "black@20+1", "glare@26+1", "glare@32+1")}


SUITES = {
    "default": (Variant("default"),),
    "camera": (Variant("default"), Variant("--no-camera", camera=False)),
    "no-gps": (Variant("--no-gps --map-error 0.15 --model full", "full", **_NO_GPS),),
    "no-gps-epistemic": (
        Variant("default", **_NO_GPS),
        Variant("--filter learned --planner direct", filter="learned", planner="direct", **_NO_GPS),
        Variant("--filter paper --planner direct", filter="paper", planner="direct", **_NO_GPS),
    ),
    "rotorpy": (Variant("RotorPy", rotorpy=True), Variant("RotorPy, no GPS", "full", rotorpy=True, **_NO_GPS)),
    "blinded": (
        Variant("default", **_BLINDED),
        Variant("no frame check", filter="benchmarks.rivals:WithoutFrameCheck", **_BLINDED),
    ),
    "dark": tuple(
        Variant(f"dark for {dark_s} s", **_NO_GPS, faults=tuple(f"black@{at_s}+{dark_s}" for at_s in (8, 20, 32)))
        for dark_s in (3, 5)
    ),
    "ablation": (
        Variant("default", **_FOG),
        Variant("no field: a constant R", filter="benchmarks.rivals:Constant", **_FOG),
        Variant("no bias states", filter="benchmarks.rivals:WithoutBiasStates", **_FOG),
        Variant("no frame check", filter="benchmarks.rivals:WithoutFrameCheck", **_FOG),
        Variant("no belief planning", planner="direct", **_FOG),
    ),
}


def trial_of(variant: Variant, track: Track, seed: int) -> Trial:
    model = Model(variant.model)
    camera, faults = model.manifest.camera if variant.camera else None, tuple(map(Fault.parse, variant.faults))
    scenario = Scenario(track, 3, seed, camera, variant.gps, faults=faults)
    setup = RaceSetup(scenario, model, variant.filter, variant.planner, variant.map_error_m)
    return Trial(variant.name, "", setup, partial(fly, variant.plan, variant.rotorpy))


def fly(plan: Callable[[PlanRequest], Plan] | None, rotorpy: bool, setup: RaceSetup, folder: Path) -> Summary:
    parts, scorers = local_parts(setup), deque(maxlen=1)
    if plan is not None:
        parts = dataclasses.replace(parts, planning=LocalPlanning(plan, in_background=False))
    if rotorpy:
        from benchmarks.rotorpy_plant import VEHICLE, RotorPyPlant

        setup, scenario = dataclasses.replace(setup, vehicle=VEHICLE), setup.scenario
        plant = RotorPyPlant(scenario.track.start, scenario.seed)
        parts = dataclasses.replace(parts, world=Simulator(scenario, VEHICLE, plant=plant))
    summary = race_into(folder, setup, parts, observers=[lambda tick, truth, scorer: scorers.append(scorer)])
    np.save(folder / _AT_GATES_FILE, _at_gates_m(scorers[0].history))
    return summary


def _at_gates_m(history: History) -> Array:
    """A row a gate: the error there, and the sd that the planner had predicted."""
    plans = [plan for plan in history.plans if plan.trajectory is not None]
    replaced_s = [plan.belief_stamp_s for plan in plans[1:]] + [np.inf]
    flown = [plan for plan, until_s in zip(plans, replaced_s, strict=True) if plan.goal_stamps_s[0] < until_s + 0.2]
    errors_m = np.linalg.norm(history.errors_m(), axis=1)
    return np.array(
        [
            (np.interp(p.goal_stamps_s[0], history.stamps_s, errors_m), p.goal_covariances[0].trace() ** 0.5)
            for p in flown
        ]
    ).reshape(-1, 2)


def row_of(name: str, flights: list[Outcome], reference: list[Outcome]) -> dict[str, object]:
    def values(field: str, of: list[Outcome] = flights) -> Array:
        return np.array([getattr(flight.summary, field) for flight in of], float)

    errors_m = values("mean_error_m")
    at_gates_m = np.vstack([np.load(flight.folder / _AT_GATES_FILE) for flight in flights])
    error_m, forecast_m = map(common.rms, at_gates_m.T)
    frames = [flight.summary.frames for flight in flights]
    flagged = sum(count.get("bad_frame", 0) + count.get("frozen", 0) for count in frames)
    return {
        "": name,
        "Clean races": f"{sum(flight.summary.is_clean for flight in flights)} of {len(flights)}",
        "Gates": f"{values('gates_passed').sum():.0f} of {values('gates_total').sum():.0f}",
        "Collisions": f"{values('collisions').sum():.0f}",
        "Time [s]": f"{np.median(values('race_time_s')):.1f}",
        "Mean error [m]": common.with_interval(np.mean, errors_m),
        "Against row 1": common.with_interval(
            lambda a, b: a.mean() / b.mean(), errors_m, values("mean_error_m", reference), digits=2
        ),
        "RMS, whole run [m]": f"{common.rms(values('rms_error_whole_run_m')):.3f}",
        "NEES": common.with_interval(np.mean, values("nees"), digits=2),
        "Error at gates / forecast": ""
        if flights[0].summary.settings["map_error_m"]
        else f"{error_m / forecast_m:.2f}",
        "Frames flagged": f"{flagged / max(sum(sum(count.values()) for count in frames), 1):.2%}",
    }


def compare(
    name: str, variants: tuple[Variant, ...], track_of: Callable[[int], Track], options: argparse.Namespace
) -> None:
    seeds = common.seeds_of(options)
    groups = by_method(name, [trial_of(each, track_of(seed), seed) for seed in seeds for each in variants], options)
    print(f"{track_of(seeds[0]).name}, seeds {seeds[0]} to {seeds[-1]}")
    common.print_table([row_of(method, group, groups[variants[0].name]) for method, group in groups.items()])
    for method, group in groups.items():
        for trouble, steps in sum((Counter(each.summary.degraded_steps) for each in group), Counter()).items():
            print(f"{method}: {steps} steps of {trouble}")


def main() -> None:
    parser = common.parser_for(__doc__, seeds=10)
    parser.add_argument("--suite", choices=SUITES, default="camera", help="the rows: see docs/comparison.md")
    parser.add_argument("--track", choices=("plain", "mirrored", "generated"), default="plain", help="its form")
    parser.add_argument("--filter", action="append", default=[], metavar="MODULE:CLASS", help="add a row of your own")
    options = parser.parse_args()
    variants, track = SUITES[options.suite], common.track_of(options)
    variants += tuple(dataclasses.replace(variants[0], name=name, filter=name) for name in options.filter)
    tracks = {"plain": lambda _: track, "mirrored": lambda _: track.mirrored(), "generated": random_track}
    compare(f"races-{options.suite}-{options.track}", variants, tracks[options.track], options)


if __name__ == "__main__":
    common.run(main)

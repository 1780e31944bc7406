"""Kill services and Redis at random moments while they are in use; or watch their memory under a steady load."""

import argparse
import random
import time
from collections import Counter
from functools import partial

from benchmarks import common
from benchmarks.fleet_crew import Crew
from benchmarks.fleet_stack import Stack, record, running
from epinav.cli.common import progress
from epinav.core.scenario import Scenario
from epinav.core.track import Track
from epinav.formats.track_file import read_track
from epinav.models.folder import Model
from epinav.runs.setup import RaceSetup
from tests.support.programs import eventually

_REPLICAS = {"perception": 2, "filter": 2, "planner": 1, "costmap": 2, "sim_bridge": 1}
_MOST_DOWN = 2
_SETTLING_SHARE = 0.1
"""Of a soak's length, run before it, in which caches fill."""


def kill_at_random(stack: Stack, kills: int, seed: int, longest_gap_s: float = 2.0) -> Counter[str]:
    """With SIGKILL, and start each again. `solver` is one of the planner's own processes, which it replaces itself."""
    rng, killed = random.Random(seed), Counter[str]()
    everyone = [(name, process) for name, replicas in stack.processes.items() for process in replicas]

    def those_up() -> list:
        return [(name, process) for name, process in everyone if name == "redis" or process.is_ready]

    with progress() as show:
        while killed.total() < kills:
            eventually(lambda: len(everyone) - len(those_up()) < _MOST_DOWN, timeout_s=600)
            time.sleep(rng.uniform(0, longest_gap_s))
            name, victim = rng.choice(those_up())
            if name == "planner" and rng.random() < 0.5 and (solvers := stack.family(name)[2:]):
                name = "solver"
                rng.choice(solvers).kill()
            else:
                victim.kill()
                time.sleep(rng.uniform(0, longest_gap_s / 2))
                victim.start()
            killed[name] += 1
            show(f"{killed.total()} of {kills} kills", killed.total() / kills)
    eventually(lambda: len(those_up()) == len(everyone), timeout_s=600)
    return killed


def kills(stack: Stack, crew: Crew, options: argparse.Namespace) -> None:
    racing = partial(crew.keep_racing, realtime=False)
    with crew.working(*[(crew.keep_flying, 0)] * 2, (crew.keep_mapping, 0.5), (crew.keep_planning, 2), (racing, 15)):
        killed = kill_at_random(stack, options.kills, options.seed)
    crew.audit()
    common.print_table([{"Killed": name, "Times": count} for name, count in killed.most_common()])


def soak(stack: Stack, crew: Crew, options: argparse.Namespace) -> None:
    def resident_mb() -> dict[str, float]:
        each = {name: stack.resident_mb(name) for name in stack.processes}
        return each | {"all": sum(each.values())}

    racing = partial(crew.keep_racing, realtime=True)
    with crew.working(*[(crew.keep_flying, 0)] * 2, (crew.keep_mapping, 1), (crew.keep_planning, 2), (racing, 30)):
        time.sleep(60 * options.minutes * _SETTLING_SHARE)
        before_mb = resident_mb()
        with progress() as show:
            for second in range(seconds := round(60 * options.minutes)):
                show("Soaking", second / seconds)
                time.sleep(1)
        after_mb = resident_mb()
    common.print_table(
        [
            {"Processes": name, "Before [MB]": f"{mb:.1f}", "Growth": f"{after_mb[name] / mb - 1:.1%}"}
            for name, mb in before_mb.items()
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=("kills", "soak"))
    parser.add_argument("--kills", type=common.at_least(1), default=100, metavar="N")
    parser.add_argument("--minutes", type=float, default=20, metavar="M", help="of the soak")
    parser.add_argument("--seed", type=common.at_least(0), default=common.FIRST_SEED, metavar="S")
    options = parser.parse_args()
    common.print_machine()
    track = Track(read_track().gates[:4], "four gates")
    flight = record(RaceSetup(Scenario(track, laps=1, seed=options.seed), Model()))
    with running(_REPLICAS if options.trial == "kills" else dict.fromkeys(_REPLICAS, 1), "--workers", 2) as stack:
        crew = Crew(stack, flight)
        (kills if options.trial == "kills" else soak)(stack, crew, options)
    common.print_table([{"What": what, "Count": count} for what, count in sorted(crew.counts.items())])
    print(f"No belief was more than {crew.worst_drift_m:.1e} m from an undisturbed filter's")


if __name__ == "__main__":
    common.run(main)

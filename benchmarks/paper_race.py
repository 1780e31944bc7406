"""The paper's Table II: three laps by its method, by its baseline, and by our default.

As in the paper, its plans are made before the flight: one for each gate, which every lap and seed then reuses.
"""

import dataclasses
import time

import numpy as np

from benchmarks import common, races
from epinav.core.plan import Plan, PlanRequest
from epinav.core.scenario import Scenario
from epinav.models.folder import Model
from epinav.planning.planner import Planner
from epinav.runs.local import LocalPlanning, local_parts, paper_planner
from epinav.runs.race import race
from epinav.runs.setup import RaceSetup


@dataclasses.dataclass(frozen=True)
class PlannedAhead:
    """Answers with the stored plan to the same gate that passes nearest the drone, moved to the present."""

    plans: list[tuple[PlanRequest, Plan]]

    def plan(self, request: PlanRequest) -> Plan:
        belief, goal_m = request.belief, request.goals[0].position_m
        plans = [plan for asked, plan in self.plans if np.allclose(asked.goals[0].position_m, goal_m)]
        start_m = belief.position_m + request.start_delay_s * belief.velocity_mps
        plan = min(plans, key=lambda plan: np.linalg.norm(plan.trajectory.positions_m[0] - start_m))
        path = plan.trajectory
        ahead_m, velocity_mps = start_m - path.positions_m[0], path.states[0, 3:6]
        into_s = ahead_m @ velocity_mps / (velocity_mps @ velocity_mps + 1)
        shift_s = belief.stamp_s + request.start_delay_s - into_s - path.stamps_s[0]
        moved = dataclasses.replace(path, stamps_s=path.stamps_s + shift_s)
        return dataclasses.replace(
            plan, trajectory=moved, goal_stamps_s=plan.goal_stamps_s + shift_s, belief_stamp_s=belief.stamp_s
        )


def optimise(job: tuple[PlanRequest, int]) -> Plan:
    request, iterations = job
    return paper_planner(f"paper:{iterations}", Planner(Model())).plan(request)


def requests_of(setup: RaceSetup) -> list[PlanRequest]:
    """What a race asks on its way to the first gate, and to each gate of a flying lap."""
    planner, requests = Planner(setup.model), {}

    def note(request: PlanRequest) -> Plan:
        requests.setdefault((*request.goals[0].position_m, request.belief.stamp_s < 1), request)
        return planner.plan(request)

    race(setup, dataclasses.replace(local_parts(setup), planning=LocalPlanning(note, in_background=False)))
    return list(requests.values())


def main() -> None:
    parser = common.parser_for(__doc__, seeds=3)
    parser.add_argument("--iterations", type=int, default=300, help="of the paper's planner")
    options = parser.parse_args()
    track, started = common.track_of(options), time.perf_counter()
    requests = requests_of(RaceSetup(Scenario(track, laps=2), Model(), planner="direct"))
    plans = common.in_parallel(optimise, [(request, options.iterations) for request in requests], options.workers)
    print(f"{len(plans)} plans of {options.iterations} iterations in {(time.perf_counter() - started) / 60:.0f} min")
    variants = (
        races.Variant("default"),
        races.Variant("the paper", filter="paper", plan=PlannedAhead(list(zip(requests, plans, strict=True))).plan),
        races.Variant("its baseline", filter="learned", planner="direct"),
    )
    races.compare("paper-race", variants, lambda _: track, options)


if __name__ == "__main__":
    common.run(main)

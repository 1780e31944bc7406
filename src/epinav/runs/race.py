"""The race loop, written once for local and remote parts."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from epinav.core.scenario import Truth
from epinav.core.stop import Stop
from epinav.runs.loop import HIT_GROUND, Loop
from epinav.runs.navigator import LOST_SD_M, Navigator
from epinav.runs.parts import Parts
from epinav.runs.pilot import Pilot, Tick
from epinav.runs.scorer import Scorer
from epinav.runs.setup import RaceSetup
from epinav.runs.summary import FINISHED, Summary, summarise

Observer = Callable[[Tick, Truth, Scorer], None]

_HOVER_PATIENCE_S = 20.0
"""Long enough for a planner to be restarted."""
_SLOWEST_MPS = 0.5


@dataclass(frozen=True, eq=False)
class RaceResult:
    summary: Summary
    scorer: Scorer


def race(setup: RaceSetup, parts: Parts, observers: Sequence[Observer] = (), stop: Stop | None = None) -> RaceResult:
    """Fly until the drone has come to rest after the last gate, or cannot go on, or `stop` is set.

    Example:
        >>> setup = RaceSetup(Scenario(read_track("track.csv")), Model("epistemic"))
        >>> race(setup, local_parts(setup)).summary.gates_passed
    """
    scenario, vehicle = setup.scenario, setup.vehicle
    navigator = Navigator(setup, parts.planning)
    pilot = Pilot(parts.perception, parts.estimator, navigator, setup)
    scorer = Scorer(scenario, vehicle.radius_m)
    places_m = [scenario.track.start.position_m, *(gate.position_m for gate in scenario.gates)]
    time_limit_s = 30 + sum(np.linalg.norm(b - a) for a, b in itertools.pairwise(places_m)) / _SLOWEST_MPS
    loop = Loop(parts.world, pilot.tick, scorer, parts.publish)
    ended, wall_time_s = loop.run(vehicle, lambda now_s: _ending(pilot, scorer, now_s, time_limit_s), observers, stop)
    return RaceResult(summarise(setup, scorer, ended, wall_time_s), scorer)


def _ending(pilot: Pilot, scorer: Scorer, now_s: float, time_limit_s: float) -> str:
    """Why the race is over, or nothing."""
    if scorer.hit_ground:
        return HIT_GROUND
    if now_s > time_limit_s:
        return f"not finished after {time_limit_s:.0f} s"
    if pilot.navigator.is_lost:
        return f"lost: with no GPS, the position has become uncertain by over {LOST_SD_M:g} m"
    if not pilot.autopilot.is_resting():
        return ""
    if pilot.navigator.progress.next_gate is None:
        return FINISHED
    if pilot.navigator.trouble and now_s > pilot.autopilot.trajectory.stamps_s[-1] + _HOVER_PATIENCE_S:
        return f"stopped and hovering, because {pilot.navigator.trouble}"
    return ""

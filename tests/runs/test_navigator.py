import dataclasses

import numpy as np
import pytest

from epinav.core.belief import Belief, Estimate
from epinav.core.plan import Plan, PlanStatus, Trajectory
from epinav.core.scenario import Scenario
from epinav.core.track import Track
from epinav.runs.local import LocalPlanning
from epinav.runs.navigator import Navigator
from epinav.runs.setup import RaceSetup
from support.scenes import GATE


@pytest.mark.parametrize(("farthest_m", "is_taken"), [(-1.0, True), (2.0, False)])
def test_gone_blind_it_keeps_its_plan_rather_than_overshoot_the_gate(model, farthest_m, is_taken):
    def plan(request):
        hover, stamps_s = Trajectory.hover(request.belief), request.belief.stamp_s + np.arange(4.0)
        path = dataclasses.replace(hover.sample(stamps_s), stamps_s=stamps_s)
        path.states[:, 0] = -8, farthest_m, -1, 0
        return Plan(PlanStatus.OK, "", path, stamps_s[-1:], np.eye(3)[None], stamps_s[0], model.hash, 0)

    setup = RaceSetup(Scenario(Track((GATE,)), laps=1, gps=False), model)
    navigator = Navigator(setup, LocalPlanning(plan, in_background=False))
    flying = navigator.update(Estimate(setup.start), Trajectory.hover(setup.start)).trajectory
    blind = Estimate(Belief.at_rest(setup.start.position_m, stamp_s=1.0))
    assert (navigator.update(blind, flying) is not None) == is_taken

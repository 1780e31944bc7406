import dataclasses

import numpy as np
import pytest

from epinav.core.belief import Belief
from epinav.core.geometry import quaternion_from_rpy
from epinav.core.plan import Goal, PlanRequest
from epinav.core.track import Gate


@pytest.mark.parametrize(("before_m", "speed_mps", "tilt_rad"), [(3.4, 8.4, 0.5), (5.7, 8.7, 0.5), (6.1, 8.9, 0.6)])
def test_a_last_gate_is_flown_straight_through_and_not_overshot(planner, before_m, speed_mps, tilt_rad):
    gate = Gate(np.array([0, 0, 2.0]), 0.0)
    belief = dataclasses.replace(
        Belief.at_rest(np.array([-before_m, 0.1, 2]), sd=0.03),
        velocity_mps=np.array([speed_mps, 0, 0]),
        quaternion_wxyz=quaternion_from_rpy(np.array([0, tilt_rad, 0])),
    )
    goal = Goal(gate.position_m, 0.0, (gate.width_m, gate.height_m))
    plan = planner.plan(PlanRequest(belief, (goal,), (gate,), (gate,), floor_m=0.0, start_delay_s=0.1))
    assert plan.trajectory.states[:, 3].min() > -0.3

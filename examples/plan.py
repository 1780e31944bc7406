"""Ask a planner for a flight through one gate: python plan.py [HOST:PORT [CREDENTIALS]]"""

import sys
import time

import numpy as np

from epinav.client import Belief, Gate, Goal, PlannerClient, PlanRequest

gate = Gate(np.array([9.0, 0.0, 2.0]), yaw_rad=0.0)
goal = Goal(gate.position_m, gate.yaw_rad, opening_m=(gate.width_m, gate.height_m))

with PlannerClient(*sys.argv[1:]) as planner:
    belief = Belief(
        stamp_s=time.monotonic(),  # any clock
        position_m=np.array([0.0, 0.0, 2.0]),
        velocity_mps=np.zeros(3),
        quaternion_wxyz=np.array([1.0, 0.0, 0.0, 0.0]),
        covariance=0.05**2 * np.eye(9),  # of position, velocity and attitude, from any estimator
    )
    request = PlanRequest(belief, goals=(goal,), landmarks=(gate,), frames=(gate,), floor_m=0.0)
    plan = planner.plan(request, now_s=time.monotonic())

print(plan.status.value, plan.detail)
if plan.trajectory is not None:
    print(f"At the gate in {plan.goal_stamps_s[0] - belief.stamp_s:.2f} s; planned in {1e3 * plan.solve_s:.0f} ms")
    print("In one second, be at", plan.trajectory.sample(np.array([belief.stamp_s + 1])).positions_m[0].round(2))

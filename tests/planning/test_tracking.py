import dataclasses

import numpy as np
from scipy.optimize import lsq_linear

from epinav.core.belief import Belief
from epinav.core.scenario import Scenario
from epinav.core.track import Track
from epinav.core.vehicle import Command, Vehicle
from epinav.onboard.autopilot import Autopilot
from epinav.onboard.box_lqr import solve_box_lqr
from epinav.sim.simulator import Simulator
from support.scenes import GATE, approach


def test_the_riccati_sweep_solves_the_least_squares_problem():
    rng, steps = np.random.default_rng(0), 6
    A, B = np.eye(3) + 0.2 * rng.normal(size=(steps, 3, 3)), rng.normal(size=(steps, 3, 2)) * 0.3
    state_errors, control_errors, wide = (
        rng.normal(size=(steps, 3)),
        rng.normal(size=(steps, 2)),
        np.full((steps, 2), 99.0),
    )
    effect, rows = np.zeros((3, 2 * steps)), []
    for k in range(steps):
        effect = A[k] @ effect
        effect[:, 2 * k : 2 * k + 2] = B[k]
        rows.append(effect)
    expected = lsq_linear(np.vstack([*rows, np.eye(2 * steps)]), -np.append(state_errors, control_errors)).x
    problem = (A, B, state_errors, control_errors, np.ones(3), np.ones(2))
    assert np.allclose(solve_box_lqr(*problem, -wide, wide).ravel(), expected, atol=1e-6)
    assert np.abs(solve_box_lqr(*problem, -wide / 990, wide / 990)).max() == 0.1


def test_the_autopilot_follows_a_plan_then_hovers(planner):
    track = Track((GATE,))
    world, start = Simulator(Scenario(track, camera=None, seed=4)), Belief.at_rest(track.start.position_m)
    autopilot, plan = Autopilot(Vehicle(), start), planner.plan(approach(belief=start))
    assert autopilot.follow(plan)
    command, errors_m = Command(9.81, np.zeros(3)), []
    while (readings := world.step(command)).stamp_s < plan.validity_s[1] + 1:
        state = world.truth().state
        autopilot.motions(readings.stamp_s, readings.motions)
        command = autopilot.command(Belief(readings.stamp_s, *np.split(state, [3, 6]), np.eye(9)), readings.motions)
        errors_m.append(np.linalg.norm(state[:3] - plan.trajectory.sample(np.array([readings.stamp_s])).positions_m))
        assert np.all(np.abs([command.thrust_n, *command.body_rate_radps]) <= (19.62, 3.5, 3.5, 2.0))
    assert max(errors_m) < 0.15
    assert autopilot.is_resting()
    assert not autopilot.follow(plan), "it has expired"
    assert not autopilot.follow(dataclasses.replace(plan, trajectory=None))

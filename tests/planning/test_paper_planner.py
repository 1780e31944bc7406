import dataclasses

import numpy as np
import pytest
import torch

from epinav.core.plan import Goal, Method
from epinav.perception.networks import differentiable_cycle
from epinav.planning.paper.objective import Noise, Objective
from epinav.planning.paper.planner import PaperPlanner
from support.scenes import approach, first_gates, fly

REQUEST = approach((-6, -2, 2), sd=0.05, goals=(Goal(np.array([-3.0, -1, 2]), 0.3, stop=True),), method=Method.DIRECT)


def smooth_cycle(poses):
    """Stands in for the networks, whose float32 and kinks blur finite differences. Error grows to the left."""
    sds = 0.01 * torch.exp(3 * poses[:, :1]) * (1 + poses.cos().square())
    return poses + sds * torch.sin(40 * poses.flip(1)), sds


def slopes(objective, directions, step):
    """Of the final covariance's trace along each direction: by torch, and by central differences."""
    controls = torch.tensor(objective.seed_controls, requires_grad=True)
    objective(controls).covariance.trace().backward()
    with torch.no_grad():
        directions = directions(controls.grad)
        ahead, behind = ([objective(controls + s * d).covariance.trace() for d in directions] for s in (step, -step))
    return (directions * controls.grad).sum((1, 2)).numpy(), (np.array(ahead) - behind) / (2 * step)


@pytest.mark.parametrize("learned", [False, True])
def test_the_gradient_matches_finite_differences(model, planner, learned):
    objective = Objective(Noise(model, smooth_cycle, learned), REQUEST, planner.plan(REQUEST))
    exact, numeric = slopes(objective, lambda _: torch.tensor(np.random.default_rng(0).normal(size=(6, 50, 4))), 1e-6)
    assert np.allclose(exact, numeric, rtol=1e-3, atol=0)


def test_the_gradient_reaches_through_the_real_networks(model, planner):
    objective = Objective(Noise(model, differentiable_cycle(model)), REQUEST, planner.plan(REQUEST))
    exact, numeric = slopes(objective, lambda gradient: gradient[None] / gradient.norm(), 1e-4)
    assert exact == pytest.approx(numeric, rel=0.15)


def test_descent_lowers_the_uncertainty_and_keeps_the_goal(model, planner):
    request = dataclasses.replace(
        REQUEST, belief=approach((-6, 2, 2), sd=0.05).belief, goals=(Goal(np.array([-3.0, 1, 2]), stop=True),)
    )
    seed, plan = (
        PaperPlanner(planner, Noise(model, smooth_cycle, learned=True), count).plan(request) for count in (1, 100)
    )
    assert plan.goal_covariances[0].trace() < 0.95 * seed.goal_covariances[0].trace()
    assert np.allclose(plan.trajectory.positions_m[-2:], [-3, 1, 2], atol=0.05)


def test_it_flies_a_gate(model):
    assert fly(model, first_gates(1), setup_changes={"planner": "paper:2"}).summary.is_clean

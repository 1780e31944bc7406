"""Gradient descent on the paper's objective, from the `direct` plan."""

import dataclasses
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch

from epinav.core.geometry import Array
from epinav.core.plan import Method, Plan, PlanRequest, Trajectory
from epinav.planning.paper.objective import Noise, Objective
from epinav.planning.planner import Planner
from epinav.planning.verify import find_fault

ITERATIONS = 300
_STEP, _MOMENTUM, _LONGEST_SLOPE = 0.015, 0.8, 1.0


class PaperPlanner:
    """Optimises the leg to the first goal. The rest of the plan, which brings it to rest, stays the seed's.

    The answer is the last iterate that is flyable.
    """

    def __init__(self, seeds: Planner, noise: Noise, iterations: int = ITERATIONS) -> None:
        self._seeds, self._noise, self._iterations = seeds, noise, iterations

    def plan(self, request: PlanRequest, on_iterate: Callable[[Array], None] = lambda _: None) -> Plan:
        started = time.perf_counter()
        best = seed = self._seeds.plan(dataclasses.replace(request, method=Method.DIRECT))
        if seed.trajectory is None:
            return seed
        objective = Objective(self._noise, request, seed)
        for controls, _, covariance in descend(objective, request, self._iterations):
            trajectory = _joined(objective.trajectory(controls), seed.trajectory, seed.goal_stamps_s[0])
            if find_fault(trajectory, request) is None:
                covariances = np.concatenate([covariance[None], seed.goal_covariances[1:]])
                best = dataclasses.replace(seed, trajectory=trajectory, goal_covariances=covariances)
                on_iterate(controls)
        return dataclasses.replace(best, solve_s=time.perf_counter() - started)


def descend(objective: Objective, request: PlanRequest, iterations: int) -> Iterator[tuple[Array, float, Array]]:
    """Each iterate, with its cost and final covariance.

    The controls are first rescaled so that the goal and control terms are round. That is the same descent in other
    units, and does in hundreds of iterations what would take the raw controls many thousands.
    """
    vehicle, start = request.vehicle, torch.from_numpy(objective.seed_controls)
    upper = torch.tensor([vehicle.max_thrust_n / vehicle.mass_kg, *vehicle.max_body_rate_radps], dtype=start.dtype)
    scale = torch.from_numpy(np.linalg.inv(np.linalg.cholesky(objective.curvature(objective.seed_controls))))
    change = torch.zeros(len(scale), dtype=start.dtype, requires_grad=True)
    descent = torch.optim.SGD([change], _STEP, _MOMENTUM)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(descent, iterations)
    for iteration in range(iterations):
        controls = (start + (change @ scale).reshape(start.shape)).clamp(-upper * torch.tensor([0, 1, 1, 1]), upper)
        cost = objective(controls, seed=iteration)  # fresh samples, or the descent would fit one draw
        yield controls.detach().numpy(), float(cost.total.detach()), cost.covariance.detach().numpy()
        descent.zero_grad()
        cost.total.backward()
        torch.nn.utils.clip_grad_norm_([change], _LONGEST_SLOPE)  # the networks have cliffs
        descent.step()
        schedule.step()


def _joined(leg: Trajectory, rest: Trajectory, from_s: float) -> Trajectory:
    later = rest.stamps_s >= from_s - 1e-9
    fields = (field.name for field in dataclasses.fields(Trajectory))
    return Trajectory(*(np.concatenate([getattr(leg, name), getattr(rest, name)[later]]) for name in fields))
